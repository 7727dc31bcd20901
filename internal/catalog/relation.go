package catalog

import "github.com/rlsvet/rlsvet/internal/source"

// A RelationKind tells tables from views and their kin.
type RelationKind string

// The kinds of relation.
const (
	Table            RelationKind = "table"
	PartitionedTable RelationKind = "partitioned"
	View             RelationKind = "view"
	MaterializedView RelationKind = "matview"
	ForeignTable     RelationKind = "foreign"
	Sequence         RelationKind = "sequence"
)

// A Relation is a table, a view or a sequence.
type Relation struct {
	ID      ID
	Name    Name
	Kind    RelationKind
	Origin  Origin
	Owner   string
	Comment string
	// Extension is the extension that it belongs to, or "".
	Extension string
	// CreatedAt is the statement that made it; for a view, its latest definition.
	CreatedAt source.Span

	Columns []*Column
	// ColumnsPartial is set when there may be more columns than are listed.
	ColumnsPartial bool
	// LastColumn is the highest Number that a column has had.
	LastColumn  int
	Constraints []*Constraint
	Indexes     []*Index
	Triggers    []*Trigger

	Parents     []Name // what it inherits from, or is a partition of
	IsPartition bool
	// OwnedBy is the serial or identity column that a sequence goes with.
	OwnedBy Use
	Server  string // of a foreign table

	RLS       bool
	RLSForced bool
	// RLSSetAt is the statement that last switched RLS on or off, if any did.
	RLSSetAt source.Span
	Policies []*Policy
	ACL      ACL

	Query           *Expr // of a view or materialized view
	SecurityInvoker bool
	SecurityBarrier bool
	CheckOption     string // "", "local" or "cascaded"
}

// Column returns the named column, or nil.
func (r *Relation) Column(name string) *Column {
	for _, c := range r.Columns {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// IsTable reports whether r stores rows and can have row level security.
func (r *Relation) IsTable() bool { return r.Kind == Table || r.Kind == PartitionedTable }

// A Column belongs to a relation.
type Column struct {
	Number int // from 1; never reused after a drop
	Name   string
	// Type is spelled as format_type does with an empty search path:
	// "character varying(20)", "public.app_role[]". It is "" when unknown.
	Type      string
	NotNull   bool
	Default   *Expr
	Identity  string // "", "always" or "by default"
	Generated *Expr
	Comment   string
	ACL       ACL
	// Inherited marks a column that only a parent declares.
	Inherited bool
	// Assumed marks a column that migrations use but never add.
	Assumed   bool
	CreatedAt source.Span
}

// A ConstraintKind is what a constraint enforces.
type ConstraintKind string

// The kinds of constraint.
const (
	PrimaryKey ConstraintKind = "primary key"
	Unique     ConstraintKind = "unique"
	ForeignKey ConstraintKind = "foreign key"
	Check      ConstraintKind = "check"
	Exclusion  ConstraintKind = "exclusion"
)

// A Constraint belongs to a table or a domain.
type Constraint struct {
	Name       string
	Kind       ConstraintKind
	Columns    []string
	Check      *Expr
	References Name
	RefColumns []string
	OnDelete   string // "no action", "restrict", "cascade", "set null" or "set default"
	OnUpdate   string
	// RefIndex is the unique index that a foreign key stands on.
	RefIndex   ID
	Deferrable bool
	// NoInherit marks a check that children do not get, and Inherited the copy that one got.
	NoInherit, Inherited bool
	CreatedAt            source.Span
}

// An Index belongs to a table or a materialized view.
// One that stands behind a constraint has the constraint's name.
type Index struct {
	ID      ID
	Name    string
	Method  string
	Unique  bool
	Columns []string // "" stands for an expression
	// Expressions has one entry for each "" in Columns.
	Expressions []*Expr
	Include     []string
	Where       *Expr
	// NameParts are what Postgres makes the name of a copy from.
	NameParts []string
	// Parent is the index of a partitioned table that this one is a part of.
	Parent    ID
	CreatedAt source.Span
}

// A Trigger runs a function when a relation's rows change.
type Trigger struct {
	Name      string
	Timing    string    // "before", "after" or "instead of"
	Events    Privilege // some of Insert, Update, Delete and Truncate
	Columns   []string  // of UPDATE OF
	PerRow    bool
	When      *Expr
	Function  Name
	Arguments []string
	Disabled  bool
	// Inherited marks the copy that a partition gets of its parent's trigger.
	Inherited bool
	CreatedAt source.Span
}

// A Policy limits the rows of a table that some roles reach.
type Policy struct {
	Name string
	// Commands is one of Select, Insert, Update and Delete, or RowCommands for ALL.
	Commands   Privilege
	Permissive bool
	Roles      []string // sorted; Public stands for everyone
	Using      *Expr    // nil when the clause is absent
	WithCheck  *Expr
	CreatedAt  source.Span
	// RolesSetAt is the statement that last set Roles.
	RolesSetAt source.Span
}
