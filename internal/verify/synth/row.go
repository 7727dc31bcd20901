package synth

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// A Value is one column of one row, as Postgres prints it.
type Value struct {
	Text string
	Null bool
	// lookup is set when the database chose the value, and may choose another next time.
	lookup int
}

// Null is the SQL null.
var Null = Value{Null: true}

// Text returns the value with that text.
func Text(text string) Value { return Value{Text: text} }

// SQL returns a literal, or a placeholder that World.Literal or World.Portable fills in.
func (v Value) SQL() string {
	switch {
	case v.Null:
		return "null"
	case v.lookup > 0:
		return fmt.Sprintf("\x01%d\x02", v.lookup)
	}
	return quote(v.Text)
}

// Same reports whether two values are equal, or both null.
func (v Value) Same(other Value) bool { return v.Null == other.Null && v.Text == other.Text }

// A lookup is a value that the database chose, and a query that finds it again.
type lookup struct{ text, query string }

var placeholder = lazy.Compile("\x01[0-9]+\x02")

// Expand replaces each placeholder in sql by what with makes of its value here
// and of the query that finds it in another database.
func (w *World) Expand(sql string, with func(text, query string) string) string {
	if !strings.Contains(sql, "\x01") {
		return sql
	}
	return placeholder().ReplaceAllStringFunc(sql, func(match string) string {
		n, _ := strconv.Atoi(match[1 : len(match)-1])
		if n < 1 || n > len(w.lookups) {
			return match
		}
		return with(w.lookups[n-1].text, w.lookups[n-1].query)
	})
}

// Literal makes sql fit to run in this database.
func (w *World) Literal(sql string) string {
	return w.Expand(sql, func(text, _ string) string { return quote(text) })
}

// Portable makes sql fit to run, past row level security, in any database that Script filled.
func (w *World) Portable(sql string) string {
	return w.Expand(sql, func(_, query string) string { return "(" + w.Portable(query) + ")" })
}

// A Row is in the database, or is a draft of one.
type Row struct {
	Table *Table
	Side  Side
	// User is the person whom the row is about, or who made it.
	User   *Person
	Values map[string]Value
	// Traits say how the row, or its parent, differs from the table's plain row.
	Traits []Trait
	// Parent is the row that it belongs to, if any.
	Parent *Row
	// Adopted marks a row that a migration, a trigger or the user made.
	Adopted bool

	key []string
	// needed are the columns that an insert has to name.
	needed map[string]bool
}

// Where returns the condition that finds the row.
func (r *Row) Where() string { return r.Matching(r.key...) }

// Matching returns the condition that the columns hold the row's values.
func (r *Row) Matching(columns ...string) string { return Matching(r.Values, columns) }

// Matching returns the condition that the columns hold those values.
func Matching(values map[string]Value, columns []string) string {
	if len(columns) == 0 {
		return "true"
	}
	terms := make([]string, len(columns))
	for i, name := range columns {
		if terms[i] = ident(name) + " = " + values[name].SQL(); values[name].Null {
			terms[i] = ident(name) + " is null"
		}
	}
	return strings.Join(terms, " and ")
}

// Has reports whether the row, or its parent, has a trait of that kind.
func (r *Row) Has(kind TraitKind) bool {
	return slices.ContainsFunc(r.Traits, func(t Trait) bool { return t.Kind == kind })
}

// Names reports whether any user column of the row refers to p.
func (r *Row) Names(p *Person) bool {
	return slices.ContainsFunc(r.Table.Links, func(l *Link) bool {
		named, ok := l.Naming(p)
		return l.Kind == ToUser && ok && r.Values[l.Column()].Same(named)
	})
}

// InsertSQL returns the statement with which the table's owner adds the row.
func (r *Row) InsertSQL() string {
	return r.insert(func(string) bool { return true })
}

// RequestSQL returns the statement with which an application would add the row.
// It leaves out what has a default, and any column that keep rejects.
func (r *Row) RequestSQL(keep func(column string) bool) string {
	return r.insert(func(name string) bool { return r.needed[name] && keep(name) })
}

func (r *Row) insert(keep func(column string) bool) string {
	var names, values []string
	overriding := ""
	for _, c := range r.Table.columns {
		if value, set := r.Values[c.Name]; set && keep(c.Name) && (!value.Null || c.Default != nil) {
			names, values = append(names, ident(c.Name)), append(values, value.SQL())
			if c.Identity == "always" {
				overriding = " overriding system value"
			}
		}
	}
	if len(names) == 0 {
		return "insert into " + r.Table.SQL() + " default values"
	}
	return fmt.Sprintf("insert into %s (%s)%s values (%s)", r.Table.SQL(), strings.Join(names, ", "), overriding, strings.Join(values, ", "))
}

// Assignments returns a SET list, in the table's order.
func (t *Table) Assignments(values map[string]Value) string {
	var list []string
	for _, c := range t.columns {
		if value, set := values[c.Name]; set {
			list = append(list, ident(c.Name)+" = "+value.SQL())
		}
	}
	return strings.Join(list, ", ")
}

// A Marker is a value that only one row holds, so that seeing it is seeing the row.
type Marker struct {
	Column string
	Value
}

// Markers lists the row's own uuid and the texts that were made up for it.
func (r *Row) Markers() []Marker {
	var markers []Marker
	for _, c := range r.Table.columns {
		value := r.Values[c.Name]
		switch {
		case value.Null || c.link != nil && c.link.Parent != nil || c.link != nil && c.link.Kind == ToUser:
		case c.kind.base == "uuid" && slices.Contains(r.Table.primaryKey, c.Name) && r.Table.Name != usersName:
			markers = append(markers, Marker{c.Name, value})
		case tokenPattern.MatchString(value.Text):
			markers = append(markers, Marker{c.Name, Text(tokenPattern().FindString(value.Text))})
		}
	}
	return markers
}

func ident(name string) string { return sqlast.QuoteIdent(name) }
func quote(text string) string { return sqlast.QuoteLiteral(text) }

// KeyAmong returns columns that find the row, using only those that readable accepts.
func (r *Row) KeyAmong(readable func(column string) bool) []string {
	if !slices.ContainsFunc(r.key, func(name string) bool { return !readable(name) }) {
		return r.key
	}
	if key := r.Table.keyFor(r.Values, readable); len(key) > 0 {
		return key
	}
	return r.key
}
