package reference

import (
	"slices"
	"strings"
	"sync"

	"github.com/rlsvet/rlsvet/internal/access/watched"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/memo"
	"github.com/rlsvet/rlsvet/internal/plpgsql"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// defaultSearchPath is that of the API and of the postgres role on Supabase.
var defaultSearchPath = []string{"public", "extensions"}

// holeName stands for what code splices into SQL at run time.
const holeName = "rlsvet_hole"

// An SQLBinder lists what function bodies and raw SQL name. Parsing them is
// slow, so an answer lasts from run to run, until an object that it looked up
// changes. It is safe for concurrent use.
type SQLBinder struct {
	catalog *catalog.Catalog
	restore func() *memo.Graph

	mu sync.Mutex
	// The rest is set by the first question.
	objects    *watched.Catalog
	wasRemoved func(Ref) bool
	inFunction func(*catalog.Function) []Ref
	inText     func(string) []Ref
	learned    bool
}

// NewSQLBinder takes a function that gives the answers of an earlier run, if any.
func NewSQLBinder(c *catalog.Catalog, restore func() *memo.Graph) *SQLBinder {
	return &SQLBinder{catalog: c, restore: restore}
}

func (b *SQLBinder) open() {
	if b.objects != nil {
		return
	}
	g := b.restore()
	b.objects = watched.New(b.catalog, g)
	b.wasRemoved = memo.Watch(g, "removed", func(ref Ref) bool { return removalOf(b.catalog, ref) != nil })
	b.inFunction, b.inText = memo.Keep(g, "names in function", b.bindFunction), memo.Keep(g, "names in text", b.bindRawSQL)
}

// Learned returns the answers to keep for the next run, unless it has them all already.
func (b *SQLBinder) Learned() (answers memo.Saved, isNew bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.learned {
		return answers, false
	}
	b.learned = false
	return b.objects.Graph.Save(), true
}

// OfFunction lists what the body of a SQL or PL/pgSQL function names, other
// than in the commands that it builds at run time. The caller must not change the list.
func (b *SQLBinder) OfFunction(f *catalog.Function) []Ref {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open()
	return b.inFunction(f)
}

// ofText gives spans that count from the start of the text.
func (b *SQLBinder) ofText(text string) []Ref {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open()
	return b.inText(text)
}

func (b *SQLBinder) newQuery(searchPath []string) *query {
	b.learned = true
	return &query{objects: b.objects, wasRemoved: b.wasRemoved, searchPath: searchPath}
}

func (b *SQLBinder) bindRawSQL(sql string) []Ref {
	q, text := b.newQuery(defaultSearchPath), fillHoles(sql)
	q.bindText(text, func(offset int) int { return offset })
	refs := slices.DeleteFunc(q.refs, func(ref Ref) bool {
		// What is spliced in could add a table, an alias or a WITH query.
		return strings.Contains(ref.Name.String()+ref.Column, holeName) || ref.Missing && ref.Kind == Column && text != sql
	})
	slices.SortStableFunc(refs, func(a, b Ref) int { return a.At.Compare(b.At) })
	return refs
}

func fillHoles(sql string) string { return strings.ReplaceAll(sql, app.Hole, holeName) }

func (b *SQLBinder) bindFunction(f *catalog.Function) []Ref {
	q := b.newQuery(searchPathOf(f))
	q.inFunction = true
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

func (b *SQLBinder) tablesTriggering(f *catalog.Function) []*catalog.Relation {
	if !f.IsTrigger() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(b.objects.AllRelations()), func(table *catalog.Relation) bool {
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
		q.refs = append(q.refs, columnOf(q.objects, table, name, command, at))
	}
}

func searchPathOf(f *catalog.Function) []string {
	setting, ok := f.Settings["search_path"]
	if !ok {
		return defaultSearchPath
	}
	return slices.DeleteFunc(sqlast.SplitSearchPath(setting), func(schema string) bool { return schema == "$user" || strings.HasPrefix(schema, "pg_") })
}
