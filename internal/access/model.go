// Package access works out who can reach which rows.
//
// It answers four kinds of question about a catalog: whose rows a table holds
// (Ownership), whether they are meant to be private (Intent), which of them a
// caller gets (Reach), and which columns grant access to whoever can write
// them (Trust). Policies are evaluated, with their helper functions inlined,
// into Admissions, and every answer is read off those. What cannot be worked
// out is Unknown, which is neither open nor closed.
//
// The package knows nothing of application code, and reports nothing: rules
// turn its answers into findings.
package access

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/access/watched"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/memo"
	"github.com/rlsvet/rlsvet/internal/project"
)

// A Model answers questions about one catalog. It works each answer out when
// first asked and remembers it, so it is not safe for concurrent use.
//
// All that it remembers must be in a memo.Table or among the kept answers. A plain
// field would hide from the graph what an answer has read.
type Model struct {
	catalog  *watched.Catalog
	graph    *memo.Graph
	settings project.Settings
	config   *config.Config
	supabase bool

	anonRoles, userRoles []string

	trees      eval.Trees
	evaluators memo.Table[eval.Request, *eval.Evaluator]
	relations  memo.Value[[]*catalog.Relation]
	clauses    memo.Table[clauseKey, []*Admission]
	admissions memo.Table[accessKey, []*Admission]
	cycles     memo.Table[accessKey, *Cycle]
	keptValues memo.Table[keptKey, []*logic.Way]
	intents    memo.Recursive[catalog.Name, Intent]
	absences   memo.Table[*logic.Way, *Admission]
	dependants memo.Value[map[catalog.Name][]*catalog.Relation]
	shared     memo.Value[sharedTables]
	kept       keptAnswers
}

// An accessKey is one role's use of one command on a table.
type accessKey struct {
	table   *catalog.Relation
	command catalog.Privilege
	role    string
}

// Build makes the model of a replayed or a live catalog.
func Build(c *catalog.Catalog, p *project.Project) *Model { return Resume(c, p, &memo.Graph{}) }

// Resume is Build for a graph that may hold the answers about an earlier catalog.
func Resume(c *catalog.Catalog, p *project.Project, g *memo.Graph) *Model {
	m := &Model{
		catalog: watched.New(c, g), graph: g, settings: p.Settings, config: p.Config, supabase: p.Supabase,
		anonRoles: p.Settings.AnonRoles, userRoles: p.Settings.UserRoles,
	}
	if m.config == nil {
		m.config = &config.Config{}
	}
	m.keepAnswers()
	return m
}

// Catalog returns the catalog, for lookups on which a kept answer may rest.
func (m *Model) Catalog() *watched.Catalog { return m.catalog }

func isProjects(r *catalog.Relation) bool {
	return r.Origin == catalog.FromProject || r.Origin == catalog.FromElsewhere
}

// Relations lists by name the tables and views that the project made or put policies on.
func (m *Model) Relations() []*catalog.Relation {
	return m.relations.Get(m.graph, func() []*catalog.Relation { return lists.Filter(m.catalog.AllRelations(), isJudgedRelation) })
}

func isJudgedRelation(r *catalog.Relation) bool {
	return r.Kind != catalog.Sequence && (isProjects(r) || len(r.Policies) > 0 && r.Origin == catalog.FromPlatform)
}

// Roles lists the database roles that requests run as, those with no user first.
func (m *Model) Roles() []string { return slices.Concat(m.anonRoles, m.userRoles) }

// IsAnon reports whether a role's requests carry no user.
func (m *Model) IsAnon(role string) bool { return slices.Contains(m.anonRoles, role) }

// Serves reports whether a request can name a relation, given the privileges.
func (m *Model) Serves(r *catalog.Relation) bool {
	// Storage and Realtime have APIs of their own, which run as the caller.
	return m.settings.Exposes(r.Name.Schema) || r.Origin == catalog.FromPlatform &&
		(r.Name.Schema == "storage" || r.Name.Schema == "realtime")
}

// Privileges returns what a role can do with a relation or some of its columns,
// policies aside.
func (m *Model) Privileges(r *catalog.Relation, role string) catalog.Privilege {
	if !m.usesSchema(role, r.Name.Schema) {
		return 0
	}
	return eval.Privileges(m.catalog.Frame, role, r)
}

func (m *Model) usesSchema(role, name string) bool {
	schema := m.catalog.Frame.Schemas[name]
	return schema == nil || schema.Origin == catalog.FromElsewhere || schema.Owner != "" && m.catalog.Frame.ActsAs(role, schema.Owner) ||
		m.catalog.Frame.Granted(role, schema.ACL)&catalog.Usage != 0
}

// HoldsColumn reports whether a role may use a command on one column.
func (m *Model) HoldsColumn(r *catalog.Relation, column string, command catalog.Privilege, role string) bool {
	held := m.catalog.Frame.RelationPrivileges(role, r)
	if c := r.Column(column); c != nil {
		held |= m.catalog.Frame.Granted(role, c.ACL)
	}
	return held&command != 0 || r.Owner != "" && m.catalog.Frame.ActsAs(role, r.Owner)
}

// Applies reports whether a policy governs a role's use of one of the commands.
func (m *Model) Applies(p *catalog.Policy, role string, commands catalog.Privilege) bool {
	return eval.Applies(m.catalog.Frame, p, role, commands)
}

// HasRLS reports whether a table's policies are taken to be in force.
func HasRLS(r *catalog.Relation) bool { return eval.HasRLS(r) }

// Bypasses reports whether a table's policies do not bind a role.
func (m *Model) Bypasses(r *catalog.Relation, role string) bool {
	return eval.Bypasses(m.catalog.Frame, role, r)
}

func (m *Model) request(role string) eval.Request {
	return eval.Request{Role: role, SignedIn: !m.IsAnon(role)}
}

func (m *Model) evaluator(request eval.Request) *eval.Evaluator {
	return m.evaluators.Get(m.graph, request, func() *eval.Evaluator { return eval.New(m.catalog, request, &m.trees) })
}
