package access

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// A Forgery is a write that can put a row in the name of another user or tenant.
type Forgery struct {
	Severity finding.Severity
	Write    Write
	Column   string
	// OfUser says that the column names a user. Otherwise it refers to Target.
	OfUser bool
	Target catalog.Name
	// Condition is the SQL that would tie the column to the caller, or "".
	Condition string
}

// Forgery returns the worst that a policy's check allows signed-in users, or nil.
func (m *Model) Forgery(r *catalog.Relation, p *catalog.Policy) *Forgery {
	if !isProjects(r) || m.config.Access.StaffOnly || len(m.SharedByAll()) > 0 {
		return nil
	}
	var worst *Forgery
	consider := func(f Forgery) {
		if f.Severity == 0 || worst != nil && worst.Severity >= f.Severity || f.Write.Check.Unknown != "" {
			return
		}
		written := m.chooses(r, f.Write, f.Column)
		if written == nil || written.Unknown != "" || f.Write.Command == catalog.Update && !m.staysVisible(r, f.Write, written, f.Column) {
			return
		}
		worst = &f
	}
	for _, role := range m.userRoles {
		for _, w := range m.Writes(r, p, role) {
			if w.Using != nil && len(w.Using.Ties) == 0 || w.Using == nil && w.Check.Total() || !m.canStart(r, w) {
				continue // a policy that is open to all is a fault of its own
			}
			if user := m.author(r); user != nil {
				consider(Forgery{m.weighForgedUser(r, w, *user), w, user.Column, true, user.Table, ""})
			}
			for _, l := range m.Links(r) {
				consider(Forgery{m.weighForgedLink(r, w, l), w, l.Column, false, l.Table, ""})
			}
		}
	}
	if worst != nil {
		worst.Condition = m.tyingCondition(r, worst.Column)
	}
	return worst
}

// staysVisible reports whether the caller can still read a row that they have given
// away. The API refuses an update with no filter, and Postgres a filtered one otherwise.
func (m *Model) staysVisible(r *catalog.Relation, w Write, written *Admission, column string) bool {
	return !m.supabase || slices.ContainsFunc(m.Admissions(r, catalog.Select, w.Role), func(a *Admission) bool {
		return len(a.Standings) == 0 && a.TieOn(column) == nil && written.way.And(a.way) != nil
	})
}

func (m *Model) weighForgedUser(r *catalog.Relation, w Write, user UserColumn) finding.Severity {
	o := m.Ownership(r.Name)
	tied := func(a *Admission) bool { return a.TieOn(user.Column) != nil }
	if w.Using != nil {
		// Moving a row that one edits as a colleague is not this fault: only giving away one's own is.
		if !tied(w.Using) || w.Using.Policy != w.Check.Policy && len(w.Check.Ties) > 0 ||
			slices.ContainsFunc(m.Written(r, w.Check.Policy, Check, w.Role), tied) {
			return 0
		}
		return pick(len(w.Check.Ties) == 0, finding.Error, finding.Warning)
	}
	direct := slices.ContainsFunc(w.Check.Ties, (*Proof).Direct)
	switch {
	case len(w.Check.Ties) == 0 && (len(w.Check.Filters) > 0 &&
		slices.ContainsFunc(m.Written(r, w.Check.Policy, Check, w.Role), func(a *Admission) bool { return len(a.Ties) > 0 }) ||
		namedLikeInbox(r.Name.Name) || len(o.Members) > 0 || m.isGuestForm(r, w.Check.Policy, user)):
		return finding.Warning
	case len(w.Check.Ties) == 0:
		return pick(user.Grants || namedLikeOwner(user.Column), finding.Error, finding.Warning)
	case direct:
		// The caller is named in another column: as the recipient, say, of what they write themselves.
		return pick(namedLikeActor(user.Column) && user.Grants &&
			!slices.ContainsFunc(w.Check.Ties, namesOwner), pick(namedLikeSpeech(r.Name.Name), finding.Error, finding.Warning), 0)
	case o.Membership != nil, o.IsProfile, !m.isOrdinary(w), slices.ContainsFunc(w.Check.Ties, func(p *Proof) bool { return p.Own }),
		namedLikeAssignment(r.Name.Name):
		return 0 // those who run a tenant make rows about other people
	case user.Grants && namedLikeSpeech(r.Name.Name):
		return finding.Error
	}
	return finding.Warning
}

// isGuestForm reports whether a policy takes bookings or orders that need no account.
func (m *Model) isGuestForm(r *catalog.Relation, p *catalog.Policy, user UserColumn) bool {
	return namedLikeRequest(r.Name.Name) && !r.Column(user.Column).NotNull && !NamedForSome(p.Name) &&
		slices.ContainsFunc(m.Effective(r, p, Check, catalog.Insert, m.Anon().Role), (*Admission).Open)
}

func namesOwner(p *Proof) bool {
	return p.Direct() && slices.ContainsFunc(p.Columns, func(c string) bool { return namedLikeOwner(c) || namedLikeActor(c) })
}

func (m *Model) weighForgedLink(r *catalog.Relation, w Write, l Link) finding.Severity {
	// One tie to the tenant is enough to keep the row among those of the caller.
	if tiedElsewhere(r, w.Check) || m.isShown(l.Table) && !namedLikeTenantColumn(l.Column) ||
		slices.ContainsFunc(w.Check.Filters, func(t Test) bool { return t.Table != r }) {
		return 0
	}
	reads := m.Admissions(r, catalog.Select, w.Role)
	readByTenant := slices.ContainsFunc(reads, func(a *Admission) bool { return a.TieOn(l.Column) != nil })
	readByOwner := slices.ContainsFunc(reads, func(a *Admission) bool {
		return len(a.Standings) == 0 && !slices.ContainsFunc(a.Ties, func(p *Proof) bool { return !p.Direct() })
	})
	switch {
	case !readByTenant:
		return 0 // nobody on the other side sees the row
	case namedLikeTrace(r.Name.Name):
		return finding.Warning
	case w.Using != nil && w.Using.TieOn(l.Column) != nil:
		return pick(w.Using.Policy == w.Check.Policy &&
			!slices.ContainsFunc(m.Written(r, w.Check.Policy, Check, w.Role),
				func(a *Admission) bool { return a.TieOn(l.Column) != nil }), finding.Error, 0)
	case w.Using != nil:
		return finding.Warning
	case namedLikeRequest(r.Name.Name) || namedLikeInbox(r.Name.Name):
		return pick(readByOwner, 0, finding.Warning)
	case namedLikeInvitation(r.Name.Name) && namedLikeTenantTable(l.Table.Name):
		return finding.Error // they can invite themselves
	case readByOwner && !namedLikeTenantColumn(l.Column), m.isOneOfParties(r, l):
		return finding.Warning
	}
	return finding.Error
}

// isOneOfParties reports whether a link is optional and has a twin, as the two sides of a dispute or a match do.
func (m *Model) isOneOfParties(r *catalog.Relation, l Link) bool {
	return !r.Column(l.Column).NotNull && !namedLikeTenantColumn(l.Column) && l.RefColumn != "" &&
		slices.ContainsFunc(m.Links(r), func(other Link) bool { return other.Table == l.Table && other.Column != l.Column })
}

// NeedsMembership reports whether only somebody with a tie to a tenant can make the write.
func (w Write) NeedsMembership() bool {
	// A check that reads the caller's profile, to pin a column, asks for no tenant.
	shared := func(p *Proof) bool { return !p.Own && !slices.ContainsFunc(p.Columns, NamedLikePrivilege) }
	return slices.ContainsFunc(w.Check.Ties, shared) || w.Using != nil && slices.ContainsFunc(w.Using.Ties, shared)
}

// WithoutSettings returns what a policy opens, on plain Postgres, to a connection
// that has set none of the settings by which the application names the user.
func (m *Model) WithoutSettings(r *catalog.Relation, p *catalog.Policy, command catalog.Privilege, role string) []*Admission {
	if m.supabase || m.IsAnon(role) || len(m.Effective(r, p, ClauseFor(command), command, role)) == 0 {
		return nil
	}
	e, clause := m.evaluator(eval.Request{Role: role}), ClauseFor(command)
	ways := e.Clause(r, clause.Of(p))
	for _, limit := range m.restrictive(r, clause, command, role) {
		ways = logic.Both(ways, e.Clause(r, clause.Of(limit)))
	}
	signedIn := lists.Filter(m.Effective(r, p, clause, command, role), func(a *Admission) bool { return a.Open() && a.Unset == "" })
	return lists.Filter(m.readAll(p, ways), func(a *Admission) bool {
		a.Unset = "its setting"
		return a.Open() && !covers(signedIn, []*Admission{a})
	})
}
