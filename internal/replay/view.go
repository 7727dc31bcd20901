package replay

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlbind"
	"github.com/rlsvet/rlsvet/internal/sqllex"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

func (r *replayer) createView(s *pg.ViewStmt) {
	if with := s.Query.GetSelectStmt().GetWithClause(); with != nil && with.Location < 0 {
		// The grammar spells out CREATE RECURSIVE VIEW, so its query has no text yet.
		r.executeDeparsed(r.node)
		return
	}
	binding := r.bind(s.Query, sqlbind.Env{})
	if slices.ContainsFunc(binding.Relations, func(ref sqlbind.RelationRef) bool {
		return ref.Relation != nil && ref.Relation.Name.Schema == tempSchema
	}) {
		s.View.Relpersistence = "t"
	}
	columns := outputColumns(binding, s.Aliases)
	view := r.Catalog.Relations[r.newRelationName(s.View)]
	if view != nil && s.Replace && !isAssumed(view) {
		requireKind(view, catalog.View)
		if !view.ColumnsPartial && !binding.OutputPartial {
			requireSameColumns(view, columns)
		}
		set(r, &view.CreatedAt, r.at)
	} else if view == nil || view.Origin == catalog.FromElsewhere || !s.Replace {
		view = r.createRelation(s.View, catalog.View, false)
	}
	r.setOutput(view, columns, binding.OutputPartial)
	set(r, &view.Query, r.storeBound(view.ID, binding, r.queryAfter(s.View)))

	// OR REPLACE keeps no option that it does not repeat.
	set(r, &view.SecurityInvoker, false)
	set(r, &view.SecurityBarrier, false)
	set(r, &view.CheckOption, checkOptions[s.WithCheckOption])
	r.setViewOptions(view, s.Options, false)
	r.did("CREATE VIEW", "view", view.ID)
}

var checkOptions = map[pg.ViewCheckOption]string{
	pg.ViewCheckOption_LOCAL_CHECK_OPTION: "local", pg.ViewCheckOption_CASCADED_CHECK_OPTION: "cascaded",
}

// executeDeparsed runs, as part of the running statement, a node that has no text of its own.
func (r *replayer) executeDeparsed(node *pg.Node) {
	text, err := sqlast.Deparse(node)
	if err == nil {
		node, err = sqlast.ParseStatement(text)
	}
	if err != nil {
		r.skipped(r.text, r.at, "the statement could not be replayed: "+err.Error())
		return
	}
	outer := r.statement
	r.statement = statement{node, text, r.at}
	r.execute(node)
	r.statement = outer
}

// queryAfter is the extent of the query of a view, without a closing WITH clause.
func (r *replayer) queryAfter(name *pg.RangeVar) extent {
	query := extent{start: sqlast.After(r.text, int(name.Location), "as")}
	var last []sqllex.Token
	for t := sqllex.Next(r.text, query.start); t.Kind != sqllex.EOF && !t.Is(";"); t = sqllex.Next(r.text, t.End()) {
		last = append(last[max(0, len(last)-4):], t)
	}
	if len(last) == 0 {
		return extent{query.start, query.start}
	}
	query.end = last[len(last)-1].End()
	if last[len(last)-1].IsAny("option", "data") {
		for i := len(last) - 2; i > 0 && last[i].IsAny("with", "no", "check", "local", "cascaded"); i-- {
			if last[i].Is("with") {
				query.end = last[i-1].End()
			}
		}
	}
	return query
}

func outputColumns(binding *sqlbind.Binding, aliases []*pg.Node) []sqlbind.Column {
	columns := slices.Clone(binding.Output)
	for i, alias := range sqlast.Strings(aliases) {
		if i == len(columns) {
			columns = append(columns, sqlbind.Column{})
		}
		columns[i].Name = alias
	}
	return columns
}

// requireSameColumns lets OR REPLACE only add columns at the end.
func requireSameColumns(view *catalog.Relation, columns []sqlbind.Column) {
	subject := Subject{Class: "relation", Object: view.Name}
	old := without(view.Columns, func(c *catalog.Column) bool { return c.Assumed })
	if len(columns) < len(old) {
		refuse(subject, invalidTableDefinition, "cannot drop columns from view")
	}
	for i, column := range old {
		if column.Name != columns[i].Name {
			refuse(subject, invalidTableDefinition, `cannot change name of view column "%s" to "%s"`, column.Name, columns[i].Name)
		}
	}
}

// setOutput gives a relation the columns of its query. Those that it has keep their grants.
func (r *replayer) setOutput(rel *catalog.Relation, columns []sqlbind.Column, partial bool) {
	set(r, &rel.ColumnsPartial, partial)
	seen := make(map[string]bool, len(columns))
	for _, output := range columns {
		if seen[output.Name] && !partial {
			refuse(partOf(rel, "column", output.Name), duplicateColumn, `column "%s" specified more than once`, output.Name)
		}
		seen[output.Name] = true
		if old := rel.Column(output.Name); old == nil || old.Assumed {
			r.newColumn(rel, output.Name, output.Type)
		}
	}
}

func (r *replayer) setViewOptions(view *catalog.Relation, options []*pg.Node, reset bool) {
	for _, node := range options {
		option := node.GetDefElem()
		if !slices.Contains([]string{"security_invoker", "security_barrier", "check_option"}, option.Defname) {
			continue
		}
		if view.Kind != catalog.View && !isAssumed(view) && !reset {
			refuse(Subject{Class: "relation", Object: view.Name}, invalidParameterValue, `unrecognized parameter "%s"`, option.Defname)
		}
		value := strings.ToLower(optionValue(option))
		if _, isBool := sqlvalue.ParseBool(value); option.Defname != "check_option" && option.Arg != nil && !isBool {
			refuse(Subject{Class: "relation", Object: view.Name}, invalidParameterValue, `invalid value for boolean option "%s": %s`, option.Defname, value)
		}
		switch option.Defname {
		case "security_invoker":
			set(r, &view.SecurityInvoker, !reset && isOn(option))
		case "security_barrier":
			set(r, &view.SecurityBarrier, !reset && isOn(option))
		default:
			set(r, &view.CheckOption, value)
		}
	}
}

func (r *replayer) createTableAs(s *pg.CreateTableAsStmt) {
	if s.Objtype != pg.ObjectType_OBJECT_MATVIEW {
		r.createFromQuery(s.Into, s.Query, s.IfNotExists, "CREATE TABLE AS")
		return
	}
	binding := r.bind(s.Query, sqlbind.Env{})
	if view := r.createRelation(s.Into.Rel, catalog.MaterializedView, s.IfNotExists); view != nil {
		r.setViewOptions(view, s.Into.Options, false)
		r.setOutput(view, outputColumns(binding, s.Into.ColNames), binding.OutputPartial)
		set(r, &view.Query, r.storeBound(view.ID, binding, r.queryAfter(s.Into.Rel)))
		r.did("CREATE MATERIALIZED VIEW", "materialized view", view.ID)
	}
}

// createFromQuery makes a table that has only the names and types of a query's columns.
func (r *replayer) createFromQuery(into *pg.IntoClause, query *pg.Node, ifNotExists bool, tag string) {
	binding := r.bind(query, sqlbind.Env{})
	if table := r.createRelation(into.Rel, catalog.Table, ifNotExists); table != nil {
		r.setOutput(table, outputColumns(binding, into.ColNames), binding.OutputPartial || query.GetSelectStmt() == nil)
		r.dropAtCommit(table, into.OnCommit)
		r.ranCode(r.code.Write(r.text, r.at))
		r.did(tag, "table", table.ID)
	}
}
