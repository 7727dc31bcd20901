package rules

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

func functionIdentity(f *catalog.Function, callers []string) finding.Identity {
	return finding.Identity{Object: f.Name.String(), Signature: f.Signature(), Callers: callers}
}

// quotedFunction names a function as GRANT and ALTER need it.
func quotedFunction(f *catalog.Function) string {
	return fmt.Sprintf("%s %s(%s)", f.Kind, sqlast.Quoted(f.Name), f.Signature())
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
