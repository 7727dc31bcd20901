package access

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// Verbs says what commands do: "read, update and delete".
func Verbs(commands catalog.Privilege) string {
	return InWords(strings.Fields(strings.NewReplacer("select", "read", ",", "").Replace(commands.String())))
}

// InWords joins a list as a sentence does.
func InWords(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Conditions joins the texts of tests with "and".
func Conditions(tests []Test) string {
	var texts []string
	for _, t := range tests {
		texts = lists.AppendNew(texts, t.Text)
	}
	return strings.Join(texts, " and ")
}

// describe writes a fact as a person would in SQL.
func describe(f logic.Fact) string {
	a := describeTerm(f.A)
	switch {
	case f.Op == logic.IsNull && f.Not:
		return a + " is not null"
	case f.Op == logic.IsNull:
		return a + " is null"
	case f.Op == logic.Equal:
		return a + pick(f.Not, " <> ", " = ") + describeTerm(f.B)
	case slices.Equal(f.Values, []string{"true"}) || slices.Equal(f.Values, []string{"false"}):
		return pick(f.Not == (f.Values[0] == "true"), "not ", "") + a
	case len(f.Values) == 1:
		return a + pick(f.Not, " <> ", " = ") + literal(f.Values[0])
	}
	values := make([]string, len(f.Values))
	for i, v := range f.Values {
		values[i] = literal(v)
	}
	return a + pick(f.Not, " not in (", " in (") + strings.Join(values, ", ") + ")"
}

// describeOrNull writes a denial that NULL passes too.
func describeOrNull(f logic.Fact) string {
	switch a := describeTerm(f.A); {
	case f.Op == logic.Equal:
		return a + " is distinct from " + describeTerm(f.B)
	case len(f.Values) == 1 && (f.Values[0] == "true" || f.Values[0] == "false"):
		return a + " is not " + f.Values[0]
	case len(f.Values) == 1:
		return a + " is distinct from " + literal(f.Values[0])
	}
	f.Not = false
	return "(" + describe(f) + ") is not true"
}

func describeTerm(t *logic.Term) string {
	switch t.Kind {
	case logic.Null:
		return "null"
	case logic.Constant:
		return literal(t.Text)
	case logic.Column:
		return pick(t.Row.ID >= logic.FirstBoundID, t.Row.Table.Name.Name+".", "") + t.Text
	case logic.User:
		return "the caller's " + t.Text
	case logic.Apply:
		return describeCall(t)
	}
	return t.Text
}

func describeCall(t *logic.Term) string {
	args := make([]string, len(t.Args))
	for i, arg := range t.Args {
		args[i] = describeTerm(arg)
	}
	switch {
	case t.Text == logic.Element:
		return "an element of " + args[0]
	case t.Text == "->":
		return args[0] + "[" + args[1] + "]"
	case len(args) == 2 && !strings.ContainsFunc(t.Text, unicode.IsLetter):
		return args[0] + " " + strings.NewReplacer("~~*", "ilike", "~~", "like").Replace(t.Text) + " " + args[1]
	}
	return t.Text + "(" + strings.Join(args, ", ") + ")"
}

func literal(value string) string {
	if _, err := strconv.ParseFloat(value, 64); err == nil || value == "true" || value == "false" {
		return value
	}
	return sqlast.QuoteLiteral(value)
}

func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// String names the kind in one word.
func (k CallerKind) String() string {
	return [...]string{"anon", "stranger", "self", "member", "global"}[k]
}

// Source says where a member's or a global caller's role is kept, or is "".
func (c Caller) Source() string {
	if c.Table.Name == "" {
		return c.Claim
	}
	return strings.TrimSuffix(c.Table.String()+"."+c.Column, ".")
}

// String names the extent in one word.
func (e Extent) String() string {
	return [...]string{"none", "own", "tenant", "matching", "unknown", "all"}[e]
}

// String says why a role is refused, or is "" if it is not.
func (r Refusal) String() string {
	return [...]string{"", "no schema usage", "no grant", "no policy", "recursion"}[r]
}

// String says which rows the part holds: "own rows where not archived".
func (p Part) String() string {
	if p.Extent == Unknown {
		return "unknown rows (" + p.Condition + ")"
	}
	rows := [...]string{None: "no rows", Own: "own rows", Tenant: "the tenant's rows", Matching: "rows", All: "every row"}[p.Extent]
	if p.Condition != "" {
		rows += " where " + p.Condition
	}
	return rows
}

// String says which rows are in reach, as in "own rows, and rows where published".
func (r Reach) String() string {
	var parts []string
	for _, p := range r.Widest() {
		parts = lists.AppendNew(parts, p.String())
	}
	if len(parts) == 0 {
		return "no rows"
	}
	return strings.Join(parts, ", and ")
}
