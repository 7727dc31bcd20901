package reference

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/secrets"
)

const serviceRole = "service_role"

// A Need is a privilege that a call uses.
type Need struct {
	Ref
	Purpose Purpose
}

// A Purpose says which part of a call has a need.
type Purpose uint8

// The purposes.
const (
	// ForOperation is what the call is there to do.
	ForOperation Purpose = iota
	// ForReturning is select() after a write.
	ForReturning
	// ForNewTenant is select() after inserting a row that only its members may read.
	ForNewTenant
	// ForFilter is the filter of an update or a delete, which reads the rows.
	ForFilter
	// ForConflict is the half of an upsert that deals with a row that exists.
	ForConflict
	// ForEmbed is a relation embedded in a select string.
	ForEmbed
)

// A Denial is a need that no role that runs the call has.
type Denial struct {
	Need
	// Refusal is why Role, the strongest of those roles, is refused.
	Refusal access.Refusal
	Role    string
}

// A Gate tells which calls the grants and the policies must refuse.
type Gate struct {
	*Binder
	Access *access.Model
	// anonRoles are those of a request with no token, and callerRoles those of any request, the strongest first.
	anonRoles, callerRoles []string
}

// NewGate returns the gate of a project's API.
func NewGate(b *Binder, model *access.Model, settings project.Settings) Gate {
	return Gate{b, model, settings.AnonRoles, slices.Concat(settings.UserRoles, b.tokenRoles(), settings.AnonRoles)}
}

// Denial returns the first need of a call that is refused to every role that may
// run it, or nil. A call whose role is not known is never refused.
func (g Gate) Denial(call *app.Call) *Denial { return g.denial(call, g.overwrites) }

func (g Gate) denial(call *app.Call, overwrites func(*app.Call) bool) *Denial {
	roles := g.roles(call)
	if len(roles) == 0 {
		return nil
	}
	for _, need := range g.needs(call, roles[0]) {
		passes := func(role string) bool { return g.refusal(call, need, role) == access.NotRefused }
		if !slices.ContainsFunc(roles, passes) && (need.Purpose != ForConflict || overwrites(call)) {
			return &Denial{Need: need, Role: roles[0], Refusal: g.refusal(call, need, roles[0])}
		}
		if need.Purpose == ForReturning && call.Operation == "insert" && !MayBeService(call) && g.hidesNewRows(need.Name) {
			need.Purpose = ForNewTenant
			return &Denial{Need: need, Role: roles[0], Refusal: access.NoPolicy}
		}
	}
	return nil
}

// Admits reports whether a call's shape alone shows that it has no Denial.
func (g Gate) Admits(call *app.Call) bool {
	overwrites := func(*app.Call) bool { return true }
	return g.denial(call, overwrites) == nil
}

// hidesNewRows reports whether a table is a tenant that users create and only
// its members read. Postgres tests the returned row before any trigger has
// given it a member.
func (g Gate) hidesNewRows(table catalog.Name) bool {
	// One that lies within another tenant may be read through that.
	if owners := g.Access.Ownership(table); len(owners.Members) == 0 || len(owners.TenantColumns) > 0 {
		return false
	}
	creates := false
	for _, caller := range g.Access.Callers(table) {
		if caller.Kind == access.Stranger || caller.Kind == access.Self {
			if g.Access.Reach(table, catalog.Select, caller).Extent != access.None {
				return false
			}
			creates = creates || g.Access.Reach(table, catalog.Insert, caller).Extent != access.None
		}
	}
	return creates
}

var asksToOverwrite = lazy.Compile(`\bupsert\s*:\s*true\b`)

// overwrites reports whether an upsert or an upload replaces what is there.
func (g Gate) overwrites(call *app.Call) bool {
	if call.Kind == app.StorageCall {
		return asksToOverwrite.MatchString(g.tree.Slice(call.At))
	}
	return !strings.Contains(g.tree.Slice(call.At), "ignoreDuplicates")
}

// roles lists the database roles that a call may run as, the strongest first.
func (g Gate) roles(call *app.Call) []string {
	uses := func(role app.Role) bool {
		return slices.ContainsFunc(call.Clients, func(c app.Client) bool { return c.Role == role })
	}
	if len(call.Clients) == 0 || uses(app.RoleUnknown) || uses(app.RoleDirect) {
		return nil
	}
	var roles []string
	if uses(app.RoleCaller) {
		roles = g.callerRoles
	} else if uses(app.RoleAnon) {
		roles = g.anonRoles
	}
	if MayBeService(call) {
		return append([]string{serviceRole}, roles...)
	}
	return roles
}

// MayBeService reports whether a call's client can hold a service key. One that
// acts as a user falls back to its key when there is no session.
func MayBeService(call *app.Call) bool {
	return len(call.Clients) == 0 || slices.ContainsFunc(call.Clients, func(c app.Client) bool {
		return c.Role != app.RoleAnon && c.Role != app.RoleCaller || secrets.NamesServiceKey(c.Key)
	})
}

// tokenRoles lists the project's own roles that a token's role claim can name.
func (b *Binder) tokenRoles() []string {
	login := b.catalog.Roles["authenticator"]
	if login == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(login.MemberOf), func(name string) bool {
		role := b.catalog.Roles[name]
		return role != nil && role.Origin == catalog.FromPlatform
	})
}

// needs leaves out the columns of a table that the strongest role may use whole.
func (g Gate) needs(call *app.Call, strongest string) []Need {
	if call.Kind == app.StorageCall {
		return g.bucketNeeds(call)
	}
	refs := g.roughRefs(call)
	// A call that names something missing fails sooner, for that reason.
	if call.Kind == app.SQLCall || len(refs) == 0 || refs[0].Missing {
		return nil
	}
	if call.Kind == app.RPCCall {
		return []Need{{Ref: refs[0]}}
	}
	if refs[0].Command == 0 {
		return nil
	}
	needs := g.tableNeeds(call, refs[0])
	var table catalog.Name
	var held catalog.Privilege
	for _, ref := range refs[1:] {
		switch {
		case ref.Missing || ref.Kind == Function:
		case ref.Kind == Relation:
			needs = append(needs, Need{ref, ForEmbed})
		default:
			if ref.Command == catalog.Insert|catalog.Update {
				ref.Command = catalog.Insert
			}
			if ref.Name != table {
				table, held = ref.Name, g.privileges(strongest, g.catalog.Relations[ref.Name])
			}
			if held&ref.Command == 0 {
				needs = append(needs, Need{Ref: ref})
			}
		}
	}
	return needs
}

func (g Gate) tableNeeds(call *app.Call, table Ref) []Need {
	need := func(command catalog.Privilege, purpose Purpose) Need {
		table.Command = command
		return Need{table, purpose}
	}
	isUpsert := call.Operation == "upsert"
	needs := []Need{{Ref: table}}
	if isUpsert {
		needs[0].Command = catalog.Insert
	}
	if call.Returns {
		needs = append(needs, need(catalog.Select, ForReturning))
	}
	if call.Operation == "update" || call.Operation == "delete" {
		// The API refuses these without a filter.
		needs = append(needs, need(catalog.Select, ForFilter))
	}
	if isUpsert {
		needs = append(needs, need(catalog.Update, ForConflict), need(catalog.Select, ForConflict))
	}
	return needs
}

func (g Gate) refusal(call *app.Call, need Need, role string) access.Refusal {
	if need.Kind == Function {
		return g.executeRefusal(call, role)
	}
	table := g.catalog.Relations[need.Name]
	switch {
	case call.Kind == app.StorageCall:
		return g.bucketRefusal(call.Bucket, need.Command, role)
	case table.Origin != catalog.FromProject:
		return access.NotRefused
	case need.Kind == Column:
		return g.columnRefusal(table, need.Ref, role)
	}
	refusal := g.Access.Refusal(need.Name, need.Command, role)
	// No policy binds the service role, and one that fails is reported where it stands.
	if refusal == access.Recursion || refusal == access.NoPolicy && (role == serviceRole || g.hasFailingPolicy(table, need.Command, role)) {
		return access.NotRefused
	}
	return refusal
}

func (g Gate) hasFailingPolicy(table *catalog.Relation, command catalog.Privilege, role string) bool {
	return slices.ContainsFunc(table.Policies, func(p *catalog.Policy) bool {
		if !g.Access.Applies(p, role, command) {
			return false
		}
		function, relation := g.Access.Forbidden(p, role)
		return function != nil || relation != nil
	})
}

func (g Gate) columnRefusal(table *catalog.Relation, ref Ref, role string) access.Refusal {
	lacks := func(column *catalog.Column) bool {
		return (ref.Column == AllColumns || ref.Column == column.Name) && g.catalog.Granted(role, column.ACL)&ref.Command == 0
	}
	if g.privileges(role, table)&ref.Command == 0 && slices.ContainsFunc(table.Columns, lacks) {
		return access.NoGrant
	}
	return access.NotRefused
}

type holder struct {
	role  string
	table *catalog.Relation
}

// privileges is asked for each call.
func (b *Binder) privileges(role string, table *catalog.Relation) catalog.Privilege {
	held, known := b.held[holder{role, table}]
	if !known {
		held = b.catalog.RelationPrivileges(role, table)
		b.held[holder{role, table}] = held
	}
	return held
}

func (g Gate) executeRefusal(call *app.Call, role string) access.Refusal {
	overloads := g.Overloads(call)
	mayRun := func(f *catalog.Function) bool {
		return f.Origin != catalog.FromProject || g.catalog.CanExecute(role, f)
	}
	switch schema := g.catalog.Schemas[call.Object.Schema]; {
	case len(overloads) == 0:
	case schema != nil && schema.Origin == catalog.FromProject && g.catalog.Granted(role, schema.ACL)&catalog.Usage == 0:
		return access.NoSchemaUsage
	case !slices.ContainsFunc(overloads, mayRun):
		return access.NoGrant
	}
	return access.NotRefused
}
