package interp

import (
	"errors"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/plpgsql"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqleval"
	"github.com/rlsvet/rlsvet/internal/sqllex"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// parse returns nil for a text that is not one statement.
func (s *Session) parse(sql string) *pg.Node {
	tree, parsed := s.trees[sql]
	if !parsed {
		s.steps -= len(sql) / 4
		var err error
		if tree, err = sqlast.ParseStatement(sql); errors.Is(err, sqlast.ErrTooComplex) {
			s.gap(err.Error())
		}
		s.trees[sql] = tree
	}
	return tree
}

func (s *Session) eval(expr *plpgsql.SQL) value { return s.query(expr.Query()).Scalar() }

func (s *Session) query(sql string) *table {
	tree := s.parse(sql)
	if tree == nil {
		return sqlvalue.Phantom(sqlvalue.Unsupported("SQL that does not parse"))
	}
	if call := tree.GetCallStmt(); call != nil {
		return sqlvalue.Single(s.checked(sqleval.Expr(env{s}, &pg.Node{Node: &pg.Node_FuncCall{FuncCall: call.Funccall}})))
	}
	rows := sqleval.Query(env{s}, tree)
	doubt := rows.Doubt()
	for i := range rows.Rows {
		doubt = sqlvalue.Worst(doubt, sqlvalue.DoubtOf(rows.Row(i)))
	}
	if doubt.AtLeast(sqlvalue.Failed) {
		if unsure := rows.Doubt(); unsure != nil && !unsure.AtLeast(sqlvalue.Failed) {
			return sqlvalue.Phantom(unsure.As(sqlvalue.Unknown), rows.Columns...)
		}
		return sqlvalue.Phantom(s.checked(sqlvalue.Of(doubt)).Cause, rows.Columns...)
	}
	return rows
}

func (s *Session) exec(n *plpgsql.Exec) {
	rows := s.rows(&n.Rows)
	if rows == nil {
		return
	}
	count := rows.Count()
	if n.Into != nil {
		if found, _ := count.Int(); n.Into.Strict && count.Cause == nil && found != 1 {
			s.throw(&jump{sqlState: map[bool]string{true: "P0002", false: "P0003"}[found == 0], message: "the query did not return one row"})
		}
		s.assignRow(n.Into.Targets, rows.First())
	}
	if s.frame.rowCount = count; n.Command == nil && (len(rows.Columns) > 0 || rows.Others != nil || len(rows.Rows) > 0) {
		s.setFound(rows.Exists())
	}
}

// rows runs a query, a cursor or an EXECUTE.
func (s *Session) rows(from *plpgsql.Rows) *table {
	if from.Query != nil {
		return s.statement(from.Query.Text)
	}
	var arguments []value
	for _, argument := range from.Arguments {
		arguments = append(arguments, s.eval(argument))
	}
	if from.Command != nil {
		return s.execute(s.eval(from.Command), arguments)
	}
	v := s.frame.find(from.Cursor)
	if v == nil || v.cursor == nil || v.cursor.declared.Cursor == nil || len(arguments) != len(v.cursor.declared.Parameters) {
		return sqlvalue.Phantom(sqlvalue.Unsupported("this use of a cursor"))
	}
	variables := len(s.frame.variables)
	for i, name := range v.cursor.declared.Parameters {
		s.frame.declare(name, nil, arguments[i])
	}
	rows := s.statement(v.cursor.declared.Cursor.Text)
	s.frame.variables = s.frame.variables[:variables]
	return rows
}

// execute runs a text that was put together at run time.
func (s *Session) execute(command value, arguments []value) *table {
	text, p := command.Text(), presence{Cause: command.Cause}
	switch {
	case s.stopped():
		return &table{}
	case command.IsNull() && command.Cause == nil:
		s.throw(&jump{sqlState: "22004", message: "query string argument of EXECUTE is null"})
		return &table{}
	case command.IsNull():
		text, p = sqlvalue.Hole, skipped(command.Cause)
	case !command.Cause.AtLeast(sqlvalue.Guessed):
		p = presence{} // however it is spelled, it does the same
	}
	callee := &frame{body: s.frame.body, bodyAt: s.frame.bodyAt}
	for i, argument := range arguments {
		callee.declare("$"+strconv.Itoa(i+1), nil, argument)
	}
	rows := &table{}
	s.under(p, func() { s.within(callee, func() { rows = s.script(text) }) })
	if command.IsUnknown() {
		return sqlvalue.Phantom(command.Cause.As(sqlvalue.Guessed), rows.Columns...)
	}
	return rows
}

// script runs any number of statements, and returns the rows of the last.
func (s *Session) script(text string) *table {
	rows := &table{}
	for _, sql := range split(text) {
		if s.stopped() {
			break
		}
		rows = s.statement(sql)
	}
	return rows
}

// split cuts a text at the semicolons that are not in brackets or in BEGIN ATOMIC.
func split(text string) []string {
	var statements []string
	start, end, depth, atomic := -1, 0, 0, 0
	for t := range sqllex.Tokens(text) {
		switch {
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		case t.Is("atomic"), t.Is("case") && atomic > 0:
			atomic++
		case t.Is("end") && atomic > 0:
			atomic--
		case t.Is(";") && depth <= 0 && atomic == 0:
			if start >= 0 {
				statements = append(statements, text[start:end])
			}
			start = -1
			continue
		}
		if end = t.End(); start < 0 {
			start = t.Start
		}
	}
	if start >= 0 {
		statements = append(statements, text[start:end])
	}
	return statements
}

func (s *Session) statement(sql string) *table {
	s.steps -= len(sql) / 64
	first := sqllex.Next(sql, 0)
	switch {
	case s.stopped():
	case first.IsAny("insert", "update", "delete", "merge"), first.Is("with") && isWrite(sql):
		return s.write(sql)
	case first.IsAny("select", "with", "values", "table", "call", "("):
		return s.query(sql)
	case first.Is("do"):
		if body := sqlast.Option(s.parse(sql).GetDoStmt().GetArgs(), "as"); body != nil {
			s.do(body.Arg.GetString_().GetSval(), source.Span{})
		}
	case first.IsAny("notify", "analyze", "analyse", "vacuum", "lock", "refresh", "reindex", "cluster", "explain", "show", "listen"):
	default:
		s.command(sql)
	}
	return &table{}
}

// command hands a statement to the host, if it is reached.
func (s *Session) command(sql string) {
	reached := s.reached()
	if reached.Cause != nil {
		s.doubt(sql, reached)
	}
	if !reached.Absent {
		s.apply(sql)
	}
}

func (s *Session) apply(sql string) {
	s.steps -= stepsPerCommand
	s.startSavepoints()
	at := s.locate(sql)
	defer s.system.Changed()
	if len(s.guards) == 0 && s.reached().Cause == nil {
		s.host.Apply(sql, at)
		return
	}
	err := s.host.Run(sql, at)
	if err == nil {
		return
	}
	thrown := &jump{sqlState: "XX000", message: err.Error(), failure: &Failure{At: at, Err: err}}
	var coded interface{ SQLState() string }
	if errors.As(err, &coded) {
		thrown.sqlState = coded.SQLState()
	}
	s.throw(thrown)
}

// locate returns where a command is written or, if it was put together, a place
// of another length, by which the host can tell.
func (s *Session) locate(sql string) source.Span {
	at, body := s.at, s.frame.bodyAt
	if body.IsValid() && body.Contains(at) && at.End <= body.End {
		if i := strings.Index(s.frame.body[at.Start-body.Start:at.End-body.Start], sql); i >= 0 {
			return source.Span{File: at.File, Start: at.Start + i, End: at.Start + i + len(sql)}
		}
	}
	if at.End-at.Start == len(sql) {
		at.End--
	}
	return at
}
