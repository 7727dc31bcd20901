package eval

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// A frame is one call of a function, or the top of a policy or view.
type frame struct {
	function *catalog.Function
	path     []string
	// definer is the role that the innermost SECURITY DEFINER function runs as, or "".
	definer string
	// viewOwner is the role that the view being inlined reads its tables as, or "".
	viewOwner string
	// variables holds parameters and locals. An assigned field has the key "record.field".
	variables map[string]value
	// assignsFields says that there may be such a key.
	assignsFields bool
	// ambiguous is a name in the current statement that is both a variable and a column.
	ambiguous string
}

// A scope is one level of a query.
type scope struct {
	frame   *frame
	parent  *scope
	sources []*source
	ctes    map[string]func() *set
	// grouped is the condition of the rows that aggregates range over.
	grouped *logic.Formula
}

// A source is one row: an item of FROM, or a record.
type source struct {
	alias  string
	names  []string
	column func(name string) value
	// open says that it may have more columns than it names.
	open bool
	// row is set when it is a row of a table.
	row *logic.Row
}

// SearchPath returns the schemas in which a function's body finds names.
func SearchPath(f *catalog.Function, inherited []string) []string {
	setting, pinned := f.Settings["search_path"]
	if !pinned {
		return inherited
	}
	return sqlast.SplitSearchPath(setting)
}

func newFrame(f *catalog.Function, args []value, caller *frame) *frame {
	next := &frame{function: f, path: SearchPath(f, caller.path), definer: caller.definer, variables: map[string]value{}}
	if f.SecurityDefiner {
		next.definer = f.Owner
	}
	for i, p := range f.Inputs() {
		next.variables["$"+strconv.Itoa(i+1)] = args[i]
		next.variables[ParameterName(p, i)] = args[i]
	}
	return next
}

func (e *Evaluator) tableSource(alias string, r *logic.Row) *source {
	s := &source{alias: alias, row: r, open: r.Table.ColumnsPartial, names: make([]string, len(r.Table.Columns))}
	for i, c := range r.Table.Columns {
		s.names[i] = c.Name
	}
	s.column = func(name string) value { return e.Column(r, name) }
	return s
}

// Column returns the term for a column of a row.
func (e *Evaluator) Column(r *logic.Row, name string) *logic.Term {
	t := logic.Term{Kind: logic.Column, Row: r, Text: name}
	if c := r.Table.Column(name); c != nil {
		t.NotNull, t.Domain = c.NotNull, e.trees.Domain(e.catalog, r.Table, c)
	}
	t.NotNull = t.NotNull || name == "id" && r.Table.Origin == catalog.FromElsewhere // it is the key
	return logic.New(t)
}

// recordOf names the values that have no name by their position.
func recordOf(alias string, names []string, values []value) *source {
	names = slices.Clone(names[:min(len(names), len(values))])
	for len(names) < len(values) {
		names = append(names, "column"+strconv.Itoa(len(names)+1))
	}
	return &source{alias: alias, names: names, column: func(name string) value {
		if i := slices.Index(names, name); i >= 0 {
			return values[i]
		}
		return unknown("the column " + name)
	}}
}

func (e *Evaluator) resolve(path []string, s *scope) value {
	path = slices.DeleteFunc(path, func(part string) bool { return part == "*" })
	if len(path) == 0 {
		return trueTerm
	}
	// A SQL function prefers a column to a parameter of the same name. In PL/pgSQL
	// the clash is an error unless #variable_conflict settles it, as its author meant.
	variable := e.variable(path, s.frame)
	if variable != nil && s.frame.function != nil && s.frame.function.Language == "plpgsql" && len(path) == 1 {
		for level := s; level != nil && level.frame == s.frame; level = level.parent {
			if level.find(path, false) != nil {
				s.frame.ambiguous = path[0]
			}
		}
		return variable
	}
	name := path[len(path)-1]
	for level := s; level != nil; level = level.parent {
		if found := level.find(path, variable == nil); found != nil {
			return found.column(name)
		}
	}
	if variable != nil {
		return variable
	}
	for level := s; level != nil; level = level.parent {
		if i := slices.IndexFunc(level.sources, func(from *source) bool { return from.alias == name }); i >= 0 {
			return level.sources[i]
		}
	}
	return unknown("the name " + strings.Join(path, "."))
}

func (s *scope) find(path []string, guess bool) *source {
	var open *source
	for _, from := range s.sources {
		switch {
		case len(path) > 1:
			if from.alias == path[len(path)-2] {
				return from
			}
		case slices.Contains(from.names, path[0]):
			return from
		case from.open && guess && open == nil:
			open = from
		}
	}
	return open
}

// variable returns nil if the frame has none of that name.
func (e *Evaluator) variable(path []string, f *frame) value {
	if len(path) > 1 && f.function != nil && path[0] == f.function.Name.Name && f.variables[path[0]] == nil {
		path = path[1:]
	}
	if v := f.variables[strings.Join(path, ".")]; v != nil {
		return v
	}
	v := f.variables[path[0]]
	for _, field := range path[1:] {
		if v != nil {
			v = e.field(v, field)
		}
	}
	return v
}

// field reads a record's field. A record of one column is held as that column.
func (e *Evaluator) field(record value, name string) value {
	return e.transform(record, func(v value) value {
		if r, ok := v.(*source); ok {
			return r.column(name)
		}
		return v
	})
}

func aliasNames(alias *pg.Alias, names []string) []string {
	renamed := slices.Clone(names)
	for i, name := range alias.GetColnames() {
		if i < len(renamed) {
			renamed[i] = name.GetString_().GetSval()
		} else {
			renamed = append(renamed, name.GetString_().GetSval())
		}
	}
	return renamed
}
