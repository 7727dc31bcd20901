package sqlequal

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

type column struct{ name, typ string }

// A source is one item of a FROM clause. Its id is its place, so aliases do not matter.
type source struct {
	name, id string
	columns  []column
	// partial says that it may have more columns than are listed.
	partial    bool
	isFunction bool
}

// A scope is the sources of one query level.
type scope struct {
	catalog *catalog.Catalog
	outer   *scope
	depth   int
	sources []*source
	ctes    map[string]*source
	// merged says that a join has made one column of two.
	merged bool
}

func (s *scope) inner() *scope {
	inner := &scope{catalog: s.catalog, outer: s, depth: s.depth}
	if len(s.sources) > 0 {
		inner.depth++
	}
	return inner
}

func (s *scope) add(name string, columns []column, partial bool) *source {
	added := &source{name: name, id: fmt.Sprint(s.depth, ".", len(s.sources)), columns: columns, partial: partial}
	s.sources = append(s.sources, added)
	return added
}

func columnsOf(rel *catalog.Relation) []column {
	columns := make([]column, len(rel.Columns))
	for i, c := range rel.Columns {
		columns[i] = column{c.Name, c.Type}
	}
	return columns
}

func (src *source) index(name string) int {
	return slices.IndexFunc(src.columns, func(c column) bool { return c.name == name })
}

func (src *source) column(name string) *term {
	// Postgres always names a function's one column, and its author need not.
	if src.isFunction && (len(src.columns) == 1 || name == src.name || name == "value" && len(src.columns) == 0) {
		return src.row()
	}
	t := node("column " + src.id + " " + name)
	if i := src.index(name); i >= 0 {
		t.typ = src.columns[i].typ
	} else {
		t.unsure = true
	}
	t.unsure = t.unsure || src.isFunction
	return t
}

func (src *source) row() *term { return &term{op: "row " + src.id, unsure: src.isFunction} }

func (s *scope) source(name string) *source {
	for level := s; level != nil; level = level.outer {
		if i := slices.IndexFunc(level.sources, func(src *source) bool { return src.name == name }); i >= 0 {
			return level.sources[i]
		}
	}
	return nil
}

func (s *scope) cte(name string) *source {
	for level := s; level != nil; level = level.outer {
		if found := level.ctes[name]; found != nil {
			return found
		}
	}
	return nil
}

// resolve binds a name as Postgres does: to the innermost source that has the column.
func (s *scope) resolve(qualifier, name string) *term {
	if qualifier != "" {
		switch src := s.source(qualifier); {
		case src == nil:
			return opaque()
		case name == "*":
			return src.row()
		default:
			return src.column(name)
		}
	}
	var guess *source
	for level := s; level != nil; level = level.outer {
		if i := slices.IndexFunc(level.sources, func(src *source) bool { return src.index(name) >= 0 }); i >= 0 {
			t := level.sources[i].column(name)
			t.unsure = t.unsure || guess != nil || level.merged
			return t
		}
		if i := slices.IndexFunc(level.sources, func(src *source) bool { return src.partial }); i >= 0 && guess == nil {
			guess = level.sources[i]
		}
	}
	if src := s.source(name); src != nil {
		return src.row()
	}
	if guess != nil {
		return guess.column(name)
	}
	return &term{op: "name " + name, unsure: true}
}
