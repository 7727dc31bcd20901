package access

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

// A reader turns a way into an admission. It sees the way as a graph: the rows
// that must exist are joined by classes of equal terms, and each connected group
// is a tie if it touches both the caller and the judged row, a standing if it
// touches only the caller, and otherwise a condition on the data.
type reader struct {
	*Model
	*Admission
	joins  []*join
	groups []*group
}

// A join is a class that relates the things in it.
type join struct {
	class *logic.Class
	// judged and bound are its cells in the judged row and in others.
	judged, bound []cell
	// user says that it holds the caller's id, or the key of their profile.
	user             bool
	claim            string
	header, metadata string
}

// A group is a proof in the making.
type group struct {
	Proof
	joins []*join
}

func (m *Model) read(w *logic.Way) *Admission {
	r := &reader{Model: m, Admission: &Admission{way: w}}
	for _, class := range w.Classes {
		if j := joinOf(class); j != nil {
			r.joins = append(r.joins, j)
		}
	}
	if slices.ContainsFunc(w.Classes, m.matchesStandIn) {
		r.Standings = append(r.Standings, &Proof{Tests: []Test{{Text: "a row names nobody", Inherited: true}}})
	}
	r.spreadIdentity()
	r.connect()
	for _, f := range w.Facts {
		r.readFact(f)
	}
	for _, g := range r.groups {
		r.place(g)
	}
	for _, j := range r.joins {
		r.readChosen(j)
	}
	for _, absent := range w.Absent {
		r.readAbsent(absent)
	}
	return r.Admission
}

// nilUUID and the empty string are what COALESCE makes of a caller who has no id, address or token.
const nilUUID = "00000000-0000-0000-0000-000000000000"

// matchesStandIn reports whether a class asks for a row that identifies somebody by such a value.
// A judged row may well have the nil UUID, as those do that belong to nobody.
func (m *Model) matchesStandIn(class *logic.Class) bool {
	if !class.Fixed() || class.Values[0] != "" && class.Values[0] != nilUUID {
		return false
	}
	return class.Any(func(t *logic.Term) bool {
		return slices.ContainsFunc(cellsOf(t), func(c cell) bool {
			if c.row.ID < logic.FirstBoundID && (class.Values[0] != "" || m.catalog.Relation(c.row.Table.Name) != c.row.Table) {
				return false
			}
			return namedLikeUserColumn(c.column) || namedLikeSecret(c.column) && c.row.ID < logic.FirstBoundID || namedLikePersonal(c.column) ||
				class.Values[0] == "" && (namedLikeTenantColumn(c.column) || foreignKey(c.row.Table, c.column) != nil)
		})
	})
}

var orderings = []string{"<", ">", "<=", ">="}

// joinOf returns nil for a class that relates nothing: one that is NULL, unknown or denied.
func joinOf(class *logic.Class) *join {
	first := class.Terms[0]
	if len(class.Terms) == 1 && (!class.NotNull || first.Has(logic.Unknown) ||
		first.Kind == logic.Apply && len(cellsOf(first)) > 0 && denies(class)) {
		return nil
	}
	j := &join{class: class}
	for _, term := range class.Terms {
		ordering := term.Kind == logic.Apply && slices.Contains(orderings, term.Text)
		term.Walk(func(t *logic.Term) { j.add(t, ordering) })
	}
	return j
}

// denies reports whether the class of one call says that it found no match.
func denies(class *logic.Class) bool {
	switch name := class.Terms[0].Text; {
	case name == logic.Element || name == "->":
		return false
	case slices.Contains(orderings, name):
		return class.Values == nil
	}
	return slices.Equal(class.Values, []string{"false"}) || slices.Equal(class.Values, []string{"0"}) ||
		slices.Contains(class.Except, "true")
}

func (j *join) add(t *logic.Term, ordering bool) {
	switch t.Kind {
	case logic.User:
		j.user = true
	case logic.Claim:
		j.claim = cmp.Or(t.Text, "the token")
	case logic.Header:
		j.header = t.Text
	case logic.Metadata:
		j.metadata = t.Text
	case logic.Column:
		switch {
		case t.Text == "raw_user_meta_data":
			j.metadata = t.Text
		case t.Row.ID >= logic.FirstBoundID:
			j.bound = append(j.bound, cell{t.Row, t.Text})
		case t.Row.ID == logic.SubjectID && (!ordering || !isTime(t)):
			j.judged = append(j.judged, cell{t.Row, t.Text})
		}
	}
}

func isTime(column *logic.Term) bool {
	c := column.Row.Table.Column(column.Text)
	return c != nil && (strings.HasPrefix(c.Type, "timestamp") || c.Type == "date")
}

func cellsOf(t *logic.Term) (cells []cell) {
	t.Walk(func(inner *logic.Term) {
		if inner.Kind == logic.Column {
			cells = append(cells, cell{inner.Row, inner.Text})
		}
	})
	return cells
}

// spreadIdentity lets the key of the caller's profile stand for the caller.
func (r *reader) spreadIdentity() {
	for changed := true; changed; {
		changed = false
		for _, j := range r.joins {
			if !j.user && len(j.class.Terms) > 1 && slices.ContainsFunc(j.bound, func(c cell) bool {
				return c.isKey() && r.isCallers(c.row) && !namedLikeTenantTable(c.row.Table.Name.Name)
			}) {
				j.user, changed = true, true
			}
		}
	}
}

// isCallers reports whether a row is the one row of its table that the caller has.
func (r *reader) isCallers(row *logic.Row) bool {
	return slices.ContainsFunc(r.joins, func(j *join) bool {
		return j.user && slices.ContainsFunc(j.bound, func(c cell) bool {
			return c.row == row && (c.isKey() || namedLikeProfileTable(row.Table.Name.Name) && len(row.Table.Constraints) == 0)
		})
	})
}

func (c cell) isKey() bool { return isKey(c.row.Table, c.column) }

// isKey reports whether a column picks one row.
func isKey(table *catalog.Relation, column string) bool {
	only := []string{column}
	hasPrimary := false
	for _, c := range table.Constraints {
		if (c.Kind == catalog.PrimaryKey || c.Kind == catalog.Unique) && slices.Equal(c.Columns, only) {
			return true
		}
		hasPrimary = hasPrimary || c.Kind == catalog.PrimaryKey
	}
	return column == "id" && !hasPrimary ||
		slices.ContainsFunc(table.Indexes, func(i *catalog.Index) bool {
			return i.Unique && i.Where == nil && slices.Equal(i.Columns, only)
		})
}

// connect groups the rows. The caller's id joins none, or every proof would be one.
func (r *reader) connect() {
	for i, row := range r.way.Rows {
		r.groups = append(r.groups, &group{Proof: Proof{rows: []*logic.Row{row}}})
		// Two helpers that each read the caller's profile read the same row.
		for _, earlier := range r.way.Rows[:i] {
			if earlier.Table == row.Table && r.isCallers(earlier) && r.isCallers(row) {
				r.merge(r.groupOf(earlier), r.groupOf(row))
			}
		}
	}
	for _, j := range r.joins {
		if j.user {
			r.connectUser(j)
			continue
		}
		g := &group{joins: []*join{j}, Proof: Proof{Claim: j.claim}}
		r.groups = append(r.groups, g)
		for _, c := range j.bound {
			g = r.merge(r.groupOf(c.row), g)
		}
		if len(j.bound) > 0 || j.claim != "" || j.header != "" {
			for _, c := range j.judged {
				g.Columns = added(g.Columns, c.column)
			}
		}
		g.Secret = g.Secret || j.header != "" && matchesSecret(j)
	}
}

func (r *reader) connectUser(j *join) {
	for _, c := range j.bound {
		if g := r.groupOf(c.row); g != nil {
			g.holders = append(g.holders, c)
		}
	}
	tie := &Proof{Own: true}
	for _, c := range j.judged {
		tie.Columns = added(tie.Columns, c.column)
	}
	switch {
	case len(tie.Columns) > 0:
		r.Ties = append(r.Ties, tie)
	case matchesAnyDomain(j.class):
	case len(j.bound) == 0 && (j.claim != "" || j.class.Values != nil && !slices.Equal(j.class.Values, []string{"false"})):
		r.Standings = append(r.Standings, &Proof{Claim: "identity",
			Tests: []Test{{Claim: "identity", Text: "the caller is a named person"}}})
	}
}

// matchesAnyDomain reports whether a class holds the caller's address to a LIKE
// pattern that leaves the domain open at one end, which anybody can meet with a domain of their own.
func matchesAnyDomain(class *logic.Class) bool {
	t := class.Terms[0]
	return len(class.Terms) == 1 && t.Kind == logic.Apply && (t.Text == "~~" || t.Text == "~~*") && len(t.Args) == 2 &&
		isUser(t.Args[0]) && t.Args[0].Text == "email" && t.Args[1].Kind == logic.Constant && openDomain.MatchString(t.Args[1].Text)
}

var openDomain = lazy.Compile(`%$|^%[^@.][^@]*\.[^@]*$`)

// matchesSecret reports whether a header is held against something that the caller cannot guess.
func matchesSecret(j *join) bool {
	cells := slices.Concat(j.judged, j.bound)
	if len(cells) == 0 {
		return j.claim != "" || j.class.Values != nil && namedLikeSecret(j.header) ||
			slices.ContainsFunc(j.class.Values, func(v string) bool { return len(v) >= 16 })
	}
	return slices.ContainsFunc(cells, func(c cell) bool {
		name := snake(c.column)
		guessable := name == "id" || namedLikeUserColumn(name) || namedLikeTenantColumn(name) || namedLikePersonal(name) ||
			NamedLikePrivilege(name) || name == "slug" || foreignKey(c.row.Table, c.column) != nil && !strings.Contains(name, "session")
		return !guessable
	})
}

func (r *reader) groupOf(row *logic.Row) *group {
	for _, g := range r.groups {
		if slices.Contains(g.rows, row) {
			return g
		}
	}
	return nil
}

func (r *reader) merge(into, from *group) *group {
	if into == nil || into == from {
		return from
	}
	into.rows, into.holders = append(into.rows, from.rows...), append(into.holders, from.holders...)
	into.joins, into.Columns = append(into.joins, from.joins...), added(into.Columns, from.Columns...)
	into.Claim, into.Secret = cmp.Or(into.Claim, from.Claim), into.Secret || from.Secret
	r.groups = slices.DeleteFunc(r.groups, func(g *group) bool { return g == from })
	return into
}

func (r *reader) readFact(f logic.Fact) {
	f.Walk(func(t *logic.Term) {
		if t.Kind == logic.Unknown {
			r.Unknown = cmp.Or(r.Unknown, t.Text)
		}
	})
	cells := cellsOf(f.A)
	if f.B != nil {
		cells = append(cells, cellsOf(f.B)...)
	}
	switch {
	case f.Has(logic.Metadata) && f.Op != logic.IsNull && f.Not && !f.Inherited:
		r.Metadata = cmp.Or(r.Metadata, textOfKind(f, logic.Metadata))
	case f.Not && f.Op != logic.IsNull && f.Has(logic.User, logic.Claim) && !f.Has(logic.Unknown) &&
		!slices.ContainsFunc(cells, func(c cell) bool { return c.row.ID != logic.SubjectID }):
		r.readDenial(f)
	case f.Has(logic.Unknown, logic.Metadata, logic.Header, logic.User):
	case f.Has(logic.Claim):
		r.readClaim(f)
	case len(cells) == 0:
	case f.Op == logic.Equal && !f.Not:
		r.readEquality(f)
	case !f.Not && !f.Inherited && f.Op != logic.IsNull && matchesOwnName(cells):
		r.Shadowed = describe(f)
	default:
		r.readTest(f, cells[0])
	}
}

// readDenial reads a fact that the caller is not somebody.
func (r *reader) readDenial(f logic.Fact) {
	if f.Has(logic.Claim) {
		r.readClaim(f)
	}
	f.Not = false
	if way := logic.NewWay(nil, []logic.Fact{f}, nil); way != nil {
		if inner := r.read(way); !inner.Open() {
			r.excluded = append(r.excluded, inner)
		}
	}
}

func textOfKind(f logic.Fact, kind logic.Kind) (text string) {
	f.Walk(func(t *logic.Term) {
		if t.Kind == kind {
			text = t.Text
		}
	})
	return text
}

func (r *reader) readClaim(f logic.Fact) {
	claim, class := textOfKind(f, logic.Claim), r.way.ClassOfTerm(f.A)
	if class.Null || slices.Equal(f.Values, []string{""}) && !f.Not {
		r.Unset = claim
		return
	}
	for _, g := range r.groups {
		if f.Op != logic.Equal && len(class.Terms) == 1 && slices.ContainsFunc(g.joins, func(j *join) bool { return j.class == class }) {
			g.Tests = append(g.Tests, testOf(f, class, Test{Claim: claim}))
		}
	}
}

func (r *reader) readEquality(f logic.Fact) {
	left, right := cellsOf(f.A), cellsOf(f.B)
	switch {
	case len(left) == 0:
		r.readTest(f, right[0])
	case len(right) == 0:
		r.readTest(f, left[0])
	case left[0].row.ID != right[0].row.ID:
	case left[0].row.ID >= logic.FirstBoundID && !f.Inherited && (f.A.Same(f.B) || left[0].isKey() || right[0].isKey() ||
		matchesOwnName(slices.Concat(left, right))):
		r.Shadowed = describe(f)
	case !f.A.Same(f.B):
		r.readTest(f, left[0])
	}
}

// matchesOwnName reports whether a subquery's row has its name held against one of its
// own keys, where the name of a file in storage was meant.
func matchesOwnName(cells []cell) bool {
	row := cells[0].row
	return row.ID >= logic.FirstBoundID && row.Table.Name != StorageObjects &&
		!slices.ContainsFunc(cells, func(c cell) bool { return c.row != row }) &&
		slices.ContainsFunc(cells, func(c cell) bool { return c.column == "name" }) &&
		slices.ContainsFunc(cells, func(c cell) bool {
			return c.column == "id" || strings.HasSuffix(c.column, "_id") || strings.HasSuffix(c.column, "path")
		})
}

func (r *reader) readTest(f logic.Fact, on cell) {
	class := r.way.ClassOfTerm(f.A)
	// That a value is not NULL goes without saying once it is compared.
	if on.row.ID == logic.OldID || f.Op == logic.OneOf && class.Null || on.column == "raw_user_meta_data" ||
		f.Op == logic.IsNull && f.Not && (len(class.Terms) > 1 || len(class.Except) > 0 || f.A.Kind == logic.Apply && class.Values != nil) {
		return
	}
	test := testOf(f, class, Test{Table: on.row.Table, Column: on.column, row: on.row})
	if g := r.groupOf(on.row); g != nil {
		g.Tests = append(g.Tests, test)
	} else {
		r.Filters = append(r.Filters, test)
	}
}

func testOf(f logic.Fact, class *logic.Class, test Test) Test {
	if test.Text, test.Inherited = describe(f), f.Inherited; f.Not && f.Op != logic.IsNull && !class.NotNull {
		test.Text = describeOrNull(f)
	}
	if f.Op != logic.Equal && (f.A.Kind != logic.Apply || f.A.Text == logic.Element || f.A.Text == "->" || f.A.Text == "lower") {
		if test.class = class; !class.Null {
			test.Values = class.Values
		}
	}
	return test
}

func (r *reader) place(g *group) {
	anchored := len(g.holders) > 0 || g.Secret || g.Claim != "" && g.Claim != r.Unset
	switch {
	case !anchored:
		r.placeData(g)
	case len(g.Columns) > 0:
		r.trace(g)
		r.Ties = append(r.Ties, &g.Proof)
	case r.everybodyHas(g):
		r.newcomers = r.newcomers || len(g.Tests) > 0
	default:
		r.Standings = append(r.Standings, &g.Proof)
	}
}

func (r *reader) placeData(g *group) {
	r.Filters = append(r.Filters, g.Tests...)
	for _, row := range g.rows {
		switch {
		case !row.Filtered:
		case row.Table.Origin == catalog.FromElsewhere:
			// A subquery that does not ask who the caller is may leave that to the policies of its table.
			if Publishes(&Admission{Filters: g.Tests}) != Published {
				r.Unknown = cmp.Or(r.Unknown, "the policies of "+row.Table.Name.String()+", which no migration creates")
			}
		case len(g.Columns) > 0:
			r.Parents = added(r.Parents, row.Table)
		}
	}
	// A foreign key promises its parent, but not that a parent has children.
	promised := slices.ContainsFunc(g.joins, func(j *join) bool { return len(j.judged) > 0 && slices.ContainsFunc(j.bound, cell.isKey) })
	if len(g.Tests) == 0 && len(g.rows) > 0 && len(g.Columns) > 0 && !promised {
		r.Filters = append(r.Filters, Test{Table: g.rows[0].Table, Text: "it has a row in " + g.rows[0].Table.Name.Name})
	}
}

// everybodyHas reports whether a group asks only for a profile as new users get it.
func (r *reader) everybodyHas(g *group) bool {
	if g.Claim != "" || g.Secret {
		return false
	}
	for _, row := range g.rows {
		// A profile whose key stands for the caller is asked for by whatever uses that key.
		bridges := r.isCallers(row) && slices.ContainsFunc(r.joins, func(j *join) bool {
			return j.user && !j.class.Any(isUser) && slices.ContainsFunc(j.bound, func(c cell) bool { return c.row == row && c.isKey() })
		})
		if !bridges && !r.isProvided(row.Table) {
			return false
		}
	}
	return !slices.ContainsFunc(g.Tests, func(t Test) bool { return !r.passesByDefault(t) })
}

func isUser(t *logic.Term) bool { return t.Kind == logic.User }

// trace follows a tie outwards from the judged row, to find its links and whether it is Own.
func (r *reader) trace(g *group) {
	seen := map[*logic.Row]bool{}
	var follow func(j *join, from cell, byKeys bool)
	follow = func(j *join, from cell, byKeys bool) {
		// Keys go first: the other cells of a class refer to them.
		for _, c := range slices.Concat(where(j.bound, cell.isKey), j.bound) {
			if seen[c.row] {
				continue
			}
			seen[c.row] = true
			g.links = append(g.links, link{c, from})
			single := byKeys && c.isKey()
			g.Own = g.Own || single && slices.ContainsFunc(g.holders, func(h cell) bool { return h.row == c.row })
			for _, next := range g.joins {
				if i := slices.IndexFunc(next.bound, func(n cell) bool { return n.row == c.row }); i >= 0 && next != j {
					follow(next, next.bound[i], single)
				}
			}
		}
	}
	for _, j := range g.joins {
		if len(j.judged) > 0 {
			follow(j, j.judged[0], true)
		}
	}
	if len(g.rows) == 0 && g.Claim != "" {
		g.Own = slices.ContainsFunc(g.Columns, namedLikeUserColumn)
	}
}

// readChosen records what the caller is free to send.
func (r *reader) readChosen(j *join) {
	if j.header != "" && !matchesSecret(j) && !j.user && (len(j.class.Terms) > 1 || j.class.Values != nil) {
		r.Header = j.header
	}
	inherited := !slices.ContainsFunc(r.way.Facts, func(f logic.Fact) bool { return !f.Inherited && r.way.ClassOfTerm(f.A) == j.class })
	if j.metadata == "" || j.user || j.claim != "" {
		return
	}
	// A value that must also match the caller's records only picks among them.
	for _, c := range j.bound {
		if g := r.groupOf(c.row); g != nil && len(g.holders) > 0 {
			return
		}
	}
	if inherited {
		r.Standings = append(r.Standings, &Proof{Claim: j.metadata, Tests: []Test{{Claim: j.metadata, Text: j.metadata, Inherited: true}}})
		return
	}
	if r.Metadata = j.metadata; len(j.judged) > 0 {
		r.MetadataTie = j.judged[0].column
	}
}

// readAbsent judges a NOT EXISTS as it stands for a caller who has nothing on record.
func (r *reader) readAbsent(way *logic.Way) {
	inner := r.absences.Get(r.graph, way, func() *Admission { return r.read(way) })
	switch {
	case inner.Metadata != "":
	case len(inner.Ties)+len(inner.Standings) > 0:
		r.excluded = append(r.excluded, inner)
	case inner.Unknown != "":
		r.Unknown = cmp.Or(r.Unknown, inner.Unknown)
	case way.Mentions(isUser) && !way.Mentions(isJudged):
		r.Standings = append(r.Standings, &Proof{Tests: []Test{{Text: "the caller's profile is missing or changed", Inherited: true}}})
	case len(way.Rows) > 0:
		r.Filters = append(r.Filters, Test{Table: way.Rows[0].Table, Text: "no row of " + way.Rows[0].Table.Name.Name + " matches"})
	default:
		r.Filters = append(r.Filters, Test{Text: "not (" + Conditions(inner.Filters) + ")"})
	}
}

func isJudged(t *logic.Term) bool { return t.Kind == logic.Column && t.Row.ID == logic.SubjectID }
