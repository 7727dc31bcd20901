package rules

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

var revokeIneffective = &Rule{ID: finding.RevokeIneffective, Severity: finding.Warning, ReliesOn: catalog.AspectGrants,
	Run: checkRevokeIneffective}

// A revoked object is a relation or a function.
type revoked struct {
	table    *catalog.Relation
	function *catalog.Function
	name     catalog.Name
	acl      catalog.ACL
}

func checkRevokeIneffective(p *Pass) {
	objects := map[catalog.ID]revoked{}
	for _, r := range p.Access.Relations() {
		objects[r.ID] = revoked{table: r, name: r.Name, acl: r.ACL}
	}
	for _, overloads := range p.Catalog.Functions {
		for _, f := range overloads {
			if f.Origin == catalog.FromProject && !f.IsTrigger() {
				objects[f.ID] = revoked{function: f, name: f.Name, acl: f.ACL}
			}
		}
	}
	covered, coveredRevokes := map[string]bool{}, map[source.Span]bool{}
	for _, f := range p.Reported() {
		if f.Severity > finding.Note && slices.Contains(leakRules, f.Rule) {
			covered[f.Object] = true
		}
		for _, place := range f.Related {
			coveredRevokes[place.At] = coveredRevokes[place.At] || f.Rule == finding.PolicySelfEscalation
		}
	}
	done := map[catalog.ID]bool{}
	for _, revoke := range slices.Backward(p.Catalog.Revokes) {
		object, known := objects[revoke.Object]
		if !known || done[revoke.Object] || revoke.Column == "" && covered[object.name.String()] || coveredRevokes[revoke.At] ||
			!p.Project.Settings.Exposes(object.name.Schema) {
			continue
		}
		if f := judgeRevoke(p, revoke, object); f != nil {
			done[revoke.Object] = true
			p.Report(*f)
		}
	}
}

// leakRules report the access that a failed revoke has left.
var leakRules = []finding.RuleID{
	finding.DefinerUnguarded, finding.DefinerSQLInjection, finding.RLSDisabled, finding.AnonGrant, finding.ViewBypassesRLS, finding.AuthUsersExposed,
	finding.PolicyAlwaysTrue, finding.PolicyAnonAccess,
}

func judgeRevoke(p *Pass, revoke catalog.Revoke, object revoked) *finding.Finding {
	role, kept := leftStanding(p, revoke, object.acl)
	if role == "" {
		return nil
	}
	privileges := kept.Privileges & revoke.Privileges & (catalog.RowCommands | catalog.Execute)
	f := &finding.Finding{At: revoke.At, Identity: finding.Identity{Object: object.name.String(), Callers: []string{role},
		Commands: privileges.Names(), Detail: revoke.Column}}
	kind, target, deed := "tables", sqlast.Quoted(object.name), access.Verbs(privileges)
	if object.function != nil {
		kind, deed, f.Signature = "functions", "call", object.function.Signature()
		target = fmt.Sprintf("function %s(%s)", target, f.Signature)
	}
	f.SuggestedSQL = fmt.Sprintf("revoke %s on %s from %s;", privileges, target, quotedList([]string{kept.Grantee}))
	switch {
	case revoke.Column != "":
		f.Message = fmt.Sprintf("%s can still %s %s.%s: revoking a column does nothing while the whole table is granted", role, deed,
			object.name, revoke.Column)
		f.Help, f.Fold = "revoke the privilege on the table, then grant it on the other columns", "column revokes are undone by a grant on the table"
		f.SuggestedSQL += regrantColumns(p, object.table, privileges, kept.Grantee)
	case revoke.Grantee == catalog.Public:
		f.Message = fmt.Sprintf("%s can still %s %s: it is revoked from PUBLIC, but %[1]s has a default grant of its own", role, deed,
			object.name)
		f.Help, f.Fold = "revoke it from "+role+" by name", kind+" are revoked from PUBLIC but not from "+role
	default:
		f.Message = fmt.Sprintf("%s can still %s %s: it is revoked from %[1]s, but still granted to PUBLIC", role, deed, object.name)
		f.Help, f.Fold = "revoke it from PUBLIC too, and grant it to the roles that need it", kind+" are revoked by name but not from PUBLIC"
		f.SuggestedSQL = "" // other roles may rely on PUBLIC
	}
	// Policies still stand behind a table, and behind a function that runs as the caller.
	if object.table != nil && !reachesRows(p, object.table, privileges, role) ||
		object.function != nil && (!object.function.SecurityDefiner || checksItsCallers(p, object.function)) {
		f.Severity = finding.Note
	}
	return f
}

// checksItsCallers reports whether a definer function is meant for signed-in users, and gives a caller nothing that is not theirs.
func checksItsCallers(p *Pass, f *catalog.Function) bool {
	leak, incomplete := p.Routines.Leak(f)
	return leak == nil && incomplete == "" &&
		slices.ContainsFunc(f.ACL, func(g catalog.Grant) bool { return !g.Default && g.Grantee == p.Access.Stranger().Role })
}

// leftStanding returns an API role that a revoke was meant to shut out, and the older grant that still lets it in.
func leftStanding(p *Pass, revoke catalog.Revoke, acl catalog.ACL) (string, catalog.Grant) {
	for _, role := range p.Access.Roles() {
		if revoke.Grantee != role && revoke.Grantee != catalog.Public {
			continue
		}
		grants := lists.Filter(acl, func(g catalog.Grant) bool {
			return p.Catalog.ActsAs(role, g.Grantee) && g.Privileges&revoke.Privileges&(catalog.RowCommands|catalog.Execute) != 0
		})
		// A grant by name shows that the role is meant to keep it, unless a column was then taken out.
		meant := slices.ContainsFunc(grants, func(g catalog.Grant) bool {
			return !g.Default && (runsAfter(p, g.At, revoke.At) || revoke.Grantee == catalog.Public && revoke.Column == "")
		})
		// Revoking from PUBLIC and from anon leaves signed-in users on purpose.
		if len(grants) > 0 && !meant && (revoke.Grantee != catalog.Public || p.Access.IsAnon(role)) {
			return role, grants[0]
		}
	}
	return "", catalog.Grant{}
}

func reachesRows(p *Pass, table *catalog.Relation, privileges catalog.Privilege, role string) bool {
	return slices.ContainsFunc(privileges.Each(), func(command catalog.Privilege) bool {
		return p.Access.Refusal(table.Name, command, role) == 0
	})
}

func regrantColumns(p *Pass, table *catalog.Relation, privileges catalog.Privilege, grantee string) (sql string) {
	for _, privilege := range privileges.Each() {
		var columns []string
		for _, c := range table.Columns {
			if !slices.ContainsFunc(p.Catalog.Revokes, func(r catalog.Revoke) bool {
				return r.Object == table.ID && r.Column == c.Name && r.Privileges&privilege != 0
			}) {
				columns = append(columns, c.Name)
			}
		}
		if len(columns) > 0 {
			sql += fmt.Sprintf("\ngrant %s (%s) on %s to %s;", privilege, quotedList(columns), sqlast.Quoted(table.Name),
				quotedList([]string{grantee}))
		}
	}
	return sql
}
