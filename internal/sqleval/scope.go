package sqleval

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// A scope is one level of a query, positioned on one row.
type scope struct {
	env    Env
	outer  *scope
	common map[string]*table // the WITH queries
	// sources are the items of FROM that have been joined so far.
	sources []source
	current tuple
	// group holds the rows that aggregates fold.
	group []tuple
	// expanded holds the present element of each set-returning call in the select list.
	expanded map[*pg.FuncCall]value
}

// A source is one item of FROM.
type source struct {
	name    string
	columns []string
	// scalar marks a function with one column, whose alias stands for that value.
	scalar bool
	// others is the doubt in a column that is not listed, if there may be any.
	others *sqlvalue.Cause
}

// A tuple is one row of each source.
type tuple struct {
	rows     []cursor
	presence sqlvalue.Presence
}

// A cursor with no table is the row of NULLs that an outer join adds.
type cursor struct {
	table *table
	row   int
}

func (t tuple) with(row cursor, presence sqlvalue.Presence) tuple {
	return tuple{append(slices.Clip(t.rows), row), t.presence.And(presence)}
}

func (s *scope) inner() *scope { return &scope{env: s.env, outer: s} }

// presence is how sure it is that the present row of every level is there.
func (s *scope) presence() sqlvalue.Presence {
	if s == nil {
		return sqlvalue.Presence{}
	}
	return s.current.presence.And(s.outer.presence())
}

func (s *scope) cell(source, column int) value {
	if source >= len(s.current.rows) || s.current.rows[source].table == nil {
		return value{}
	}
	at := s.current.rows[source]
	if column >= len(at.table.Columns) {
		return sqlvalue.Of(at.table.Others)
	}
	return at.table.Cell(at.row, column)
}

func (s *scope) record(source int) value {
	if s.sources[source].scalar {
		return s.cell(source, 0)
	}
	record := sqlvalue.Record{Names: s.sources[source].columns}
	for column := range record.Names {
		record.Values = append(record.Values, s.cell(source, column))
	}
	return sqlvalue.Of(record)
}

// splitPath returns a column's name, and its table's or "".
func splitPath(path []string) (qualifier, name string) {
	if len(path) > 1 {
		qualifier = path[len(path)-2]
	}
	return qualifier, path[len(path)-1]
}

// locate finds a column among the sources of this level.
func (s *scope) locate(path []string) (source, column int, found bool) {
	qualifier, name := splitPath(path)
	for i, candidate := range s.sources {
		if qualifier == "" || qualifier == candidate.name {
			if column = slices.Index(candidate.columns, name); column >= 0 {
				return i, column, true
			}
		}
	}
	return 0, 0, false
}

func (s *scope) resolve(path []string) value {
	if s.env.PrefersVariables() {
		if v, found := s.env.Variable(path); found {
			return v
		}
	}
	for level := s; level != nil; level = level.outer {
		if source, column, found := level.locate(path); found {
			return level.cell(source, column)
		}
	}
	if v, found := s.env.Variable(path); found {
		return v
	}
	qualifier, name := splitPath(path)
	for level := s; level != nil; level = level.outer {
		for i, candidate := range level.sources {
			switch {
			case qualifier == "" && name == candidate.name, qualifier == candidate.name && name == "*":
				return level.record(i)
			case candidate.others != nil && (qualifier == "" || qualifier == candidate.name):
				return sqlvalue.Of(candidate.others)
			}
		}
	}
	return unsupported("the name " + name)
}

func (s *scope) relation(name *pg.RangeVar) *table {
	for level := s; level != nil && name.Schemaname == ""; level = level.outer {
		if t := level.common[name.Relname]; t != nil {
			return t
		}
	}
	return s.env.Table(name.Schemaname, name.Relname)
}
