package access

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// An Escalation is a write that gives the writer something that a policy trusts.
type Escalation struct {
	Kind   EscalationKind
	Write  Write
	Column string
	// Value is one that grants the access, or "" if the column refers to a row.
	Value string
	// Target is the table that the column refers to, if it does.
	Target catalog.Name
	// Unlocks and By are the table and the policy that trust the column. Both are
	// nil when only its name shows that it matters.
	Unlocks *catalog.Relation
	By      *catalog.Policy
	// ByCode says that a guard in the application trusts it instead.
	ByCode bool
	// Doubt says why it may be meant, or "" if it plainly is not.
	Doubt string
}

// An EscalationKind says what a writer gains.
type EscalationKind uint8

// The kinds of escalation.
const (
	// TakesValue is a role, a plan or a state that they give themselves.
	TakesValue EscalationKind = iota
	// TakesLink is a tie to a tenant or a row of their choice.
	TakesLink
	// TakesRow is a place in a list, such as that of the staff.
	TakesRow
	// TakesOwnership is the place of the owner of a tenant that they are a member of.
	TakesOwnership
)

// Escalations lists what a policy's writes let signed-in users give themselves,
// with one entry for each column and those that are in no doubt first.
// TrustedByCode names the table's columns that the application's guards test.
func (m *Model) Escalations(r *catalog.Relation, p *catalog.Policy, trustedByCode []string) []Escalation {
	var found []Escalation
	if !slices.ContainsFunc(r.Columns, func(c *catalog.Column) bool { return NamedLikePrivilege(c.Name) }) &&
		len(m.reliancesOn(r.Name))+len(trustedByCode)+len(m.Ownership(r.Name).Members) == 0 &&
		!slices.ContainsFunc(m.tokenHooks(), func(h tokenHook) bool { return slices.Contains(h.tables, r) }) {
		return nil
	}
	add := func(e *Escalation) {
		if e == nil {
			return
		}
		if e.Doubt == "" && e.Kind == TakesValue && m.Ownership(r.Name).IsProfile && m.isOwnChoice(r, e.Column, e.Value) {
			e.Doubt = "users may be meant to choose it, as they do on signing up"
		}
		if c := r.Column(e.Column); e.Doubt == "" && c != nil && c.Assumed && !r.ColumnsPartial {
			e.Doubt = "no migration adds the column, so it may not exist"
		}
		if i := slices.IndexFunc(found, func(have Escalation) bool { return have.Column == e.Column }); i < 0 {
			found = append(found, *e)
		} else if e.rank() < found[i].rank() {
			found[i] = *e
		}
	}
	for _, role := range m.userRoles {
		for _, w := range m.Writes(r, p, role) {
			if !m.canStart(r, w) {
				continue
			}
			for _, rel := range m.reliancesOn(r.Name) {
				if !slices.ContainsFunc(found, func(e Escalation) bool { return e.Column == rel.column && e.rank() == 0 }) {
					add(m.escalation(r, w, rel))
				}
			}
			add(m.takeover(r, w))
			for _, c := range r.Columns {
				add(m.throughToken(r, w, c.Name))
				add(m.suspectedEscalation(r, w, c.Name, slices.Contains(trustedByCode, c.Name)))
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Escalation) int { return a.rank() - b.rank() })
	return found
}

func (e Escalation) rank() int {
	return pick(e.Doubt == "", 0, 3) + pick(e.By == nil, 2, pick(e.By != nil && e.By.Commands&catalog.Select != 0, 0, 1))
}

func (m *Model) escalation(r *catalog.Relation, w Write, rel *reliance) *Escalation {
	check := m.inOwnName(r, w, rel)
	if check == nil {
		return nil
	}
	e := &Escalation{Write: w, Column: rel.column, Unlocks: rel.unlocks, By: rel.admission.Policy, Target: linkOf(r, rel.column).Table}
	var values []string
	if rel.test != nil {
		if values = m.gainedValues(r, w, rel); values != nil && len(values) == 0 {
			return nil
		}
	}
	written := check
	if rel.column != rel.user {
		if written = m.choose(r, w.with(check), rel.column, values); written == nil {
			return nil
		}
	}
	var gains bool
	switch {
	case rel.column == rel.user:
		e.Kind, gains = TakesRow, m.judgeRow(r, w, e)
	case rel.test == nil && len(rel.proof.Columns) > 0 && !NamedLikePrivilege(rel.column):
		e.Kind, gains = TakesLink, m.judgeLink(r, w, rel, written, e)
	default:
		if class := written.way.ClassOf(eval.Subject(r), rel.column); values != nil && class != nil {
			e.Value = firstOr(slices.Concat(lists.Filter(class.Values, grantsAuthority), class.Values), "")
		}
		gains = m.judgeValue(r, w, rel, e)
	}
	for _, a := range []*Admission{written, w.Using, rel.admission} {
		if a != nil && a.Unknown != "" {
			gains = gains && e.Doubt == "" // two doubts are too many to be worth reading
			e.Doubt = a.Unknown + " could not be worked out"
		}
	}
	return pick(gains, e, nil)
}

// inOwnName narrows a write's check to a row that is the caller's, or returns nil.
func (m *Model) inOwnName(r *catalog.Relation, w Write, rel *reliance) *Admission {
	if rel.user == "" {
		return w.Check
	}
	if w.Using != nil && slices.ContainsFunc(w.Using.Ties,
		func(p *Proof) bool { return p.Direct() && !slices.Contains(p.Columns, rel.user) }) && rel.test == nil {
		return nil // the row is another's, as a request is to the one who answers it
	}
	if w.Check.TieOn(rel.user) != nil {
		return pick(w.Check.TieOn(rel.user).Direct(), w.Check, nil)
	}
	column := m.evaluator(m.request(w.Role)).Column(eval.Subject(r), rel.user)
	way := w.Check.way.With(logic.Fact{Op: logic.Equal, A: column, B: logic.New(logic.Term{Kind: logic.User, Text: "id", NotNull: true})})
	if way == nil {
		return nil
	}
	own := m.read(way)
	own.Policy = w.Check.Policy
	return own
}

// gainedValues lists the values that pass a test and that the writer need not
// have already. It is nil when they cannot be listed.
func (m *Model) gainedValues(r *catalog.Relation, w Write, rel *reliance) []string {
	if rel.test.Values == nil {
		return nil
	}
	var required []Test
	for _, a := range []*Admission{w.Using, w.Check} {
		if a == nil {
			continue
		}
		for _, tie := range a.Ties {
			required = append(required, lists.Filter(tie.Tests,
				func(t Test) bool { return t.Table == r && t.Column == rel.column && t.Values != nil })...)
		}
	}
	for _, t := range required {
		if !slices.ContainsFunc(t.Values, func(held string) bool { return !rel.test.Allows(held) }) {
			return []string{}
		}
	}
	return rel.test.Values
}

func (m *Model) judgeRow(r *catalog.Relation, w Write, e *Escalation) bool {
	if w.Command != catalog.Insert || !m.isOrdinary(w) || m.Ownership(r.Name).Membership != nil ||
		slices.ContainsFunc(w.Check.Ties, func(p *Proof) bool { return !p.Direct() }) {
		return false
	}
	switch {
	case len(w.Check.Filters) > 0:
		e.Doubt = "the policy also asks that " + Conditions(w.Check.Filters)
	case !namedLikeStaffTable(r.Name.Name) && !namedLikeAccountData(r.Name.Name):
		e.Doubt = "signing up for it may be open on purpose"
	}
	return true
}

func (m *Model) judgeLink(r *catalog.Relation, w Write, rel *reliance, written *Admission, e *Escalation) bool {
	o := m.Ownership(r.Name)
	member := o.Membership != nil && o.Membership.Tenant.Column == rel.column
	if member {
		e.Target = o.Membership.Tenant.Table
	}
	if !member && o.IsProfile && rel.user != "" && !o.user(rel.column) && !isKey(r, rel.column) && !tiedElsewhere(r, written) {
		// Rows are matched with what the caller says of themselves: their address, or their team.
		if !namedLikePersonal(rel.column) && (!strings.HasSuffix(snake(rel.column), "_id") || m.isShown(e.Target)) {
			e.Doubt = "users may be meant to choose it"
		}
		return rel.admission.Policy.Commands != catalog.Insert &&
			!slices.ContainsFunc(written.Filters, func(t Test) bool { return t.Table != r })
	}
	// The row must pass the rest of the trusting policy too: an invitation must be accepted.
	for _, t := range rel.proof.Tests {
		if t.row == rel.row && t.Values != nil && w.Command == catalog.Insert && !m.passesByDefault(t) &&
			m.choose(r, w.with(written), t.Column, t.Values) == nil {
			return false
		}
	}
	// A tie to the tenant by another column holds this one to rows that the caller administers.
	guarded := tiedElsewhere(r, written)
	conditional := slices.ContainsFunc(written.Filters, func(t Test) bool { return t.Table != r })
	// Being let to add rows gains little, unless they are memberships.
	reads := rel.admission.Policy.Commands != catalog.Insert || m.Ownership(rel.unlocks.Name).Membership != nil
	private := m.catalog.Relation(e.Target) == nil || !m.isShown(e.Target)
	switch {
	case conditional, o.user(rel.column), isKey(r, rel.column) && !member, !reads && !member, !private && !member,
		guarded && (member || !m.isOrdinary(w)):
		return false
	case !member && m.catalog.Relation(e.Target) == nil && !namedLikeTenantColumn(rel.column):
		return false
	case guarded:
		e.Doubt = "they need to know its id"
	case !private && !namedLikeTenantColumn(rel.column) && !namedLikeTenantTable(e.Target.Name):
		e.Doubt = "anybody can see " + e.Target.String() + ", so joining may be open on purpose"
	case !member && namedLikeRequest(r.Name.Name),
		w.Command == catalog.Update && !namedLikeMembership(r.Name.Name) && !o.IsProfile && !namedLikeTenantColumn(rel.column) &&
			!namedLikeTenantTable(e.Target.Name):
		e.Doubt = "they need to know its id"
	}
	return true
}

func (m *Model) judgeValue(r *catalog.Relation, w Write, rel *reliance, e *Escalation) bool {
	privilege := NamedLikePrivilege(rel.column) ||
		m.Ownership(r.Name).Membership != nil && m.Ownership(r.Name).Membership.RoleColumn == rel.column
	scoped := len(rel.proof.Columns) > 0
	paid := namedLikeEntitlement(rel.column) || namedLikeAccountData(r.Name.Name)
	switch {
	case rel.test != nil && rel.test.WantsNull(), rel.proof.Own && !paid, rel.user == "" && !paid && !privilege:
		return false // the state of one's own things
	case m.answersOwnRequest(r, w, rel, e.Value):
		if rel.admission.Policy.Commands == catalog.Insert {
			e.Doubt = "it only lets them add rows"
		}
	case m.outranksSelf(r, w, rel, e.Value):
		e.Doubt = "it takes a role that may be meant to hand out every other"
	case scoped && !paid && m.addsSuperior(r, w, rel, e.Value):
		e.Doubt = "they need a second account for it"
	case scoped && !paid && w.Command == catalog.Insert && !m.joinsUnasked(r, w):
		return false
	case scoped && !paid && m.ownsTenant(r, w.Using):
		return false // its owner gains nothing from a share
	case !m.isOrdinary(w) && !paid:
		// A tenant's admin hands out the tenant's roles, but not those that reach beyond it.
		return !scoped && (m.Ownership(r.Name).Membership == nil || m.IsStaffRole(e.Value) ||
			m.Ownership(r.Name).IsProfile && namedLikeStaff(rel.column))
	case !scoped && m.Ownership(r.Name).Membership != nil && !m.Ownership(r.Name).IsProfile && !m.IsStaffRole(e.Value) &&
		w.Command == catalog.Insert:
		return false // the fault is in the policy that ignores the tenant
	case !privilege && !paid && scoped && m.Ownership(r.Name).Membership == nil:
		return false
	case !privilege && !paid && (scoped || len(rel.admission.Ties) > 0 || !grantsAuthority(e.Value)):
		e.Doubt = "users may be meant to set it"
	case !paid && !scoped && len(rel.admission.Ties) > 0 && !grantsAuthority(e.Value) && e.Value != "true":
		e.Doubt = "users may be meant to choose it"
	}
	return true
}

// ownsTenant reports whether an admission to a membership table is for the owner of the row's tenant alone.
func (m *Model) ownsTenant(r *catalog.Relation, a *Admission) bool {
	member := m.Ownership(r.Name).Membership
	return a != nil && member != nil && slices.ContainsFunc(a.Ties, func(p *Proof) bool {
		return p.Own && !p.Direct() && !p.reads(r.Name) && slices.Contains(p.Columns, member.Tenant.Column)
	})
}

// joinsUnasked reports whether an insert adds the caller to a tenant that they do not own or run.
func (m *Model) joinsUnasked(r *catalog.Relation, w Write) bool {
	return !slices.ContainsFunc(w.Check.Ties, func(p *Proof) bool {
		return !p.Direct() &&
			(p.Own || p.reads(r.Name) || len(p.Tests) > 0)
	}) &&
		!slices.ContainsFunc(w.Check.Filters, func(t Test) bool { return t.Column == "" })
}

// takeover finds that any member of a tenant can name themselves its owner.
func (m *Model) takeover(r *catalog.Relation, w Write) *Escalation {
	o := m.Ownership(r.Name)
	if len(o.Members) == 0 || w.Using == nil || !w.NeedsMembership() || !m.isOrdinary(w) || w.Using.Unknown != "" {
		return nil
	}
	for _, u := range o.UserColumns {
		if u.Grants && strings.HasPrefix(snake(u.Column), "owner") && w.Using.TieOn(u.Column) == nil {
			if a := m.chooses(r, w, u.Column); a != nil && a.Unknown == "" {
				return &Escalation{Kind: TakesOwnership, Write: w, Column: u.Column}
			}
		}
	}
	return nil
}

// IsStaffRole reports whether a role's value stands for the people who run the whole service.
func (m *Model) IsStaffRole(value string) bool {
	return slices.Contains(m.config.Access.StaffRoles, value) || namedLikeStaff(value)
}

// suspectedEscalation judges a column that no policy relies on, by its name or by the code's use of it.
func (m *Model) suspectedEscalation(r *catalog.Relation, w Write, column string, byCode bool) *Escalation {
	if !byCode && (!NamedLikePrivilege(column) || slices.ContainsFunc(m.reliancesOn(r.Name), func(rel *reliance) bool {
		return rel.column == column
	})) {
		return nil
	}
	o, name := m.Ownership(r.Name), r.Name.Name
	authority := (namedLikeAuthority(column) || byCode && !o.user(column)) &&
		(o.IsProfile || o.Membership != nil && w.Command == catalog.Update || namedLikeStaffTable(name) && o.Owned()) && m.isOrdinary(w)
	entitlement := namedLikeEntitlement(column) &&
		(o.IsProfile || namedLikeAccountData(name) && o.Owned() ||
			len(o.Members) > 0 && namedLikeTenantTable(name) && w.Command == catalog.Update)
	if !authority && !entitlement || slices.ContainsFunc(w.Check.Ties, func(p *Proof) bool { return authority && p.Own && !p.Direct() }) {
		return nil
	}
	if a := m.chooses(r, w, column); a == nil || a.Unknown != "" ||
		len(lists.Filter(w.Check.Filters, func(t Test) bool { return t.Column == column })) > 0 {
		return nil
	}
	if byCode {
		return &Escalation{Write: w, Column: column, ByCode: true,
			Doubt: pick(NamedLikePrivilege(column), "", "users may be meant to set it")}
	}
	return &Escalation{Write: w, Column: column, Doubt: "no policy relies on it, but code may"}
}
