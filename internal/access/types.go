package access

import "github.com/rlsvet/rlsvet/internal/catalog"

// Ownership says whose rows a table holds.
type Ownership struct {
	// UserColumns name a user, the likeliest owner first.
	UserColumns []UserColumn
	// TenantColumns refer to a table whose rows have members.
	TenantColumns []Link
	// Parent is set when the table has neither, but belongs to an owned table.
	Parent *Link
	// IsProfile says that the table has at most one row for each user.
	IsProfile bool
	// Members lists the tables that tie users to this one's rows, which makes it a tenant.
	Members []*Membership
	// Membership is set when this table is itself one of those.
	Membership *Membership
}

// Owned reports whether rows belong to a user or a tenant.
func (o Ownership) Owned() bool {
	return len(o.UserColumns)+len(o.TenantColumns)+len(o.Members) > 0 || o.Parent != nil
}

// A Link is a column that refers to another table's rows. Table is the zero
// Name when only a claim, a name or the config shows what the column is.
type Link struct {
	Column    string
	Table     catalog.Name
	RefColumn string
}

// A UserColumn names a user.
type UserColumn struct {
	Link
	// Indirect says that it holds the key of a profile row, not the user's id.
	Indirect bool
	// Grants says that a policy admits the user whom it names. Otherwise it may
	// only record authorship.
	Grants bool
}

// A Membership is a table that ties users to the rows of a tenant table.
type Membership struct {
	Table      catalog.Name
	UserColumn string
	Tenant     Link
	// RoleColumn is "" when all members are alike.
	RoleColumn string
	// Roles are the role column's values, in no order of rank, or just "member".
	Roles []string
}

// Intent says whether a table's rows are meant to be private.
type Intent struct {
	Private bool
	// Published says that they look meant for everybody, as a price list does.
	// With neither, the table does not show what is meant.
	Published bool
	// Why completes "because": "it has the tenant column org_id".
	Why string
	// Public says that the config declares the table public.
	Public bool
	// Secret and Personal name columns, in the table's order.
	Secret, Personal []string
}

// A CallerKind says how a caller stands to a row.
type CallerKind uint8

// The kinds of caller.
const (
	Anon     CallerKind = iota // not signed in
	Stranger                   // signed in, with no tie to the row
	Self                       // the user whom the row, or its parent, names
	Member                     // holds a role in the row's tenant
	Global                     // holds a role, claim or permission that is not tied to the row
)

// A Caller is one kind of person who makes requests.
type Caller struct {
	// Name is the key in an [expect] table: "anon", "stranger", "self" or a role's value.
	Name string
	Kind CallerKind
	// Role is the database role that the requests run as.
	Role string
	// Table and Column hold the role of a Member or Global caller. Column is ""
	// when having a row is enough.
	Table  catalog.Name
	Column string
	// Claim is set instead when a token or a setting holds it: "app_metadata.role".
	Claim string
	// Value is what the column or claim holds.
	Value string
}

// An Extent is how many of a table's rows are in reach, narrowest first.
type Extent uint8

// The extents.
const (
	None     Extent = iota
	Own             // rows that name the caller, or whose parent does
	Tenant          // rows of the caller's tenants
	Matching        // anybody's rows that meet a condition on the data
	Unknown
	All
)

// A Refusal is why a role is kept from every row.
type Refusal uint8

// The refusals.
const (
	NotRefused Refusal = iota
	NoSchemaUsage
	NoGrant
	// NoPolicy means that RLS is on and no policy can pass for the role.
	NoPolicy
	// Recursion means that Postgres fails the command with 42P17 or 54001.
	Recursion
)

// A Reach is the rows that one caller gets with one command.
type Reach struct {
	// Extent is the widest of the Parts.
	Extent  Extent
	Parts   []Part
	Refusal Refusal
}

// A Part is what one policy adds to a reach.
type Part struct {
	Extent Extent
	// Condition narrows the extent, as in "published", or says what is unknown.
	Condition string
	// By names the columns that tie the rows to the caller, or is "".
	By string
	// Policy is nil when RLS is off or bypassed.
	Policy *catalog.Policy

	// throughParent says that the rows must hang on one of the caller's own.
	throughParent bool
}

// A Trusted column is one that a policy relies on to tell who the caller is.
type Trusted struct {
	Table  catalog.Name
	Column string
	// Values are those that grant something. It is empty when the column names
	// a user or a tenant.
	Values []string
	// Unlocks and Policy are the first table and policy that rely on it.
	Unlocks catalog.Name
	Policy  *catalog.Policy
}

// An Expectation is one caller's line of an [expect] table.
type Expectation struct {
	Caller string
	// Commands must work, and the other row commands must be refused.
	Commands catalog.Privilege
	// Columns are those named as update(column).
	Columns []string
	// Implied marks the line that anon and stranger get when they are not listed.
	Implied bool
}

// A Suggestion is a policy built from a table's real columns.
type Suggestion struct {
	// Role and Condition are its TO and its USING or WITH CHECK.
	Role, Condition string
	// SQL is the whole statement. It is "" when the table has no user or tenant
	// column, and then Why says so.
	SQL, Why string
}
