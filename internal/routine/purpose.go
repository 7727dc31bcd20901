package routine

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

// A function's grants and name are the only signs of whom it was written for.

func (j judge) isGrantedByName(role string) bool {
	return slices.ContainsFunc(j.function.ACL, func(g catalog.Grant) bool { return g.Grantee == role && !g.Default && !g.Blanket })
}

// isForGuests reports whether the function is granted to anon by name.
func (j judge) isForGuests() bool { return j.isGrantedByName(j.model().Anon().Role) }

// wasShutOut reports whether the function was revoked from PUBLIC, and the role keeps it only by a default grant.
func (j judge) wasShutOut(role string) bool {
	return !j.isGrantedByName(role) && !slices.ContainsFunc(j.function.ACL, func(g catalog.Grant) bool { return g.Grantee == catalog.Public })
}

// isForServer reports whether the function was meant to be kept from every API role.
func (j judge) isForServer() bool {
	return j.isGrantedByName("service_role") && !slices.ContainsFunc(j.model().Roles(), func(role string) bool { return !j.wasShutOut(role) })
}

var formName = lazy.Compile(`(^|_)(submit|public|guest|anon|register|signup|subscribe|apply|book|vote|track|use|hit|increment)(_|$)`)

// weighForm lowers a new row that the caller chooses by the signs that anybody may add one.
func (j judge) weighForm(leak *Leak, table *catalog.Relation, guarded bool) {
	request := access.NamedLikeRequest(table.Name.Name)
	switch {
	case j.isForGuests() && request && !j.isGrantedByName("service_role"):
		leak.atMost(finding.Note, "it is granted to anon by name, so it looks like a public form")
	case j.isForServer():
	case !guarded, request, j.isForGuests(), formName.MatchString(j.function.Name.Name):
		leak.atMost(finding.Warning, "it may be meant as a public form")
	}
}

// takesRoleToAdd reports whether the policies let only holders of some role add to a table.
func (j judge) takesRoleToAdd(table *catalog.Relation) bool {
	adds := j.model().Admissions(table, catalog.Insert, j.model().Stranger().Role)
	return len(adds) > 0 && !slices.ContainsFunc(adds, func(a *access.Admission) bool { return len(a.Standings) == 0 })
}

var (
	signInName = lazy.Compile(`(^|_)(user_?name|login|handle|identifier|nick|nickname)(_|$)`)
	serialName = lazy.Compile(`(^|_)(generate|next|gerar)_(\w+_)?(number|numero|no|serial|code|codigo|reference|slug)(_|$)`)
)

// isSignInLookup reports whether a function turns a user name into the one address that signing in needs.
func (j judge) isSignInLookup(leak *Leak) bool {
	return slices.Equal(leak.Columns, []string{"email"}) && j.function.Returns == "text" && !j.function.ReturnsSet &&
		len(leak.Arguments) == 1 && signInName.MatchString(leak.Arguments[0])
}
