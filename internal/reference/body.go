package reference

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/plpgsql"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlbind"
)

// defaultSearchPath is that of the API and of the postgres role on Supabase.
var defaultSearchPath = []string{"public", "extensions"}

// holeName stands for what code splices into SQL at run time.
const holeName = "rlsvet_hole"

func (b *Binder) ofRawSQL(sql app.Text) []Ref {
	text := strings.ReplaceAll(sql.Value, app.Hole, holeName)
	q := &query{Binder: b, env: sqlbind.Env{Catalog: b.catalog, SearchPath: defaultSearchPath}}
	q.bindText(text, func(offset int) int { return offset })
	refs := slices.DeleteFunc(q.refs, func(ref Ref) bool {
		// What is spliced in could add a table, an alias or a WITH query.
		return strings.Contains(ref.Name.String()+ref.Column, holeName) || ref.Missing && ref.Kind == Column && text != sql.Value
	})
	slices.SortStableFunc(refs, func(a, b Ref) int { return a.At.Compare(b.At) })
	in := b.locator(sql.At)
	var previous, placed source.Span
	for i, ref := range refs {
		if ref.At != previous {
			previous, placed = ref.At, in.next(text[ref.At.Start:ref.At.End])
		}
		refs[i].At = placed
	}
	return refs
}

// OfFunction lists what the body of a SQL or PL/pgSQL function names, other
// than in the commands that it builds at run time.
func (b *Binder) OfFunction(f *catalog.Function) []Ref {
	q := &query{Binder: b, env: sqlbind.Env{Catalog: b.catalog, SearchPath: searchPathOf(f)}, inFunction: true}
	switch f.Language {
	case "sql":
		q.bindText(f.Body, func(offset int) int { return offset })
	case "plpgsql":
		if body, err := plpgsql.Parse(f.Body); err == nil {
			q.bindBlock(body, b.tablesTriggering(f))
		}
	}
	// A body with doubled quotes, or one that was rewritten, has other offsets.
	verbatim := f.BodyAt.IsValid() && f.BodyAt.End-f.BodyAt.Start == len(f.Body)
	for i, ref := range q.refs {
		if q.refs[i].At = f.DefinedAt; verbatim {
			q.refs[i].At = source.Span{File: f.BodyAt.File, Start: f.BodyAt.Start + ref.At.Start, End: f.BodyAt.Start + ref.At.End}
		}
	}
	return q.refs
}

func (b *Binder) tablesTriggering(f *catalog.Function) []*catalog.Relation {
	if !f.IsTrigger() {
		return nil
	}
	return slices.DeleteFunc(b.catalog.SortedRelations(), func(table *catalog.Relation) bool {
		return !slices.ContainsFunc(table.Triggers, func(t *catalog.Trigger) bool { return t.Function == f.Name })
	})
}

// bindBlock binds PL/pgSQL in which NEW and OLD are rows of any of some tables.
func (q *query) bindBlock(body *plpgsql.Block, tables []*catalog.Relation) {
	q.rowTables = tables
	plpgsql.Walk(func(statement plpgsql.Statement) {
		for _, sql := range plpgsql.Embedded(statement) {
			q.bindText(sql.Query(), sql.Offset)
		}
		if assign, ok := statement.(*plpgsql.Assign); ok && len(assign.Target.Path) == 2 && assign.Target.Path[0] == "new" {
			q.rowField(assign.Target.Path[1], catalog.Update, source.Span{Start: assign.Start, End: assign.End})
		}
	}, body)
}

// rowField binds a field of NEW or OLD.
func (q *query) rowField(name string, command catalog.Privilege, at source.Span) {
	for _, table := range q.rowTables {
		q.refs = append(q.refs, q.column(table, name, command, at))
	}
}

func searchPathOf(f *catalog.Function) []string {
	setting, ok := f.Settings["search_path"]
	if !ok {
		return defaultSearchPath
	}
	return slices.DeleteFunc(sqlast.SplitSearchPath(setting), func(schema string) bool { return schema == "$user" || strings.HasPrefix(schema, "pg_") })
}
