package app

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// sqlPackages send SQL to Postgres.
var sqlPackages = strings.Fields(`pg pg-pool pg-promise postgres postgresjs @db/postgres @neondatabase/serverless @vercel/postgres
	slonik drizzle-orm @prisma/client kysely`)

var sqlStatement = regexp.MustCompile(`(?is)^\s*(?:--[^\n]*\n\s*)*(?:select\s|insert\s+into\s|update\s.*\sset\s|delete\s+from\s|with\s.*\sas\s)`)

// A fragment is SQL that a tag has made, to go inside another.
type fragment struct {
	pieces []string
	// values lie between the pieces.
	values []value
}

// rawSQL runs a call that is given SQL. It returns nil for any other.
func (m *machine) rawSQL(s *symbol, call *invocation) value {
	isPrisma := strings.HasPrefix(call.method, "$queryRaw") || strings.HasPrefix(call.method, "$executeRaw")
	if !isPrisma && !slices.Contains(sqlPackages, s.module) || len(call.args) == 0 || call.node == nil {
		return nil
	}
	if call.arg(0).any(isRows) {
		return call.arg(0) // execute(sql`…`), which ran at its tag
	}
	sql, params := m.sqlText(call)
	if !sqlStatement.MatchString(sql) {
		if call.node.Is(script.Tagged) {
			return one(m.fragmentOf(call))
		}
		return nil
	}
	at := call.argPlace(0)
	if call.node.Is(script.Tagged) {
		at.node = call.node.Kids[1]
	}
	q := m.newQuery(newClient(RoleDirect, place{}), Call{Kind: SQLCall, Operation: "sql", SQL: &Text{at.span(), sql}}, call)
	if m.request != nil {
		m.describeSQL(q, sql, params)
	}
	return m.execute(q)
}

func (m *machine) fragmentOf(call *invocation) *fragment {
	pieces, _ := m.elements(call.arg(0))
	f := &fragment{pieces: []string{""}}
	for i, piece := range pieces {
		spelled, _ := piece.text()
		f.pieces[len(f.pieces)-1] += spelled
		if i == len(pieces)-1 {
			break
		}
		if inner, ok := first[*fragment](call.arg(i + 1)); ok && len(call.arg(i+1)) == 1 && len(f.pieces)+len(inner.pieces) < maxElements {
			f.pieces[len(f.pieces)-1] += inner.pieces[0]
			f.pieces, f.values = append(f.pieces, inner.pieces[1:]...), append(f.values, inner.values...)
		} else {
			f.pieces, f.values = append(f.pieces, ""), append(f.values, call.arg(i+1))
		}
	}
	return f
}

// sqlText returns a call's SQL, and the values of its parameters and then of its holes.
func (m *machine) sqlText(call *invocation) (string, []value) {
	if call.node.Is(script.Tagged) {
		f := m.fragmentOf(call)
		sql := f.pieces[0]
		for i, v := range f.values {
			// A fragment, or a table or column of the same library, is spliced in.
			if s, ok := first[*symbol](v); ok && slices.Contains(sqlPackages, s.module) || v.any(is[*fragment]) || v.any(isRows) {
				sql += Hole + f.pieces[i+1]
			} else {
				sql += fmt.Sprintf("$%d%s", i+1, f.pieces[i+1])
			}
		}
		return sql, f.values
	}
	source, given := call.arg(0), call.arg(1)
	if source.any(is[*object]) {
		source, given = m.member(source, "text"), m.union(m.member(source, "values"), m.member(source, "args")).present()
	}
	spellings, holes := spell(source[len(source)-1:])
	params, ok := m.elements(given)
	if !ok && len(given) > 0 && len(call.args) > 1 {
		params = call.args[1:]
	}
	return spellings[0], slices.Concat(params, holes)
}

func isRows(t thing) bool {
	l, ok := t.(*list)
	return ok && l.isResult
}

// describeSQL gives a query the tables, filters and values of a statement.
func (m *machine) describeSQL(q *query, sql string, params []value) {
	shape := remembered(&m.statements, sql, shapeOf)
	q.tables, q.command, q.subject = shape.tables, shape.command, shape.function
	q.selected = shape.selected
	if len(q.tables) > 0 {
		q.subject = q.tables[0]
	}
	payload := &object{}
	for i, v := range params {
		if column, ok := shape.written[i+1]; ok {
			payload.define(column, v, place{})
		} else if !shape.ignored[i+1] {
			m.addFilter(q, shape.compared[i+1], v)
		}
	}
	q.payload = one(payload)
}

// A sqlShape is what one statement does with its parameters, by their numbers.
type sqlShape struct {
	tables            []catalog.Name
	function          catalog.Name
	command           string
	selected          []string
	compared, written map[int]string
	// ignored are those of LIMIT and OFFSET.
	ignored map[int]bool
}

func shapeOf(sql string) sqlShape {
	shape := sqlShape{command: "select", compared: map[int]string{}, written: map[int]string{}, ignored: map[int]bool{}}
	statement, err := sqlast.ParseStatement(strings.ReplaceAll(sql, Hole, "hole"))
	if err != nil {
		return shape
	}
	shape.selected = selectedBy(statement.GetSelectStmt())
	var subqueries []string
	sqlast.Walk(statement, func(node any) bool {
		switch n := node.(type) {
		case *pg.CommonTableExpr:
			subqueries = append(subqueries, n.GetCtename())
		case *pg.RangeVar:
			shape.tables = append(shape.tables, nameOfRelation(n))
		case *pg.SelectStmt:
			shape.ignored[parameter(n.GetLimitCount())], shape.ignored[parameter(n.GetLimitOffset())] = true, true
		case *pg.FuncCall:
			schema, name := sqlast.SplitName(n.GetFuncname())
			shape.function = cmp.Or(shape.function, catalog.Name{Schema: cmp.Or(schema, "public"), Name: name})
		case *pg.A_Expr:
			shape.compared[parameter(n.GetRexpr())] = sqlast.ExprName(n.GetLexpr())
		default:
			shape.noteWrite(node)
		}
		return true
	})
	shape.tables = slices.DeleteFunc(shape.tables, func(name catalog.Name) bool { return name.Name == "hole" || slices.Contains(subqueries, name.Name) })
	return shape
}

// selectedBy lists the columns that a select list names, or none if it has a *.
func selectedBy(query *pg.SelectStmt) (columns []string) {
	whole := false
	for _, target := range query.GetTargetList() {
		sqlast.Walk(target, func(node any) bool {
			if ref, ok := node.(*pg.ColumnRef); ok {
				last := ref.GetFields()[len(ref.GetFields())-1]
				whole, columns = whole || last.GetAStar() != nil, append(columns, last.GetString_().GetSval())
			}
			return true
		})
	}
	if whole {
		return nil
	}
	return columns
}

func (s *sqlShape) noteWrite(node any) {
	var target *pg.RangeVar
	switch n := node.(type) {
	case *pg.DeleteStmt:
		s.command, target = "delete", n.GetRelation()
	case *pg.UpdateStmt:
		s.command, target = "update", n.GetRelation()
		for _, item := range n.GetTargetList() {
			s.written[parameter(item.GetResTarget().GetVal())] = item.GetResTarget().GetName()
		}
	case *pg.InsertStmt:
		s.command, target = "insert", n.GetRelation()
		for _, row := range n.GetSelectStmt().GetSelectStmt().GetValuesLists() {
			for i, item := range row.GetList().GetItems()[:min(len(row.GetList().GetItems()), len(n.GetCols()))] {
				s.written[parameter(item)] = n.GetCols()[i].GetResTarget().GetName()
			}
		}
	default:
		return
	}
	s.tables = slices.Insert(s.tables, 0, nameOfRelation(target))
}

func nameOfRelation(r *pg.RangeVar) catalog.Name {
	return catalog.Name{Schema: cmp.Or(r.GetSchemaname(), "public"), Name: r.GetRelname()}
}

// parameter returns the n of $n, or 0.
func parameter(expr *pg.Node) int { return int(sqlast.Uncast(expr).GetParamRef().GetNumber()) }
