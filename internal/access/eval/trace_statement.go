package eval

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/plpgsql"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// Generated is the Text of an Apply that stands for a value which the database made for a new row.
const Generated = "generated"

func (t *walker) compute(sql *plpgsql.SQL) value {
	v := t.execute(t.trees.last(sql.Query()), t.scope).scalar()
	if t.steps > maxSteps {
		return unknown(tooLong)
	}
	return v
}

func (t *walker) rowsFrom(from *plpgsql.Rows) *set {
	switch {
	case from.Query != nil:
		return t.execute(t.trees.last(from.Query.Query()), t.scope)
	case from.Command == nil:
		return unknownSet("a cursor")
	}
	command := t.compute(from.Command)
	if text, ok := command.(*logic.Term); ok && text.Kind == logic.Constant {
		inner := *t.scope.frame
		inner.variables = map[string]value{}
		for i, argument := range from.Arguments {
			inner.variables["$"+strconv.Itoa(i+1)] = t.compute(argument)
		}
		return t.execute(t.trees.last(text.Text), &scope{frame: &inner})
	}
	op := &Operation{Command: catalog.Execute, Path: t.path}
	for _, argument := range from.Arguments {
		op.Flows = append(op.Flows, t.flows("", t.compute(argument))...)
	}
	t.record(op)
	return unknownSet("dynamic SQL")
}

// execute records what a statement does, and returns its rows.
func (t *walker) execute(statement *pg.Node, s *scope) *set {
	switch n := sqlast.Unwrap(statement).(type) {
	case *pg.SelectStmt:
		return t.read(n, s)
	case *pg.InsertStmt:
		return t.insert(n, t.define(n.GetWithClause(), s))
	case *pg.UpdateStmt:
		op := Operation{Command: catalog.Update}
		return t.change(op, n.GetRelation(), n.GetFromClause(), n.GetWhereClause(), n.GetTargetList(), n.GetReturningList(), t.define(n.GetWithClause(), s))
	case *pg.DeleteStmt:
		op := Operation{Command: catalog.Delete}
		return t.change(op, n.GetRelation(), n.GetUsingClause(), n.GetWhereClause(), nil, n.GetReturningList(), t.define(n.GetWithClause(), s))
	case *pg.MergeStmt:
		op := Operation{Command: catalog.Update}
		return t.change(op, n.GetRelation(), []*pg.Node{n.GetSourceRelation()}, n.GetJoinCondition(), nil, nil, t.define(n.GetWithClause(), s))
	case *pg.TruncateStmt:
		for _, table := range n.GetRelations() {
			t.change(Operation{Command: catalog.Delete}, table.GetRangeVar(), nil, nil, nil, nil, s)
		}
	case *pg.CallStmt:
		t.invoke(n.GetFunccall(), s, logic.True, true)
	case nil:
		t.Incomplete = "a statement of " + s.frame.function.Name.String() + " does not parse"
		return unknownSet("SQL that does not parse")
	}
	return &set{}
}

// define brings the queries of a WITH into scope, and runs those that write.
func (t *walker) define(with *pg.WithClause, s *scope) *scope {
	for _, node := range with.GetCtes() {
		cte := node.GetCommonTableExpr()
		if query := cte.GetCtequery().GetSelectStmt(); query != nil {
			t.callsIn(query, s)
			s = t.withCTEs(&pg.WithClause{Ctes: []*pg.Node{node}, Recursive: with.GetRecursive()}, s)
			continue
		}
		rows := t.execute(cte.GetCtequery(), s)
		s = &scope{frame: s.frame, parent: s, ctes: map[string]func() *set{cte.GetCtename(): func() *set { return rows }}}
	}
	return s
}

func (t *walker) read(q *pg.SelectStmt, s *scope) *set {
	s = t.define(q.GetWithClause(), s)
	t.callsIn(q, s)
	return t.queryBody(q, s)
}

// level returns the rows of a FROM clause that pass a condition.
func (t *walker) level(from []*pg.Node, where *pg.Node, s *scope) []joining {
	joined := []joining{{when: logic.True}}
	for _, item := range from {
		joined = t.extend(joined, item, s)
	}
	for i, j := range joined {
		joined[i].when = logic.And(j.when, t.condition(where, j.scope(s)).yes)
	}
	return joined
}

// callsIn follows the calls in a query's select list and FROM clause. Their
// results are worked out apart, by inlining.
func (t *walker) callsIn(q *pg.SelectStmt, s *scope) {
	for _, item := range q.GetFromClause() {
		for _, call := range sqlast.Find[*pg.FuncCall](item.GetRangeFunction()) {
			t.invoke(call, s, logic.True, false)
		}
	}
	var rows []joining
	for _, target := range q.GetTargetList() {
		certain := sqlast.Uncast(target.GetResTarget().GetVal()).GetFuncCall()
		sqlast.Walk(target, func(node any) bool {
			call, isCall := node.(*pg.FuncCall)
			if isCall && t.matters(call, s, call == certain) {
				if rows == nil {
					rows = t.level(q.GetFromClause(), q.GetWhereClause(), s)
				}
				for _, j := range rows {
					t.invoke(call, j.scope(s), j.when, call == certain && j.when == logic.True)
				}
			}
			if inner, isQuery := node.(*pg.SelectStmt); isQuery {
				t.callsIn(inner, s)
				return false
			}
			return true
		})
	}
}

// outsideSchemas hold the platform's functions that reach beyond the tables.
var outsideSchemas = []string{"net", "vault", "pgmq", "pgmq_public", "cron", "realtime", "pgsodium", "supabase_functions"}

// outside returns the name of a function that reaches beyond the tables, or the zero Name.
func outside(schema, name string) catalog.Name {
	switch {
	case name == "http" || strings.HasPrefix(name, "http_") && name != "http_header" && name != "http_set_curlopt":
		return catalog.Name{Schema: cmp.Or(schema, "extensions"), Name: name}
	case strings.HasPrefix(name, "dblink"):
		return catalog.Name{Schema: "dblink", Name: name}
	case slices.Contains(outsideSchemas, schema) && name != "topic":
		return catalog.Name{Schema: schema, Name: name}
	}
	return catalog.Name{}
}

// matters reports whether a call can have an effect or, if it is certain to be made, can stop the function.
func (t *walker) matters(call *pg.FuncCall, s *scope, certain bool) bool {
	if f := callee(t.catalog, call, s.frame.path, nil); f != nil {
		does := t.behaviourOf(f)
		return does.acts || certain && does.raises
	}
	return outside(sqlast.SplitName(call.GetFuncname())) != catalog.Name{}
}

func (t *walker) invoke(call *pg.FuncCall, s *scope, when *logic.Formula, certain bool) {
	if !t.matters(call, s, certain) || t.path.and(when) == nil {
		return
	}
	args := make([]value, len(call.GetArgs()))
	for i, arg := range call.GetArgs() {
		if named := arg.GetNamedArgExpr(); named != nil {
			arg = named.GetArg()
		}
		args[i] = t.expr(arg, s)
	}
	switch f := callee(t.catalog, call, s.frame.path, args); {
	case f == nil:
		name := outside(sqlast.SplitName(call.GetFuncname()))
		t.record(&Operation{Command: catalog.Execute, Callee: name, Flows: t.passed(name, call, args), Path: t.path.and(when)})
	case slices.Contains(t.active, f.ID):
	case len(t.active) >= maxTraceDepth:
		t.Incomplete = "its calls are nested too deeply"
		t.path = t.path.and(logic.State(logic.Undecided("the deeply nested function " + f.Name.String())))
	default:
		back := t.follow(t.tracing, newFrame(f, t.arrange(f, call, args), s.frame), t.path.and(when), false)
		if t.spent, t.steps = t.spent+t.steps, 0; certain {
			t.path = back
		}
	}
}

// The parts of an HTTP call that a Flow names.
const (
	URL     = "url"
	Headers = "headers"
)

// httpParameters lists the parameters of pg_net's functions, and of those of the http extension that take no headers.
var httpParameters = map[string][]string{
	"net.http_post": {URL, "body", "params", Headers}, "net.http_get": {URL, "params", Headers}, "net.http_delete": {URL, "params", Headers},
	"extensions.http_post": {URL}, "extensions.http_get": {URL}, "extensions.http_put": {URL},
}

// passed takes apart the arguments of a call that is not followed.
func (t *walker) passed(name catalog.Name, call *pg.FuncCall, args []value) (all []Flow) {
	parameters := httpParameters[name.String()]
	for i, arg := range args {
		parameter := call.GetArgs()[i].GetNamedArgExpr().GetName()
		if parameter == "" && i < len(parameters) {
			parameter = parameters[i]
		}
		for _, flow := range t.flows("", arg) {
			if parameters != nil && (parameter == URL || parameter == Headers) {
				flow.Column = parameter
			}
			all = append(all, flow)
		}
	}
	return all
}

// A behaviour is what the words of a function, and of those that it calls, allow it to do.
type behaviour struct{ acts, raises bool }

func (e *Evaluator) behaviourOf(f *catalog.Function) behaviour {
	var does behaviour
	seen := map[*catalog.Function]bool{f: true}
	for queue := []*catalog.Function{f}; len(queue) > 0 && does != (behaviour{true, true}); queue = queue[1:] {
		own, callees := e.skim(queue[0])
		does = behaviour{does.acts || own.acts, does.raises || own.raises}
		for _, next := range callees {
			if !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return does
}

// A skimmed body is what its words show without a parse.
type skimmed struct {
	behaviour
	callees []*catalog.Function
}

func (e *Evaluator) skim(f *catalog.Function) (behaviour, []*catalog.Function) {
	found := e.trees.skimmed.Get(e.catalog.Graph, f, func() (found skimmed) {
		var previous sqllex.Token
		for token := range sqllex.Tokens(f.Body) {
			switch {
			case token.IsAny("insert", "delete", "merge", "truncate", "execute"), token.Is("update") && !previous.Is("for"):
				found.acts = true
			case token.Is("assert"), previous.Is("raise") && !token.IsAny("notice", "warning", "log", "info", "debug"):
				found.raises = true
			}
			previous = token
		}
		for schema, name := range sqlast.CalledNames(f.Body) {
			found.acts = found.acts || outside(schema, name) != catalog.Name{}
			found.callees = append(found.callees, e.catalog.FindFunctions(schema, name, SearchPath(f, defaultPath))...)
		}
		return found
	})
	return found.behaviour, found.callees
}

// change is an UPDATE or a DELETE.
func (t *walker) change(op Operation, table *pg.RangeVar, from []*pg.Node, where *pg.Node, assignments, returning []*pg.Node, s *scope) *set {
	result := &set{}
	for _, j := range t.level(append([]*pg.Node{{Node: &pg.Node_RangeVar{RangeVar: table}}}, from...), where, s) {
		inner, each := j.scope(s), op
		each.Path = t.path.and(j.when)
		for _, node := range assignments {
			t.noteSelfAssignment(node.GetResTarget())
			each.Flows = append(each.Flows, t.flows(node.GetResTarget().GetName(), t.expr(node.GetResTarget().GetVal(), inner))...)
		}
		if each.Row = j.sources[0].row; each.Row != nil {
			t.record(&each)
		}
		var rows []row
		result.names, rows = t.targets(returning, inner)
		result.rows = append(result.rows, (&set{rows: rows}).under(j.when)...)
	}
	return result
}

// noteSelfAssignment finds "SET x = x" with a variable x, which clashes even where the table's columns are not known.
func (t *walker) noteSelfAssignment(target *pg.ResTarget) {
	f, name := t.scope.frame, target.GetVal().GetColumnRef().GetFields()
	if len(name) == 1 && name[0].GetString_().GetSval() == target.GetName() && f.function.Language == "plpgsql" && f.variables[target.GetName()] != nil {
		f.ambiguous = target.GetName()
	}
}

func (t *walker) insert(n *pg.InsertStmt, s *scope) *set {
	table := t.catalog.FindRelation(n.GetRelation().GetSchemaname(), n.GetRelation().GetRelname(), s.frame.path)
	if table == nil || !table.IsTable() {
		return unknownSet("an insert into " + n.GetRelation().GetRelname())
	}
	var names []string
	for _, column := range n.GetCols() {
		names = append(names, column.GetResTarget().GetName())
	}
	written := t.tableSource(table.Name.Name, t.expander.NewRow(table, false))
	if names == nil {
		names = written.names
	}
	given := arrayOf(null)
	if query := n.GetSelectStmt().GetSelectStmt(); query != nil {
		given = t.read(query, s)
	}
	result := &set{}
	for _, r := range given.rows {
		op := &Operation{Command: catalog.Insert, Row: written.row, Path: t.path.and(r.when), Replaces: replaces(n.GetOnConflictClause())}
		added := &source{alias: written.alias, names: written.names, column: func(name string) value {
			if i := slices.Index(names, name); i >= 0 && i < len(r.values) {
				return r.values[i]
			}
			return t.defaultOf(table.Column(name), s)
		}}
		for _, column := range table.Columns {
			v := added.column(column.Name)
			if op.Flows = append(op.Flows, t.flows(column.Name, v)...); v == null && column.NotNull && r.when == logic.True && len(table.Triggers) == 0 {
				op.Path, t.path = nil, nil
			}
		}
		t.record(op)
		var rows []row
		result.names, rows = t.targets(n.GetReturningList(), joining{sources: []*source{added}}.scope(s))
		result.rows = append(result.rows, (&set{rows: rows}).under(r.when)...)
	}
	return result
}

// replaces reports whether ON CONFLICT sets columns to the new values or the time, and builds on none of the old.
func replaces(conflict *pg.OnConflictClause) bool {
	return len(conflict.GetTargetList()) > 0 && !slices.ContainsFunc(conflict.GetTargetList(), func(target *pg.Node) bool {
		v := target.GetResTarget().GetVal()
		fields := v.GetColumnRef().GetFields()
		isNew := len(fields) == 1 || len(fields) == 2 && fields[0].GetString_().GetSval() == "excluded" // a bare name is a variable
		return !isNew && v.GetSqlvalueFunction() == nil && (v.GetFuncCall() == nil || len(v.GetFuncCall().GetArgs()) > 0)
	})
}

// defaultOf tells a default that names the caller from any other.
func (t *walker) defaultOf(column *catalog.Column, s *scope) value {
	if column != nil && column.Default != nil && strings.Contains(column.Default.SQL, "auth.") {
		return t.text(column.Default.SQL, &scope{frame: &frame{path: defaultPath, definer: s.frame.definer}})
	}
	return apply(Generated)
}
