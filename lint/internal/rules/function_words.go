package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/routine"
)

func routines(p *Pass) *routine.Analysis {
	return shared(p, func(p *Pass) *routine.Analysis { return routine.New(p.Catalog, p.Access, p.Project) })
}

func functionIdentity(f *catalog.Function, callers []string) finding.Identity {
	return finding.Identity{Object: f.Name.String(), Signature: f.Signature(), Callers: callers}
}

// quotedFunction names a function as GRANT and ALTER need it.
func quotedFunction(f *catalog.Function) string {
	return fmt.Sprintf("%s %s(%s)", f.Kind, quotedName(f.Name), f.Signature())
}

// functionUses indexes the calls in the code by the function that they name.
type functionUses map[catalog.Name][]finding.Place

func codeCalling(p *Pass, f *catalog.Function) []finding.Place {
	return shared(p, func(p *Pass) functionUses {
		uses := functionUses{}
		for _, call := range p.App.Calls {
			name := catalog.Name{Schema: cmp.Or(call.Object.Schema, "public"), Name: call.Object.Name}
			if call.Operation == "rpc" && len(uses[name]) < mostUses {
				uses[name] = append(uses[name], finding.Place{At: call.At, Message: "the code calls it"})
			}
		}
		return uses
	})[f.Name]
}

// failedRevoke returns the latest revoke that was meant to keep a role from a function, and what it missed.
func failedRevoke(p *Pass, f *catalog.Function, role string) (place finding.Place, found bool) {
	for _, revoke := range slices.Backward(p.Catalog.Revokes) {
		if revoke.Object != f.ID {
			continue
		}
		if left, _ := leftStanding(p, revoke, f.ACL); left == role && revoke.Grantee == catalog.Public {
			return finding.Place{At: revoke.At, Message: "this revokes it from PUBLIC, but " + role + " has a default grant of its own"}, true
		} else if left == role {
			return finding.Place{At: revoke.At, Message: "this revokes it from " + role + ", but it is still granted to PUBLIC"}, true
		}
	}
	return finding.Place{}, false
}
