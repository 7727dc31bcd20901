package routine

import (
	"cmp"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
)

// maxRoutes bounds the routes that are kept through one condition. Those that
// ask the least stay, so the bound can hide a leak but never invent one.
const maxRoutes = 24

// A node is the caller, something that they send, or a row that must exist.
type node struct {
	row *logic.Row
	// sent is an argument's name, or a path in user_metadata.
	sent string
}

var caller node

func nodeOf(t *logic.Term) (node, bool) {
	switch {
	case t.Kind == logic.User, t.Kind == logic.Claim:
		return caller, true
	case t.Kind == logic.Metadata, t.Kind == logic.Column && t.Row.ID == logic.SubjectID:
		return node{sent: t.Text}, true
	case t.Kind == logic.Column:
		return node{row: t.Row}, true
	}
	return node{}, false
}

func nodesOf(terms ...*logic.Term) []node {
	var nodes []node
	for _, term := range terms {
		term.Walk(func(t *logic.Term) {
			if n, ok := nodeOf(t); ok {
				nodes = added(nodes, n)
			}
		})
	}
	return nodes
}

// A route is one way to meet a condition without any privilege.
type route struct {
	// links pair the nodes that the condition makes equal.
	links [][2]node
	// facts are what it says of single values, by which routes contradict each other.
	facts *logic.Way
	// rows exist, and missing ones were looked for and not found.
	rows, missing []*logic.Row
	// filtered are the rows that it holds to a condition on their data, and published
	// those that it holds to one which offers them to everybody.
	filtered, published []*logic.Row
	// lapsed are the columns that it holds to be an expiry in the past.
	lapsed []*logic.Term
	// void is what is sent and names no row, so that it reaches none.
	void []node
	// self lists the arguments that must be the caller's id.
	self []string
	// bearer says that it asks for a value which may be hard to guess, though it is no secret.
	bearer bool
	// checked says that it asks for some tie or membership of the caller.
	checked bool
	// ranked says that a tie asks for more than being a member, such as a role.
	ranked bool
	// enrolled says that it asks for a record of the caller, which not everybody may have.
	enrolled bool
	// lacks is the table of profiles in which the caller must have no row, or nil.
	lacks *catalog.Relation
	// metadata says that it rests on user_metadata.
	metadata bool
	unknown  string
}

// joined returns the nodes that links lead to from some.
func (r *route) joined(from ...node) []node {
	all := slices.Clone(from)
	for i := 0; i < len(all); i++ {
		for _, link := range r.links {
			if side := slices.Index(link[:], all[i]); side >= 0 {
				all = added(all, link[1-side])
			}
		}
	}
	return all
}

// ties reports whether nodes are the caller's business, or name nothing.
func (r *route) ties(nodes ...node) bool {
	return slices.ContainsFunc(r.joined(nodes...), func(n node) bool { return n == caller || slices.Contains(r.void, n) })
}

// chosenBy lists what is sent and picks the nodes.
func (r *route) chosenBy(nodes ...node) []string {
	var names []string
	for _, n := range r.joined(nodes...) {
		if n.sent != "" {
			names = append(names, n.sent)
		}
	}
	return names
}

func overlap[T comparable](a, b []T) bool {
	return slices.ContainsFunc(a, func(item T) bool { return slices.Contains(b, item) })
}

func subset[T comparable](a, b []T) bool {
	return !slices.ContainsFunc(a, func(item T) bool { return !slices.Contains(b, item) })
}

// and returns nil if the routes contradict each other.
func (r *route) and(other *route) *route {
	facts := r.facts.And(other.facts)
	if facts == nil || overlap(r.rows, other.missing) || overlap(r.missing, other.rows) {
		return nil
	}
	return &route{
		links: added(r.links, other.links...), facts: facts, rows: added(r.rows, other.rows...), missing: added(r.missing, other.missing...),
		filtered: added(r.filtered, other.filtered...), published: added(r.published, other.published...), void: added(r.void, other.void...),
		self: added(r.self, other.self...), bearer: r.bearer || other.bearer, checked: r.checked || other.checked, enrolled: r.enrolled || other.enrolled,
		ranked: r.ranked || other.ranked, metadata: r.metadata || other.metadata, unknown: cmp.Or(r.unknown, other.unknown),
		lacks: cmp.Or(r.lacks, other.lacks), lapsed: added(r.lapsed, other.lapsed...),
	}
}

// asksNoMore reports whether a route is open to whoever takes another, with no less in reach.
func (r *route) asksNoMore(other *route) bool {
	return subset(r.links, other.links) && subset(r.rows, other.rows) && subset(r.missing, other.missing) && subset(r.void, other.void) &&
		subset(r.published, other.published) && (!r.checked || other.checked) && (r.unknown == "" || other.unknown != "") &&
		(!r.ranked || other.ranked) && subset(r.lapsed, other.lapsed) && (len(r.facts.Facts) == 0 || other.facts.Implies(r.facts))
}

func (r *route) weight() int {
	weight := len(r.links) + len(r.facts.Facts) + len(r.missing) + len(r.lapsed) + 4*len(r.void)
	if r.checked || r.unknown != "" {
		weight += 100
	}
	return weight
}

func pruned(routes []*route) []*route {
	slices.SortStableFunc(routes, func(a, b *route) int { return a.weight() - b.weight() })
	var kept []*route
	for _, r := range routes {
		if len(kept) < maxRoutes && !slices.ContainsFunc(kept, func(have *route) bool { return have.asksNoMore(r) }) {
			kept = append(kept, r)
		}
	}
	return kept
}

func product(first, second []*route) []*route {
	var both []*route
	for _, a := range first {
		for _, b := range second {
			if r := a.and(b); r != nil {
				both = append(both, r)
			}
		}
	}
	return pruned(both)
}
