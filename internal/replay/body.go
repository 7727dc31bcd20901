package replay

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlbind"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// setStandardBody stores a BEGIN ATOMIC or RETURN body, which is bound at once, as a view is.
func (r *replayer) setStandardBody(f *catalog.Function, body *pg.Node) {
	var text string
	afterParameters := r.openingBracket(0).Start // the function may itself be called atomic
	if body.GetReturnStmt() != nil {
		where := r.exprAfter(afterParameters, "return")
		text, f.BodyAt = "SELECT "+r.text[where.start:where.end], r.within(where.start, where.end)
	} else {
		start := sqlast.After(r.text, afterParameters, "atomic")
		end := start
		for t := sqllex.Next(r.text, start); t.Kind != sqllex.EOF; t = sqllex.Next(r.text, t.End()) {
			if t.Is("end") {
				end = t.Start
			}
		}
		text, f.BodyAt = returnsAsSelects(r.text[start:end]), r.within(start, end)
	}
	f.Body = strings.Clone(text)
	if binding := bindScript(sqlbind.Env{Catalog: r.Catalog, SearchPath: r.searchPath()}, text); binding != nil {
		f.Body, f.Uses = binding.Render(text, 0, len(text)), binding.Uses()
	}
}

// returnsAsSelects makes plain SQL of the statements in BEGIN ATOMIC. The two words are equally long.
func returnsAsSelects(body string) string {
	plain, atStart := []byte(body), true
	for t := range sqllex.Tokens(body) {
		if atStart && t.Is("return") {
			copy(plain[t.Start:], "SELECT")
		}
		atStart = t.Is(";")
	}
	return string(plain)
}

// bindScript binds any number of statements as one, or returns nil if they do not parse.
func bindScript(env sqlbind.Env, sql string) *sqlbind.Binding {
	statements, err := sqlast.Parse(sql)
	if err != nil {
		return nil
	}
	var nodes []*pg.Node
	for _, s := range statements {
		nodes = append(nodes, s.Stmt)
	}
	return sqlbind.Bind(env, pg.MakeListNode(nodes))
}

// checkBody reports the missing tables of a SQL function, which Postgres looks up
// when the function is created. It looks up nothing for PL/pgSQL.
func (r *replayer) checkBody(f *catalog.Function) {
	polymorphic := slices.ContainsFunc(f.Parameters, func(p catalog.Parameter) bool { return strings.HasPrefix(p.Type, "any") })
	_, ownChecks := f.Settings["check_function_bodies"]
	if f.Language != "sql" || polymorphic || ownChecks || r.current.trustsBodies || r.project.Declarative || r.origin != catalog.FromProject {
		return
	}
	outer := r.current
	defer func() { r.current = outer }()
	if setting, found := f.Settings["search_path"]; found {
		r.current.path = sqlast.SplitSearchPath(setting)
	}
	if !r.mayLackTable(f.Body) {
		return
	}
	if binding := bindScript(sqlbind.Env{Catalog: r.Catalog, SearchPath: r.searchPath()}, f.Body); binding != nil {
		for _, ref := range binding.Relations {
			if ref.Relation == nil {
				r.missingRelation(ref.Node, "relation")
			}
		}
	}
}

// mayLackTable spares nearly every body from being parsed.
func (r *replayer) mayLackTable(body string) bool {
	path := r.searchPath()
	defined := map[string]bool{} // by WITH, as far as tokens can tell
	var previous sqllex.Token
	for t := sqllex.Next(body, 0); t.Kind != sqllex.EOF; previous, t = t, sqllex.Next(body, t.End()) {
		if t.Is("as") && sqllex.Next(body, t.End()).IsAny("(", "materialized") {
			name, _ := sqlast.Identifier(previous)
			defined[name] = true
		}
		if !t.IsAny("from", "join", "into", "update") || previous.IsAny("distinct", "do", "for") {
			continue
		}
		parts, end := sqlast.DottedName(body, t.End())
		switch {
		case len(parts) == 0, parts[0] == "lateral", !t.Is("into") && sqllex.Next(body, end).Is("("):
		case len(parts) == 1 && !defined[parts[0]] && r.Catalog.FindRelation("", parts[0], path) == nil:
			return true
		case len(parts) == 2 && r.Catalog.FindRelation(parts[0], parts[1], nil) == nil:
			return true
		}
	}
	return false
}
