package reference

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/access/watched"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlbind"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// A query collects the references in SQL that Postgres resolves when it runs.
// Their spans have no file, and count from the start of the SQL.
type query struct {
	objects    *watched.Catalog
	wasRemoved func(Ref) bool
	searchPath []string
	// inFunction says that a bare name may be a variable.
	inFunction bool
	// rowTables are the tables whose triggers run the function.
	rowTables []*catalog.Relation
	// created names the relations that earlier statements made.
	created []string
	refs    []Ref

	// These describe the statement being bound. writes is keyed by location.
	span   func(location int) source.Span
	writes map[int]catalog.Privilege
}

// bindText binds the statements of a text. What does not parse names nothing.
func (q *query) bindText(text string, place func(offset int) int) {
	statements, err := sqlast.Parse(text)
	if err != nil {
		return
	}
	q.span = func(location int) source.Span {
		token := sqllex.Next(text, max(0, location))
		// Point at the last part of a dotted name.
		for dot := sqllex.Next(text, token.End()); dot.Is("."); dot = sqllex.Next(text, token.End()) {
			token = sqllex.Next(text, dot.End())
		}
		return source.Span{Start: place(token.Start), End: place(token.End())}
	}
	for _, statement := range statements {
		switch n := sqlast.Unwrap(statement.Stmt).(type) {
		case *pg.SelectStmt, *pg.InsertStmt, *pg.UpdateStmt, *pg.DeleteStmt, *pg.MergeStmt, *pg.CallStmt:
			q.bind(statement.Stmt)
		case *pg.TruncateStmt:
			for _, table := range sqlast.Find[*pg.RangeVar](n) {
				q.relation(table, q.objects.FindRelation(table.Schemaname, table.Relname, q.searchPath), catalog.Truncate)
			}
		case *pg.CreateStmt:
			q.created = append(q.created, n.Relation.GetRelname())
		case *pg.CreateTableAsStmt:
			q.bind(n.Query)
			q.created = append(q.created, n.Into.GetRel().GetRelname())
		}
	}
}

func (q *query) bind(statement *pg.Node) {
	q.writes = writesIn(statement)
	binding := sqlbind.Bind(sqlbind.Env{Catalog: q.objects, SearchPath: q.searchPath}, statement)
	for _, ref := range binding.Relations {
		q.relation(ref.Node, ref.Relation, q.commandAt(int(ref.Node.Location)))
	}
	for _, ref := range binding.Columns {
		q.columnRef(ref, binding)
	}
	for _, ref := range binding.Functions {
		q.function(ref)
	}
}

func (q *query) commandAt(location int) catalog.Privilege {
	return cmp.Or(q.writes[location], catalog.Select)
}

var mergeCommands = map[pg.CmdType]catalog.Privilege{
	pg.CmdType_CMD_INSERT: catalog.Insert,
	pg.CmdType_CMD_UPDATE: catalog.Update,
	pg.CmdType_CMD_DELETE: catalog.Delete,
}

// writesIn gives the command for the location of each table and column that a
// statement writes.
func writesIn(statement *pg.Node) map[int]catalog.Privilege {
	writes := map[int]catalog.Privilege{}
	note := func(table *pg.RangeVar, command catalog.Privilege, columns []*pg.Node) {
		writes[int(table.GetLocation())] |= command
		for _, column := range columns {
			writes[int(column.GetResTarget().GetLocation())] = command
		}
	}
	sqlast.Walk(statement, func(node any) bool {
		switch n := node.(type) {
		case *pg.InsertStmt:
			note(n.Relation, catalog.Insert, n.Cols)
			if set := n.OnConflictClause.GetTargetList(); len(set) > 0 {
				note(n.Relation, catalog.Update, set)
			}
		case *pg.UpdateStmt:
			note(n.Relation, catalog.Update, n.TargetList)
		case *pg.DeleteStmt:
			note(n.Relation, catalog.Delete, nil)
		case *pg.MergeStmt:
			for _, when := range n.MergeWhenClauses {
				note(n.Relation, mergeCommands[when.GetMergeWhenClause().GetCommandType()], when.GetMergeWhenClause().GetTargetList())
			}
		}
		return true
	})
	return writes
}

func (q *query) relation(n *pg.RangeVar, found *catalog.Relation, command catalog.Privilege) {
	ref := Ref{Kind: Relation, Command: command, At: q.span(int(n.Location))}
	if found != nil {
		ref.Name = found.Name
	} else if ref.Name, ref.Missing = q.projectName(n.Schemaname, n.Relname); !ref.Missing || slices.Contains(q.created, n.Relname) {
		return
	}
	q.refs = append(q.refs, ref)
}

// projectName qualifies a name that was not found, and says whether it would
// lie in a schema whose objects the migrations make.
func (q *query) projectName(schema, name string) (catalog.Name, bool) {
	if schema == "" && len(q.searchPath) > 0 {
		schema = q.searchPath[0]
	}
	s := q.objects.Frame.Schemas[schema]
	return catalog.Name{Schema: schema, Name: name}, schema == "public" || s != nil && s.Origin == catalog.FromProject
}

func (q *query) function(call sqlbind.FunctionRef) {
	schema, name := sqlast.SplitName(call.Node.Funcname)
	ref := Ref{Kind: Function, Command: catalog.Execute, At: q.span(int(call.Node.Location))}
	if overloads := q.objects.FindFunctions(schema, name, q.searchPath); len(overloads) > 0 {
		ref.Name = cmp.Or(call.Function, overloads[0]).Name
	} else if ref.Name, ref.Missing = q.projectName(schema, name); !ref.Missing || schema == "" && !q.wasRemoved(Ref{Kind: Function, Name: ref.Name}) {
		// A bare name may belong to an extension whose members we do not know.
		return
	}
	q.refs = append(q.refs, ref)
}

func (q *query) columnRef(ref sqlbind.ColumnRef, binding *sqlbind.Binding) {
	command, at := q.commandAt(ref.Location), q.span(ref.Location)
	mayBeVariable := q.inFunction && ref.Qualifier == "" && command == catalog.Select
	switch {
	case ref.Column != nil:
		q.refs = append(q.refs, columnOf(q.objects, ref.Relation, ref.Column.Name, command, at))
	case ref.NoTable && (ref.Qualifier == "new" || ref.Qualifier == "old"):
		q.rowField(ref.Name, command, at)
	case !ref.Missing || ref.NoTable || mayBeVariable:
	case ref.Relation != nil:
		q.refs = append(q.refs, columnOf(q.objects, ref.Relation, ref.Name, command, at))
	default:
		// Of several tables, blame only one that had the column.
		for _, table := range binding.Relations {
			if table.Relation == nil {
				continue
			}
			if column := columnOf(q.objects, table.Relation, ref.Name, command, at); column.Missing && q.wasRemoved(Ref{Kind: Column, Name: column.Name, Column: column.Column}) {
				q.refs = append(q.refs, column)
				return
			}
		}
	}
}
