package sqlbind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// Render returns text[start:end] with each name written so that it keeps its
// meaning: relations, functions and types with their schema, columns within
// queries with their table, and stars expanded. The nodes that were bound must
// have been parsed from text.
//
// It writes the names that the objects have now, so binding before a rename and
// rendering after it makes an expression follow the rename.
func (b *Binding) Render(text string, start, end int) string {
	e := editor{text: text}
	for _, ref := range b.Relations {
		if ref.Relation != nil {
			e.qualify(ref.Node.Location, ref.Node.Relname, ref.Relation.Name)
		}
	}
	for _, ref := range b.Functions {
		if _, name := sqlast.SplitName(ref.Node.Funcname); ref.Function != nil {
			e.qualify(ref.Node.Location, name, ref.Function.Name)
		}
	}
	for _, ref := range b.Types {
		if _, name := sqlast.SplitName(ref.Node.Names); ref.Type != nil {
			e.qualify(ref.Node.Location, name, ref.Type.Name)
		} else if ref.Relation != nil {
			e.qualify(ref.Node.Location, name, ref.Relation.Name)
		}
	}
	for _, s := range b.stars {
		e.expand(s)
	}
	for _, ref := range b.Columns {
		if !ref.implied {
			e.rewrite(ref.Location, ref.Name, ref.parts()...)
		}
	}
	for _, l := range b.literals {
		e.literal(l)
	}
	for _, t := range b.targets {
		if t.source() != t.name {
			end := sqlast.ExprEnd(text, t.location, "from", "where", "union", "intersect", "except", "order", "limit", "group")
			e.edits = append(e.edits, edit{end, end, " AS " + sqlast.QuoteIdent(t.name)})
		}
	}
	return e.apply(start, end)
}

// parts is how the reference is written now.
func (ref ColumnRef) parts() []string {
	name := ref.Name
	if ref.Column != nil {
		name = ref.Column.Name
	}
	switch {
	case ref.wholeRow && ref.Qualifier == "":
		return []string{ref.from.name()}
	case ref.from != nil && (ref.Qualifier != "" || ref.nested && ref.qualifiable):
		return []string{ref.from.name(), name}
	case ref.Qualifier != "":
		return nil
	}
	return []string{name}
}

type edit struct {
	start, end int
	text       string
}

type editor struct {
	text  string
	edits []edit
}

func (e *editor) qualify(location int32, written string, name catalog.Name) {
	e.rewrite(int(location), written, name.Schema, name.Name)
}

// rewrite replaces a dotted name, if it is there: the grammar also makes nodes that have no text.
func (e *editor) rewrite(location int, written string, parts ...string) {
	if location < 0 || len(parts) == 0 {
		return
	}
	if old, end := sqlast.DottedName(e.text, location); len(old) > 0 && old[len(old)-1] == written && !slices.Equal(old, parts) {
		e.edits = append(e.edits, edit{location, end, joinName(parts)})
	}
}

func (e *editor) expand(s star) {
	columns := make([]string, len(s.columns))
	for i, ref := range s.columns {
		parts := ref.parts()
		if columns[i] = joinName(parts); parts[len(parts)-1] != ref.Name {
			columns[i] += " AS " + sqlast.QuoteIdent(ref.Name)
		}
	}
	_, end := sqlast.DottedName(e.text, s.location)
	e.edits = append(e.edits, edit{s.location, end, " " + strings.Join(columns, ", ") + " "})
}

func (e *editor) literal(l literal) {
	var value string
	switch {
	case l.relation != nil:
		value = sqlast.Quoted(l.relation.Name)
	case l.label >= 0:
		value = l.enum.Labels[l.label]
	default:
		return
	}
	if l.location >= 0 {
		e.edits = append(e.edits, edit{l.location, sqlast.StringEnd(e.text, l.location), sqlast.QuoteLiteral(value)})
	}
}

func joinName(parts []string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		if quoted[i] = sqlast.QuoteIdent(part); part == "*" {
			quoted[i] = part
		}
	}
	return strings.Join(quoted, ".")
}

// apply makes the edits. Of two that overlap, the one that was added first wins.
func (e *editor) apply(start, end int) string {
	slices.SortStableFunc(e.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	for _, each := range e.edits {
		if each.start >= start && each.end <= end {
			out.WriteString(e.text[start:each.start])
			out.WriteString(each.text)
			start = each.end
		}
	}
	out.WriteString(e.text[start:end])
	return out.String()
}
