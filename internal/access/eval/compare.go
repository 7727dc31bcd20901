package eval

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access/logic"
)

func nullness(t *logic.Term) truth {
	if t.Kind == logic.Null || t.NotNull {
		return boolean(!t.NotNull)
	}
	return twoValued(logic.State(logic.Fact{Op: logic.IsNull, A: t}), logic.State(logic.Fact{Op: logic.IsNull, Not: true, A: t}))
}

// stated returns the truth of a fact that is NULL where missing is true.
func stated(f logic.Fact, missing truth) truth {
	opposite := f
	opposite.Not = true
	yes, notYes := logic.State(f), logic.State(opposite)
	return truth{yes, logic.And(notYes, missing.no), notYes, logic.Or(yes, missing.yes)}
}

func among(t *logic.Term, values ...string) truth {
	switch t.Kind {
	case logic.Null:
		return nullTruth
	case logic.Constant:
		return boolean(slices.Contains(values, t.Text))
	case logic.User:
		if slices.Equal(values, []string{""}) {
			return never
		}
	case logic.Column:
		if label := missingLabel(t, values); label != "" {
			return termTruth(unknown("the undeclared enum value '" + label + "'"))
		}
	}
	return stated(logic.Fact{Op: logic.OneOf, A: t, Values: append([]string{}, values...)}, nullness(t))
}

// missingLabel returns a value that a column's enum lacks, if it has none of those given. Postgres
// refuses such a comparison, so code that works has had the label added by hand.
// A role is left out: whatever its name, strangers do not hold it.
func missingLabel(t *logic.Term, values []string) string {
	if t.Domain == nil || len(values) == 0 || strings.Contains(t.Text, "role") ||
		slices.ContainsFunc(values, func(v string) bool { return slices.Contains(t.Domain, v) }) {
		return ""
	}
	if c := t.Row.Table.Column(t.Text); c == nil || !strings.Contains(c.Type, ".") {
		return ""
	}
	return values[0]
}

func equalTerms(a, b *logic.Term) truth {
	switch {
	case a.Kind == logic.Null || b.Kind == logic.Null:
		return nullTruth
	case b.Kind == logic.Constant:
		return among(a, b.Text)
	case a.Kind == logic.Constant:
		return among(b, a.Text)
	case a.Same(b) && a.NotNull && (a.Kind != logic.Column || a.Row.ID < logic.FirstBoundID):
		// In a subquery it stays a fact, as the trace of a name that was shadowed.
		return always
	}
	return stated(logic.Fact{Op: logic.Equal, A: a, B: b}, nullness(a).or(nullness(b)))
}

func (e *Evaluator) isNull(v value) truth {
	return e.test(v, func(v value) truth {
		switch v := v.(type) {
		case *logic.Term:
			return nullness(v)
		case truth:
			return twoValued(logic.And(v.notYes, v.notNo), logic.Or(v.yes, v.no))
		}
		return never
	})
}

func (e *Evaluator) distinct(a, b value) truth {
	return e.test(a, func(a value) truth {
		return e.test(b, func(b value) truth {
			return e.compare("=", a, b).isTrue().or(e.isNull(a).and(e.isNull(b))).not()
		})
	})
}

// mirrored maps each comparison to the one that holds with its sides swapped.
var mirrored = map[string]string{"=": "=", "<>": "<>", "<": ">", ">": "<", "<=": ">=", ">=": "<="}

func (e *Evaluator) compare(operator string, a, b value) truth {
	if operator == "<>" {
		return e.compare("=", a, b).not()
	}
	return e.test(a, func(a value) truth {
		return e.test(b, func(b value) truth {
			if _, plain := a.(*logic.Term); plain {
				return e.compareLeaves(mirrored[operator], b, a)
			}
			return e.compareLeaves(operator, a, b)
		})
	})
}

// compareLeaves takes a term as a only when b is one too.
func (e *Evaluator) compareLeaves(operator string, a, b value) truth {
	term, _ := b.(*logic.Term)
	switch a := a.(type) {
	case truth:
		if operator == "=" {
			other := e.truthOf(b)
			return a.and(other).or(a.not().and(other.not()))
		}
	case count:
		if term != nil && term.Kind == logic.Constant {
			return compareCount(operator, a, term)
		}
	case *source:
		if other, ok := b.(*source); ok && operator == "=" && a.row == nil && other.row == nil && len(a.names) == len(other.names) {
			result := always
			for i := range a.names {
				result = result.and(e.compare("=", a.column(a.names[i]), other.column(other.names[i])))
			}
			return result
		}
	}
	return e.truthOf(e.withTerms([]value{a, b}, func(t []*logic.Term) value { return e.compareTerms(operator, t[0], t[1]) }))
}

func compareCount(operator string, n count, limit *logic.Term) truth {
	ofNone, ok := compareNumbers(operator, "0", limit.Text)
	if !ok {
		return termTruth(unknown("a count"))
	}
	some := exists(n.of)
	ofOne, _ := compareNumbers(operator, "1", limit.Text)
	ofMany, _ := compareNumbers(operator, "1e18", limit.Text)
	ofSome := boolean(ofOne)
	if ofOne != ofMany || operator == "=" && limit.Text != "0" {
		ofSome = termTruth(apply(operator, apply("count"), limit))
		if ofNone {
			// A quota: it holds of a caller with no rows, and says nothing of who they are.
			return ofSome
		}
	}
	if ofNone {
		return some.not().or(ofSome)
	}
	return some.and(ofSome)
}

func (e *Evaluator) compareTerms(operator string, a, b *logic.Term) truth {
	switch {
	case operator == "=":
		return equalTerms(a, b)
	case a.Kind == logic.Null || b.Kind == logic.Null:
		return nullTruth
	case a.Same(b) && a.NotNull:
		return boolean(ordered(operator, 0))
	case a.Kind == logic.Constant && b.Kind == logic.Constant:
		if holds, ok := compareNumbers(operator, a.Text, b.Text); ok {
			return boolean(holds)
		}
	case a.Kind == logic.Constant:
		return e.compareTerms(mirrored[operator], b, a)
	case a.Kind == logic.Column && b.Kind == logic.Constant:
		if labels := e.labelsWhere(a, operator, b.Text); labels != nil {
			return among(a, labels...)
		}
	}
	return termTruth(apply(operator, a, b))
}

// labelsWhere lists the labels of an enum column that stand in that order to a given one.
func (e *Evaluator) labelsWhere(t *logic.Term, operator, label string) []string {
	column := t.Row.Table.Column(t.Text)
	if column == nil {
		return nil
	}
	labels := enumLabels(e.catalog, column)
	at := slices.Index(labels, label)
	if at < 0 {
		return nil
	}
	matching := []string{}
	for i, each := range labels {
		if ordered(operator, cmp.Compare(i, at)) {
			matching = append(matching, each)
		}
	}
	return matching
}

func compareNumbers(operator, a, b string) (holds, ok bool) {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return ordered(operator, cmp.Compare(x, y)), errX == nil && errY == nil
}

func ordered(operator string, order int) bool {
	return strings.Contains(operator, []string{"<", "=", ">"}[order+1])
}

// quantified is "left operator ANY (right)", or ALL.
func (e *Evaluator) quantified(operator string, left, right value, all bool) truth {
	return e.test(left, func(left value) truth {
		tag := ""
		term, isTerm := left.(*logic.Term)
		if isTerm {
			tag = term.Text
		}
		items := e.elements(right, tag)
		if constants := items.constants(); isTerm && len(constants) > 0 && (operator == "=" && !all || operator == "<>" && all) {
			return negateIf(all, among(term, constants...))
		}
		// ALL holds where no element fails the test.
		return negateIf(all, e.some(items, func(item value) truth { return negateIf(all, e.truthOf(e.operate(operator, left, item))) }))
	})
}

// some reports whether a member of a set passes a test.
func (e *Evaluator) some(items *set, passes func(value) truth) truth {
	result := never
	for _, r := range items.rows {
		item := r.first()
		if len(r.values) > 1 {
			item = recordOf("", items.names, r.values)
		}
		t := passes(item)
		if term, _ := item.(*logic.Term); r.when != logic.True || term != nil && term.Text == logic.Element {
			yes, maybe := logic.And(r.when, t.yes), logic.And(r.when, t.notNo)
			t = truth{yes, logic.Absent(maybe), logic.Absent(yes), maybe}
		}
		result = result.or(t)
	}
	return result
}

func negateIf(negate bool, t truth) truth {
	if negate {
		return t.not()
	}
	return t
}

// constants returns nil unless every member is a constant that is always there.
func (s *set) constants() []string {
	var values []string
	for _, r := range s.rows {
		t, ok := r.first().(*logic.Term)
		if !ok || t.Kind != logic.Constant || r.when != logic.True || len(r.values) != 1 {
			return nil
		}
		values = append(values, t.Text)
	}
	return values
}

// arrayLiteral reads NULL, '{a,b}' or a JSON list of plain values.
func arrayLiteral(t *logic.Term) (*set, bool) {
	if t.Kind == logic.Null {
		return &set{}, true
	}
	text := strings.TrimSpace(t.Text)
	if t.Kind != logic.Constant || len(text) < 2 || text[0] != '{' && text[0] != '[' || strings.ContainsAny(text[1:], "{[") {
		return nil, false
	}
	var items []value
	for item := range strings.SplitSeq(text[1:len(text)-1], ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, logic.Const(strings.Trim(item, `"`)))
		}
	}
	return arrayOf(items...), true
}

func spellsTrue(text string) bool {
	return slices.Contains([]string{"true", "t", "yes", "y", "on", "1"}, strings.ToLower(text))
}
