package synth

import (
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lists"
)

// A TraitKind says what a value means for who should see a row.
type TraitKind int

// The kinds of trait.
const (
	// Other is a state with no plain bearing on that.
	Other TraitKind = iota
	// Published is a flag with which an owner shows a row to others.
	Published
	// Ended is a row that was deleted, archived, revoked or has expired.
	Ended
)

// A Trait is a value that a row has and its table's plain row does not.
type Trait struct {
	Kind TraitKind
	// Values has one column, or all that it takes to publish a row.
	Values map[string]Value
	// Condition says so in SQL.
	Condition string
}

const mostVariants = 8

func newTrait(kind TraitKind, c *column, value Value) Trait {
	values := map[string]Value{c.Name: value}
	return Trait{kind, values, Matching(values, []string{c.Name})}
}

// planVariants settles the plain row, which is live and private, and the ways in which other rows differ.
func (t *Table) planVariants(readers *Source) {
	everything := Trait{Kind: Published, Values: map[string]Value{}}
	var published []string
	for _, c := range t.columns {
		if c.link != nil || c.kind.dimensions > 0 || slices.Contains(t.primaryKey, c.Name) && len(c.choices) == 0 {
			continue
		}
		read := readers.Mentions(t.Name.Name) && readers.Mentions(c.Name) || t.PolicySource.Mentions(c.Name)
		states := c.states(readers, read)
		for _, value := range states {
			kind := c.meaning(value)
			if membership := t.Ownership.Membership != nil; membership && kind != Ended || !membership && !read && !t.varied && kind != Published {
				continue
			}
			t.variants = append(t.variants, newTrait(kind, c, value))
			if _, has := everything.Values[c.Name]; kind == Published && !has {
				everything.Values[c.Name], published = value, append(published, c.Name)
			}
		}
	}
	if len(published) > 1 {
		everything.Condition = Matching(everything.Values, published)
		t.variants = slices.Insert(t.variants, 0, everything)
	}
	rank := func(v Trait) int { return slices.Index([]TraitKind{Published, Ended, Other}, v.Kind) }
	slices.SortStableFunc(t.variants, func(a, b Trait) int { return rank(a) - rank(b) })
	if !t.varied {
		t.variants = t.variants[:min(len(t.variants), mostVariants)]
	}
}

// states sets the column's plain value, if it is a flag of any sort, and returns its other values.
func (c *column) states(readers *Source, read bool) []Value {
	var all []Value
	switch {
	case len(c.choices) > 0:
		for _, choice := range c.choices {
			all = append(all, Text(choice))
		}
	case c.kind.isTime() && expiryColumn.in(c.Name) && !endedColumn.in(c.Name):
		if c.table.PolicySource.Mentions(c.Name) || read && !spanEnd.in(c.Name) || c.table.Ownership.Membership != nil {
			all = []Value{Text(future), Text(past)}
		}
	case c.kind.isTime() && !c.notNull && (endedColumn.in(c.Name) || publicColumn.in(c.Name) && !activeColumn.in(c.Name)):
		all = []Value{Null, Text(past)}
	case c.kind.isTime() && !c.notNull && usedColumn.in(c.Name) && inviteName.in(c.table.Name.Name):
		all = []Value{Null, Text(past)}
	case c.kind.isTime() && !c.notNull && c.table.Ownership.Membership == nil && strings.Contains(c.table.PolicySource.Text, strings.ToLower(c.Name)+" is null"):
		all = []Value{Text(past), Null}
	case c.kind.isText() && read && !c.table.inUniqueKey(c.Name):
		all = c.comparedStates(readers)
	}
	if len(all) == 0 {
		return c.sharingToken()
	}
	slices.SortStableFunc(all, func(a, b Value) int { return c.plainness(b) - c.plainness(a) })
	c.plain = &all[0]
	return all[1:]
}

// comparedStates takes the values of free text from the policies and views that test it.
func (c *column) comparedStates(readers *Source) []Value {
	compared := readers.comparedWith(c.Name)
	if len(compared) == 0 || len(c.checks) > 0 {
		return nil
	}
	other := "other"
	if c.preset != nil {
		other = c.preset.Text
	}
	var all []Value
	for _, text := range lists.AppendNew([]string{other}, append(compared, "other")...) {
		if c.kind.length == 0 || len(text) <= c.kind.length {
			all = append(all, Text(text))
		}
	}
	return all
}

// sharingToken treats a nullable column such as share_token as a flag, if a policy reads it.
func (c *column) sharingToken() []Value {
	if c.notNull || !publicColumn.in(c.Name) || !c.table.PolicySource.Mentions(c.Name) || !c.kind.isText() && c.kind.base != "uuid" {
		return nil
	}
	c.plain = &Value{Null: true}
	return []Value{Text(uuidFor(c.table.Name.String() + c.Name))}
}

// plainness ranks a value as that of an ordinary row: not ended, not published, not privileged.
func (c *column) plainness(v Value) int {
	score := 0
	switch kind := c.meaning(v); {
	case kind == Ended:
		score -= 16
	case kind == Published:
		score -= 8
	case c.table.holdsStanding() && statusColumn.in(c.Name) && liveValue.MatchString(v.Text), activeColumn.in(c.Name) && v.Text == "true":
		score += 8
	}
	if c.preset != nil && c.preset.Same(v) {
		score += 4
	}
	if privilegedName.in(v.Text) {
		score -= 2
	}
	if ordinaryRole.MatchString(v.Text) || closedValue.in(v.Text) {
		score++
	}
	return score
}

func (c *column) meaning(v Value) TraitKind {
	if v.Null {
		return Other
	}
	set := v.Text != "false"
	membership := c.table.Ownership.Membership != nil
	switch {
	case c.kind.isTime() && expiryColumn.in(c.Name) && !endedColumn.in(c.Name):
		return kindIf(Ended, v.Text == past)
	case len(c.choices) > 0 && c.kind.base != "boolean", c.kind.isText() && !publicColumn.in(c.Name):
		return c.meaningOfLabel(v.Text, membership)
	case endedColumn.in(c.Name):
		return kindIf(Ended, set)
	case membership:
		return kindIf(Ended, !set && activeColumn.in(c.Name))
	case activeColumn.in(c.Name) && c.table.holdsStanding():
		return Other
	case publicColumn.in(c.Name):
		return kindIf(Published, set)
	}
	return kindIf(Published, !set && privateColumn.in(c.Name))
}

func (c *column) meaningOfLabel(label string, membership bool) TraitKind {
	switch {
	case endedValue.MatchString(label):
		return Ended
	case membership, liveValue.MatchString(label) && c.table.holdsStanding():
		return Other
	case sharingColumn.in(c.Name):
		return kindIf(Published, !closedValue.in(label))
	case strings.EqualFold(label, "active"):
		// Where the other state is a draft, active is how a row goes on show.
		return kindIf(Published, slices.ContainsFunc(c.choices, closedValue.in))
	}
	return kindIf(Published, publicValue.in(label) && !strings.EqualFold(label, "open"))
}

// holdsStanding reports whether a row is a person's or a tenant's own, whose approval lets them act and publishes nothing.
func (t *Table) holdsStanding() bool {
	return t.perUser() || t.Ownership.IsProfile || len(t.Ownership.Members) > 0 && !slices.ContainsFunc(t.Links, (*Link).IsTenant)
}

func kindIf(kind TraitKind, is bool) TraitKind {
	if is {
		return kind
	}
	return Other
}

// Endings lists the ways in which a membership row stays in its table but is over.
func (t *Table) Endings() []Trait {
	// Beside a token or an acceptance, an expiry is the invitation's.
	invitation := slices.ContainsFunc(t.columns, func(c *column) bool { return inviteColumn.in(c.Name) })
	endings := slices.DeleteFunc(slices.Clone(t.variants), func(v Trait) bool {
		for name := range v.Values {
			if invitation && expiryColumn.in(name) || !membershipEnd.MatchString(Snake(name)) {
				return true
			}
		}
		return v.Kind != Ended
	})
	// Beside a status, a column such as suspended_at may only say when it was set.
	isStamp := func(v Trait) bool {
		name := slices.Collect(maps.Keys(v.Values))[0]
		return t.column(name).kind.isTime() && !expiryColumn.in(name)
	}
	stamps := lists.Filter(endings, isStamp)
	flagged := false
	for i, v := range endings {
		if name := slices.Collect(maps.Keys(v.Values))[0]; !t.column(name).kind.isTime() {
			endings[i].Values, flagged = maps.Clone(v.Values), true
			for _, stamp := range stamps {
				maps.Copy(endings[i].Values, stamp.Values)
			}
		}
	}
	return slices.DeleteFunc(endings, func(v Trait) bool { return flagged && len(v.Values) == 1 && isStamp(v) })
}

// Waiting lists the states of a membership row that has been asked for or offered, and not yet granted.
func (t *Table) Waiting() []Trait {
	var traits []Trait
	for _, c := range t.columns {
		for _, choice := range c.choices {
			if statusColumn.in(c.Name) && waitingValue.in(choice) {
				traits = append(traits, newTrait(Other, c, Text(choice)))
			}
		}
	}
	return traits
}

// Variants lists the ways in which a table's rows differ from its plain one: by
// a trait of their own, or by belonging to a parent that has one.
func (t *Table) Variants(side Side) []Spec {
	var specs []Spec
	if t.Ownership.Membership != nil || t.privileged {
		return nil
	}
	var open *Row
	for _, l := range t.Scopes() {
		if l.Parent == nil {
			continue
		}
		for _, parent := range l.Parent.RowsOf(side) {
			consulted := t.PolicySource.Mentions(l.Parent.Name.Name) && len(l.Parent.Ownership.Members) == 0
			if (parent.Has(Published) || len(parent.Traits) > 0 && consulted) && len(specs) < mostVariants/2 ||
				t.varied && len(parent.Traits) == 1 && len(specs) < mostVariants {
				specs = append(specs, Spec{Side: side, Parent: parent})
				if open == nil && parent.Has(Published) {
					open = parent
				}
			}
		}
	}
	for i, trait := range t.variants {
		specs = append(specs, Spec{Side: side, Traits: []Trait{trait}})
		if i == 0 && open != nil && trait.Kind == Published {
			specs = append(specs, Spec{Side: side, Traits: []Trait{trait}, Parent: open})
		}
	}
	return specs
}
