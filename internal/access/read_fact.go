package access

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access/logic"
)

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
