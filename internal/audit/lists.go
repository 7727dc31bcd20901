package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
)

const serviceRole = "service_role"

// A Verdict is the worst finding about an entry of a list. It is empty where the rules report none.
type Verdict struct {
	Rule     finding.RuleID   `json:"rule,omitempty"`
	Severity finding.Severity `json:"severity,omitempty"`
}

// An OpenTable has row level security off.
type OpenTable struct {
	Table string `json:"table"`
	// Roles are those of the API that hold a grant on it.
	Roles []string `json:"roles"`
	// Policies counts its policies, which do nothing.
	Policies int `json:"policies"`
	Verdict
}

// An OpenPolicy is a permissive policy with a clause that every row passes.
type OpenPolicy struct {
	Table     string   `json:"table"`
	Policy    string   `json:"policy"`
	Command   string   `json:"command"`
	Roles     []string `json:"roles"`
	Using     string   `json:"using,omitempty"`
	WithCheck string   `json:"with_check,omitempty"`
	Verdict
}

// An AnonGrant is what a role for callers who are not signed in may try on a relation.
type AnonGrant struct {
	Table string `json:"table"`
	Kind  string `json:"kind"`
	Role  string `json:"role"`
	// Grantees are the roles through which it has that right, PUBLIC included.
	Grantees []string `json:"grantees"`
	// Commands holds what RLS leaves of each command that is granted.
	Commands []Cell `json:"commands"`
}

// ServiceRole is what the service key reaches. It is never a finding.
type ServiceRole struct {
	Grants []ServiceGrant `json:"grants"`
}

// A ServiceGrant lists the relations on which service_role has the same commands.
type ServiceGrant struct {
	Commands string   `json:"commands"`
	Tables   []string `json:"tables"`
}

// A subject is one relation under audit.
type subject struct {
	*catalog.Relation
	unit *analysis.Unit
	// findings are those about it, the worst first.
	findings []finding.Finding
}

func (s subject) verdict(about func(finding.Finding) bool) Verdict {
	if i := slices.IndexFunc(s.findings, about); i >= 0 {
		return Verdict{s.findings[i].Rule, s.findings[i].Severity}
	}
	return Verdict{}
}

// grants returns the row commands that a role may try, on the relation or on any one column.
func (s subject) grants(role string) catalog.Privilege {
	held := s.unit.Catalog.RelationPrivileges(role, s.Relation)
	for _, column := range s.Columns {
		held |= s.unit.Catalog.Granted(role, column.ACL)
	}
	return held & catalog.RowCommands
}

func (r *Report) add(s subject) {
	suggested := len(r.Suggestions)
	// Of a table that no migration creates, only what they did to it is known.
	if s.IsTable() && !s.RLS && (s.Origin != catalog.FromElsewhere || s.RLSSetAt.IsValid()) {
		r.RLSOff, r.Suggestions = append(r.RLSOff, s.openTable()), append(r.Suggestions, s.suggestRLS())
	}
	for _, policy := range s.Policies {
		if s.isAlwaysTrue(policy) {
			r.AlwaysTrue, r.Suggestions = append(r.AlwaysTrue, s.openPolicy(policy)), append(r.Suggestions, s.suggestInPlaceOf(policy, "its policy is always true"))
		}
	}
	for _, role := range s.unit.Project.Settings.AnonRoles {
		if s.grants(role) == 0 {
			continue
		}
		if r.AnonGrants = append(r.AnonGrants, s.anonGrant(role)); len(r.Suggestions) == suggested {
			r.Suggestions = append(r.Suggestions, s.suggestForAnon(role)...)
		}
	}
	r.Matrix = append(r.Matrix, s.row())
	r.ServiceRole.add(s)
}

func (s subject) openTable() OpenTable {
	roles := slices.DeleteFunc(lists.OrEmpty(s.unit.Project.Settings.APIRoles()), func(role string) bool { return s.grants(role) == 0 })
	return OpenTable{s.Name.String(), roles, len(s.Policies), s.verdict(func(f finding.Finding) bool { return f.Rule == finding.RLSDisabled })}
}

// isAlwaysTrue leaves out a policy that binds nobody: one for service_role alone, say.
func (s subject) isAlwaysTrue(p *catalog.Policy) bool {
	c := s.unit.Catalog
	binds := func(role string) bool {
		return c.Roles[role] == nil || !c.Roles[role].BypassRLS && !c.Roles[role].Superuser
	}
	holds := func(clause access.Clause) bool {
		return clause.Of(p) != nil && s.unit.Access.AlwaysTrue(s.Relation, p, clause, s.unit.Access.Stranger().Role)
	}
	return p.Permissive && slices.ContainsFunc(p.Roles, binds) && (holds(access.Using) || holds(access.Check))
}

func (s subject) openPolicy(p *catalog.Policy) OpenPolicy {
	absent := &catalog.Expr{}
	return OpenPolicy{
		Table: s.Name.String(), Policy: p.Name, Command: commandOf(p.Commands), Roles: p.Roles,
		Using: cmp.Or(p.Using, absent).Text, WithCheck: cmp.Or(p.WithCheck, absent).Text,
		Verdict: s.verdict(func(f finding.Finding) bool { return f.Policy == p.Name }),
	}
}

func commandOf(commands catalog.Privilege) string {
	if commands == catalog.RowCommands {
		return "all"
	}
	return commands.String()
}

func (s subject) anonGrant(role string) AnonGrant {
	grant := AnonGrant{Table: s.Name.String(), Kind: string(s.Kind), Role: role, Grantees: s.grantees(role)}
	for _, command := range s.grants(role).Each() {
		cell := s.cell(command, s.unit.Access.Outsider(role))
		if cell.Extent != access.None.String() && s.unit.Catalog.RelationPrivileges(role, s.Relation)&command == 0 {
			cell.Text += ", but only " + strings.Join(s.columnsWith(role, command), ", ")
		}
		grant.Commands = append(grant.Commands, cell)
	}
	return grant
}

func (s subject) columnsWith(role string, command catalog.Privilege) []string {
	var names []string
	for _, column := range s.Columns {
		if s.unit.Catalog.Granted(role, column.ACL)&command != 0 {
			names = append(names, column.Name)
		}
	}
	return names
}

// grantees lists those whose grants of row commands count for role.
func (s subject) grantees(role string) []string {
	acl := slices.Clone(s.ACL)
	for _, column := range s.Columns {
		acl = append(acl, column.ACL...)
	}
	names := []string{}
	for _, g := range acl {
		if g.Privileges&catalog.RowCommands != 0 && s.unit.Catalog.ActsAs(role, g.Grantee) {
			names = append(names, g.Grantee)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Cells returns a cell for each row command, the granted or not.
func (g AnonGrant) Cells() []Cell {
	var cells []Cell
	for _, command := range catalog.RowCommands.Names() {
		cell := Cell{Command: command, Extent: access.None.String(), Text: access.NoGrant.String()}
		if i := slices.IndexFunc(g.Commands, func(c Cell) bool { return c.Command == command }); i >= 0 {
			cell = g.Commands[i]
		}
		cells = append(cells, cell)
	}
	return cells
}

func (r *ServiceRole) add(s subject) {
	if s.unit.Catalog.Roles[serviceRole] == nil || s.grants(serviceRole) == 0 {
		return
	}
	commands := s.grants(serviceRole).String()
	i := slices.IndexFunc(r.Grants, func(g ServiceGrant) bool { return g.Commands == commands })
	if i < 0 {
		i, r.Grants = len(r.Grants), append(r.Grants, ServiceGrant{Commands: commands})
	}
	r.Grants[i].Tables = append(r.Grants[i].Tables, s.Name.String())
}
