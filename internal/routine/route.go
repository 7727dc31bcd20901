package routine

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/builtin"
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
	// void is what is sent and names no row, so that it reaches none.
	void []node
	// self lists the arguments that must be the caller's id.
	self []string
	// bearer says that it asks for a value which may be hard to guess, though it is no secret.
	bearer bool
	// checked says that it asks for some tie or membership of the caller.
	checked bool
	// enrolled says that it asks for a record of the caller, which not everybody may have.
	enrolled bool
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
		metadata: r.metadata || other.metadata, unknown: cmp.Or(r.unknown, other.unknown),
	}
}

// asksNoMore reports whether a route is open to whoever takes another, with no less in reach.
func (r *route) asksNoMore(other *route) bool {
	return subset(r.links, other.links) && subset(r.rows, other.rows) && subset(r.missing, other.missing) && subset(r.void, other.void) &&
		subset(r.published, other.published) && (!r.checked || other.checked) && (r.unknown == "" || other.unknown != "") &&
		(len(r.facts.Facts) == 0 || other.facts.Implies(r.facts))
}

func (r *route) weight() int {
	weight := len(r.links) + len(r.facts.Facts) + len(r.missing) + 4*len(r.void)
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

// A run is the trace of one function for one role.
type run struct {
	*eval.Trace
	access    *access.Model
	evaluator *eval.Evaluator
	role      string
	paths     map[*eval.Path][]*route
	formulas  map[*logic.Formula][]*route
}

func (a *Analysis) newRun(role string, trace func(*run) *eval.Trace) *run {
	u := &run{
		access: a.access, evaluator: a.access.Evaluator(role), role: role,
		paths: map[*eval.Path][]*route{}, formulas: map[*logic.Formula][]*route{},
	}
	u.Trace = trace(u)
	return u
}

// IsOpen reports whether a caller with no privilege can take a path.
func (u *run) IsOpen(p *eval.Path) bool { return len(u.routes(p)) > 0 }

// IsCaller reports whether an argument can only be the caller's id, or NULL, on a path.
func (u *run) IsCaller(p *eval.Path, argument *logic.Term) bool {
	routes := u.routes(p)
	isSelf := func(r *route) bool { return slices.Contains(r.self, argument.Text) }
	return slices.ContainsFunc(routes, isSelf) && !slices.ContainsFunc(routes, func(r *route) bool {
		class := r.facts.ClassOfTerm(argument)
		return !isSelf(r) && (class == nil || !class.Null)
	})
}

// routes returns none if every way along a path takes a privilege, or there is no way.
func (u *run) routes(p *eval.Path) []*route {
	routes, done := u.paths[p]
	if done || p == nil {
		return routes
	}
	routes = []*route{{facts: &logic.Way{}}}
	if len(p.Any) > 0 {
		routes = nil
		for _, each := range p.Any {
			routes = append(routes, u.routes(each)...)
		}
		routes = pruned(routes)
	}
	for _, each := range p.All {
		if len(routes) > 0 {
			routes = product(routes, u.routes(each))
		}
	}
	if p.Holds != nil && len(routes) > 0 {
		routes = product(routes, u.through(p.Holds, p.Holds.Mentions(isAboutCaller)))
	}
	u.paths[p] = routes
	return routes
}

func isAboutCaller(t *logic.Term) bool {
	return t.Kind == logic.User || t.Kind == logic.Claim || t.Kind == logic.Header
}

// namesCaller matches "argument = auth.uid()", which changes what the rest of a condition says.
func namesCaller(f *logic.Formula) bool {
	return len(f.Conjuncts()) == 1 && len(f.Alternatives()) == 0 && f.Mentions(func(t *logic.Term) bool { return t.Kind == logic.User }) &&
		!f.Mentions(func(t *logic.Term) bool { return t.Kind == logic.Column && t.Row.ID != logic.SubjectID })
}

// through returns the routes through a part of a condition, given whether the whole is about the caller.
func (u *run) through(f *logic.Formula, aboutCaller bool) []*route {
	routes, done := u.formulas[f]
	if done {
		return routes
	}
	// Expanding is what costs, so it is done on the smallest pieces that can be read alone.
	switch groups := logic.Independent(f.Conjuncts()); {
	case len(f.Alternatives()) > 0:
		for _, alternative := range f.Alternatives() {
			routes = append(routes, u.through(alternative, aboutCaller)...)
		}
	case len(groups) > 1 && !slices.ContainsFunc(groups, namesCaller):
		routes = []*route{{facts: &logic.Way{}}}
		for _, group := range groups {
			if len(routes) > 0 {
				routes = product(routes, u.through(group, aboutCaller))
			}
		}
	default:
		for _, way := range u.evaluator.Expand(withoutOptions(f)) {
			if r := u.read(way, aboutCaller); r != nil {
				routes = append(routes, r)
			}
		}
	}
	u.formulas[f] = pruned(routes)
	return u.formulas[f]
}

// withoutOptions leaves out all but the first few choices that do not concern the
// caller. A search with ten optional filters would have a thousand ways.
func withoutOptions(f *logic.Formula) *logic.Formula {
	const maxOptions = 4
	var kept []*logic.Formula
	options := 0
	for _, part := range f.Conjuncts() {
		if len(part.Alternatives()) > 0 && !part.Mentions(isAboutCaller) {
			if options++; options > maxOptions {
				continue
			}
		}
		kept = append(kept, part)
	}
	if options <= maxOptions {
		return f
	}
	return logic.And(kept...)
}

// read returns nil for a way that takes a privilege or a secret.
func (u *run) read(way *logic.Way, aboutCaller bool) *route {
	asked := u.access.Read(way)
	if slices.ContainsFunc(asked.Standings, u.isPrivilege) || slices.ContainsFunc(asked.Ties, func(p *access.Proof) bool { return p.Secret }) ||
		slices.ContainsFunc(way.Classes, u.provesSecret) {
		return nil
	}
	r := &route{rows: way.Rows, checked: len(asked.Standings)+len(asked.Ties) > 0}
	r.metadata = asked.Metadata != "" && way.Mentions(func(t *logic.Term) bool { return t.Kind == logic.Metadata })
	r.enrolled = slices.ContainsFunc(asked.Standings, func(p *access.Proof) bool { return u.access.Ownership(p.Holder().Name).Membership == nil })
	if asked.Unknown != "" && (aboutCaller || !isAboutData(asked.Unknown)) {
		r.unknown = asked.Unknown
	}
	var facts []logic.Fact
	for _, class := range way.Classes {
		r.link(class, aboutCaller)
		facts = append(facts, factsOf(class)...)
	}
	if r.facts = logic.NewWay(nil, facts, nil); r.facts == nil {
		return nil
	}
	for _, absent := range way.Absent {
		r.rulesOut(absent)
	}
	for _, test := range asked.Filters {
		publishes := access.Publishes(&access.Admission{Filters: []access.Test{test}}) >= access.Ownerless
		for _, row := range way.Rows {
			if row.Table == test.Table {
				r.filtered = added(r.filtered, row)
			}
			if publishes { // what is published is so with the rows that are joined to it
				r.published = added(r.published, row)
			}
		}
	}
	return r
}

// isPrivilege tells a role from having a row of one's own, or being in some
// tenant, which anybody may be able to arrange.
func (u *run) isPrivilege(p *access.Proof) bool {
	holder := p.Holder()
	switch {
	case holder == nil || p.Claim != "":
		return true
	case u.access.Ownership(holder.Name).Membership == nil:
		return len(p.Tests) > 0 || access.NamedLikeStaff(holder.Name.Name)
	}
	return slices.ContainsFunc(p.Tests, func(t access.Test) bool {
		isLifecycle := access.Publishes(&access.Admission{Filters: []access.Test{t}}) == access.Current
		return t.Table != holder || !isLifecycle && t.Column != "id" && !strings.HasSuffix(t.Column, "_id") && !strings.HasSuffix(t.Column, "_at")
	})
}

// isAboutData reports whether a step that is unknown cannot be a check on the caller.
func isAboutData(unknown string) bool {
	name, isCall := strings.CutPrefix(unknown, "the function ")
	_, isBuiltin := builtin.Function(name)
	return isCall && isBuiltin && !strings.HasPrefix(name, "has_") && !strings.HasPrefix(name, "pg_") ||
		slices.ContainsFunc([]string{"a count", "a record", "an array made", "an object with", "a condition with too many"}, func(start string) bool {
			return strings.HasPrefix(unknown, start)
		})
}

// provesSecret reports whether a class matches what is sent against something that cannot be guessed.
func (u *run) provesSecret(class *logic.Class) bool {
	sent, secret, stored := false, false, 0
	for _, term := range class.Terms {
		term.Walk(func(t *logic.Term) {
			if n, ok := nodeOf(t); ok && n.sent != "" {
				name := t.Text[strings.LastIndex(t.Text, ".")+1:]
				sent, secret = true, secret || access.NamedLikeSecret(name) || namedLikeCode(name)
			} else if ok && n.row != nil {
				stored++
				secret = secret || u.access.IsSecret(n.row.Table, t.Text) && n.row.Table.Name.Schema != "vault" || namedLikeCode(t.Text) ||
					t.Text == "decrypted_secret" || t.Text == "key" && strings.Contains(n.row.Table.Name.Name, "key")
			}
		})
	}
	isMatched := len(class.Terms) > 1 || class.Fixed() && (class.Terms[0].Kind != logic.Apply || len(class.Values[0]) > len("false"))
	// A lone stored secret may be matched with the hash of a default.
	return (sent || stored == 1) && secret && class.NotNull && isMatched
}

// namedLikeCode matches the secrets that are handed to people.
func namedLikeCode(name string) bool {
	words := strings.Split(strings.ToLower(name), "_")
	return (slices.Contains([]string{"code", "pin", "hash", "nonce", "apikey"}, words[len(words)-1]) || overlap(words, []string{"magic", "share"})) &&
		!overlap(words, []string{"country", "currency", "postal", "zip", "language", "status", "error", "type", "course", "product", "plan", "item", "content"})
}

var bearerName = regexp.MustCompile(`^(endpoint|serial|fingerprint|tracking_\w+|(guest|visitor|anon|anonymous|device|session|public)_(id|key|uuid))$`)

var orderings = []string{"<", ">", "<=", ">="}

func (r *route) link(class *logic.Class, aboutCaller bool) {
	first := class.Terms[0]
	nodes := nodesOf(class.Terms...)
	for _, t := range class.Terms {
		if n, _ := nodeOf(t); n.sent != "" && slices.ContainsFunc(class.Terms, func(t *logic.Term) bool { return t.Kind == logic.User && t.Text == "id" }) {
			r.self = added(r.self, n.sent)
		} else if n.row != nil && len(nodes) > 1 && bearerName.MatchString(t.Text) && !access.IsForeignKey(n.row.Table, t.Text) {
			r.bearer = r.bearer || slices.ContainsFunc(nodes, func(other node) bool { return other.sent != "" })
		}
	}
	switch {
	case class.Null && aboutCaller && first.Kind == logic.Column && first.Row.ID != logic.SubjectID && isOwnerColumn(first):
		// A row with no owner slips past "owner <> auth.uid()", and is nobody's to lose.
		nodes = append(nodes, caller)
	case class.Fixed() && first.Kind == logic.Column && first.Row.ID != logic.SubjectID && strings.HasPrefix(class.Values[0], "00000000-"):
		nodes = append(nodes, caller) // the stand-in for no user
	case !class.NotNull, len(class.Terms) == 1 && (first.Kind != logic.Apply || slices.Contains(orderings, first.Text) || !class.Fixed() || !class.Allows("true")):
		return
	}
	for _, n := range nodes[min(1, len(nodes)):] {
		r.links = added(r.links, [2]node{nodes[0], n})
	}
}

func isOwnerColumn(t *logic.Term) bool {
	return access.IsForeignKey(t.Row.Table, t.Text) || strings.HasSuffix(t.Text, "_id") || strings.HasSuffix(t.Text, "_by")
}

// factsOf says what a class says of the arguments in it, and of the columns with few values.
func factsOf(class *logic.Class) []logic.Fact {
	var facts []logic.Fact
	for _, t := range class.Terms {
		if n, _ := nodeOf(t); n.sent == "" && (n.row == nil || t.Domain == nil && n.row.Table.Name.Schema != "vault") {
			continue
		}
		switch {
		case class.NotNull && class.Values != nil:
			facts = append(facts, logic.Fact{Op: logic.OneOf, A: t, Values: class.Values})
		case class.Null, class.NotNull:
			facts = append(facts, logic.Fact{Op: logic.IsNull, Not: class.NotNull, A: t})
		}
		if len(class.Except) > 0 {
			facts = append(facts, logic.Fact{Op: logic.OneOf, Not: true, A: t, Values: class.Except})
		}
	}
	return facts
}

// rulesOut notes a lookup that found nothing.
func (r *route) rulesOut(absent *logic.Way) {
	if len(absent.Rows) == 1 {
		r.missing = added(r.missing, absent.Rows[0])
	}
	if absent.Mentions(isAboutCaller) {
		return
	}
	for _, class := range absent.Classes {
		if len(class.Terms) > 1 && class.Any(func(t *logic.Term) bool {
			return t.Kind == logic.Column && t.Row.ID != logic.SubjectID && access.IsKey(t.Row.Table, t.Text)
		}) {
			r.void = added(r.void, slices.DeleteFunc(nodesOf(class.Terms...), func(n node) bool { return n.sent == "" })...)
		}
	}
}
