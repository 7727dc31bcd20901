package access

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// answersOwnRequest reports whether a write lets the user who asks for a tie to
// another, such as a friendship, also give the consent that a policy waits for.
func (m *Model) answersOwnRequest(r *catalog.Relation, w Write, rel *reliance, value string) bool {
	consent := namedLikeConsent(value) || value == "true" && namedLikeConsent(rel.column)
	if !consent || rel.user == "" || w.Check.TieOn(rel.user) == nil || tiedElsewhere(r, w.Check) ||
		w.Using != nil && w.Using.TieOn(rel.user) == nil {
		return false
	}
	at := slices.IndexFunc(rel.proof.links, func(l link) bool {
		return l.from.row == rel.row && l.from.column != rel.user && m.Ownership(r.Name).user(l.from.column)
	})
	if at < 0 {
		return false
	}
	// Whoever can address a new row to anybody is the one who asks.
	asks := func(insert Write) bool {
		return insert.Command == catalog.Insert && insert.Check.TieOn(rel.user) != nil &&
			m.chooses(r, insert, rel.proof.links[at].from.column) != nil
	}
	if w.Command == catalog.Insert {
		return asks(w)
	}
	return slices.ContainsFunc(r.Policies, func(p *catalog.Policy) bool { return slices.ContainsFunc(m.Writes(r, p, w.Role), asks) })
}

// outranksSelf reports whether an update lets one who runs a tenant, but does not own it, become its owner.
func (m *Model) outranksSelf(r *catalog.Relation, w Write, rel *reliance, value string) bool {
	if w.Using == nil || len(w.Using.excluded) > 0 || m.isOrdinary(w) || len(rel.proof.Columns) == 0 || snake(value) != "owner" {
		return false
	}
	// gainedValues has shown that such a test passes a role which the trusting policy refuses.
	return slices.ContainsFunc(w.Using.Ties, func(tie *Proof) bool {
		return slices.ContainsFunc(tie.Tests, func(t Test) bool { return t.Table == r && t.Column == rel.column && t.Values != nil })
	})
}

// addsSuperior reports whether an insert lets any member of a tenant add a member who runs it.
func (m *Model) addsSuperior(r *catalog.Relation, w Write, rel *reliance, value string) bool {
	member := m.Ownership(r.Name).Membership
	return w.Command == catalog.Insert && member != nil && member.RoleColumn == rel.column && grantsAuthority(value) && m.isOrdinary(w) &&
		len(w.Check.Ties) == 1 && !w.Check.Ties[0].Own && w.Check.Ties[0].reads(r.Name) && w.Check.TieOn(member.UserColumn) == nil
}
