package replay

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

func policyNamed(rel *catalog.Relation, name string) *catalog.Policy {
	return find(rel.Policies, func(p *catalog.Policy) bool { return p.Name == name })
}

func (r *replayer) createPolicy(s *pg.CreatePolicyStmt) {
	policy := &catalog.Policy{
		Name: s.PolicyName, Commands: cmp.Or(catalog.ParsePrivilege(s.CmdName), catalog.RowCommands), Permissive: s.Permissive, CreatedAt: r.at,
	}
	table := r.relation(s.Table)
	requireKind(table, catalog.Table)
	if s.WithCheck != nil && !takesCheck(policy) {
		refuse(partOf(table, "policy", policy.Name), syntaxError, "WITH CHECK cannot be applied to SELECT or DELETE")
	}
	r.setPolicy(table, policy, s.Table, s.Roles, s.Qual, s.WithCheck)
	claimPolicyName(table, policy.Name)
	push(r, &table.Policies, policy)
	r.did("CREATE POLICY", "policy", table.ID)
}

func claimPolicyName(table *catalog.Relation, name string) {
	if old := policyNamed(table, name); old != nil {
		refuseDuplicate(partOf(table, "policy", name), old.CreatedAt, duplicateObject, `policy "%s" for table "%s" already exists`, name, table.Name.Name)
	}
}

func (r *replayer) alterPolicy(s *pg.AlterPolicyStmt) {
	table := r.relation(s.Table)
	policy := policyNamed(table, s.PolicyName)
	if policy == nil {
		r.missingPart(table, "policy", s.PolicyName)
		r.gap(r.at, `no migration creates policy "`+s.PolicyName+`" on `+table.Name.String()+", so what it allows is not known")
		return
	}
	r.setPolicy(table, policy, s.Table, s.Roles, s.Qual, s.WithCheck)
	r.did("ALTER POLICY", "policy", table.ID)
}

// setPolicy changes only the parts that are given. The clauses follow the table's name.
func (r *replayer) setPolicy(table *catalog.Relation, policy *catalog.Policy, name *pg.RangeVar, roles []*pg.Node, using, check *pg.Node) {
	subject := partOf(table, "policy", policy.Name)
	if check != nil && !takesCheck(policy) {
		refuse(subject, syntaxError, "only USING expression allowed for SELECT, DELETE")
	}
	if aggregates(using) || aggregates(check) {
		refuse(subject, groupingError, "aggregate functions are not allowed in policy expressions")
	}
	if using != nil && policy.Commands == catalog.Insert {
		refuse(subject, syntaxError, "only WITH CHECK expression allowed for INSERT")
	}
	if names := r.roleNames(roles); names != nil {
		if slices.Contains(names, catalog.Public) {
			names = []string{catalog.Public}
		}
		slices.Sort(names)
		set(r, &policy.Roles, slices.Compact(names))
		set(r, &policy.RolesSetAt, r.at)
	}
	if using != nil {
		set(r, &policy.Using, r.storeIn(table, using, r.bracketedAfter(int(name.Location), "using")))
	}
	if check != nil {
		set(r, &policy.WithCheck, r.storeIn(table, check, r.bracketedAfter(int(name.Location), "check")))
	}
}

func takesCheck(p *catalog.Policy) bool { return p.Commands&(catalog.Insert|catalog.Update) != 0 }

// aggregates finds count(*) and its like outside any subquery.
func aggregates(expr *pg.Node) (found bool) {
	sqlast.Walk(expr, func(node any) bool {
		if call, ok := node.(*pg.FuncCall); ok && call.Over == nil && (call.AggStar || call.AggDistinct) {
			found = true
		}
		_, isQuery := node.(*pg.SelectStmt)
		return !isQuery
	})
	return found
}

func (r *replayer) dropPolicy(table *catalog.Relation, name string, ifExists bool) {
	if pull(r, &table.Policies, is(policyNamed(table, name))) {
		return
	}
	if !ifExists {
		r.missingPart(table, "policy", name)
	}
	push(r, &r.Catalog.MissedDrops, catalog.MissedDrop{Table: table.ID, Policy: name, At: r.at})
}
