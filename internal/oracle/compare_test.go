package oracle

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/sqlequal"
)

const separator = " > "

// A fact is one thing that a catalog says. Its key is a path: "relation public.notes > column id > type".
type fact struct {
	text string
	// same, if set, compares by meaning where the texts differ.
	same    func(other fact) sqlequal.Verdict
	meaning func() sqlequal.Meaning
	body    sqlequal.Body
}

// facts describes the project's objects, and what a project can do to the platform's.
type facts struct {
	*catalog.Catalog
	all map[string]fact
	// doubted lists the keys of the objects that a statement with an unknown effect may have changed.
	doubted []string
}

// differences lists where a replayed catalog departs from Postgres's. What replay
// has declared unknown is counted apart.
func differences(replayed, actual *catalog.Catalog) (wrong, unknown []string) {
	got, want := describe(replayed, replayed), describe(actual, replayed)
	keys := slices.Concat(slices.Collect(maps.Keys(got.all)), slices.Collect(maps.Keys(want.all)))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		g, inReplay := got.all[key]
		w, inPostgres := want.all[key]
		verdict := sqlequal.Different
		switch {
		case !inReplay && !got.hasParentOf(key), !inPostgres && !want.hasParentOf(key), inReplay && inPostgres && g.text == w.text:
			continue
		case !inReplay:
			g.text, w.text = "(absent)", "(present) "+w.text
		case !inPostgres:
			g.text, w.text = "(present) "+g.text, "(absent)"
		case g.same != nil && w.same != nil:
			verdict = g.same(w)
		case strings.HasSuffix(key, separator+queryType) && (g.text == "" || withoutLength(g.text) == withoutLength(w.text)):
			continue
		case strings.HasSuffix(key, separator+"type") && sqlequal.SameType(g.text, w.text):
			continue
		case g.text == "" && strings.HasSuffix(key, separator+"type"):
			verdict = sqlequal.Unknown
		}
		root, _, _ := strings.Cut(key, separator)
		_, rootKnown := got.all[root]
		line := fmt.Sprintf("%s\n\treplay:   %s\n\tpostgres: %s", key, oneLine(g.text), oneLine(w.text))
		switch {
		case verdict == sqlequal.Same:
		case verdict == sqlequal.Unknown, slices.Contains(got.doubted, root), !rootKnown && len(replayed.Doubts) > 0:
			unknown = append(unknown, line)
		default:
			wrong = append(wrong, line)
		}
	}
	return wrong, unknown
}

// queryType is the type of a view's column. Replay need not know it or its length, but must not be wrong.
const queryType = "type of query"

var length = regexp.MustCompile(`\(.*\)`)

func withoutLength(typ string) string { return length.ReplaceAllString(typ, "") }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (f *facts) hasParentOf(key string) bool {
	end := strings.LastIndex(key, separator)
	_, found := f.all[key[:max(0, end)]]
	return end < 0 || found
}

// describe takes replay's word for what is the platform's, since a live database does not record it.
func describe(c, replayed *catalog.Catalog) *facts {
	f := &facts{Catalog: c, all: map[string]fact{}}
	for name, r := range c.Relations {
		known := replayed.Relations[name]
		if r.Origin == catalog.FromProject && known == nil || known != nil && known.Origin != catalog.FromExtension {
			f.relation(r, known == nil || known.Origin != catalog.FromPlatform)
		}
	}
	for name, overloads := range c.Functions {
		for _, function := range overloads {
			i := slices.IndexFunc(replayed.Functions[name], func(g *catalog.Function) bool { return g.Signature() == function.Signature() })
			if i < 0 && function.Origin == catalog.FromProject || i >= 0 && replayed.Functions[name][i].Origin == catalog.FromProject {
				f.function(function)
			}
		}
	}
	for _, t := range c.Types {
		if t.Origin == catalog.FromProject {
			f.dataType(t)
		}
	}
	f.database()
	return f
}

// object records that something exists, with pairs of a field's name and its value.
func (f *facts) object(key string, id catalog.ID, fields ...any) string {
	f.all[key] = fact{}
	for pair := range slices.Chunk(fields, 2) {
		f.all[fmt.Sprint(key, separator, pair[0])] = fact{text: fmt.Sprint(pair[1])}
	}
	if slices.ContainsFunc(f.Doubts, func(d catalog.Doubt) bool { return slices.Contains(d.Objects, id) }) {
		f.doubted = append(f.doubted, key)
	}
	return key + separator
}

func (f *facts) sql(key, text string, meaning func() sqlequal.Meaning) {
	f.all[key] = fact{text: text, meaning: meaning, same: func(other fact) sqlequal.Verdict {
		return sqlequal.Compare(meaning(), other.meaning())
	}}
}

func (f *facts) expr(key string, table *catalog.Relation, e *catalog.Expr) {
	if e != nil {
		f.sql(key, e.SQL, func() sqlequal.Meaning { return sqlequal.Expr(f.Catalog, table, e.SQL) })
	}
}

func (f *facts) acl(prefix string, acl catalog.ACL) {
	held, grantable := map[string]catalog.Privilege{}, map[string]catalog.Privilege{}
	for _, g := range acl {
		// Replay follows the project's config on whether MAINTAIN exists, and the test's server may not.
		if held[g.Grantee] |= g.Privileges &^ catalog.Maintain; g.GrantOption {
			grantable[g.Grantee] |= g.Privileges &^ catalog.Maintain
		}
	}
	for grantee, privileges := range held {
		if privileges != 0 {
			f.all[prefix+"grant to "+grantee] = fact{text: fmt.Sprintf("%s (grantable: %s)", privileges, grantable[grantee])}
		}
	}
}

func (f *facts) relation(r *catalog.Relation, inFull bool) {
	prefix := f.object("relation "+r.Name.String(), r.ID, "rls", r.RLS, "forced", r.RLSForced)
	f.acl(prefix, r.ACL)
	for _, p := range r.Policies {
		policy := f.object(prefix+"policy "+p.Name, 0, "commands", p.Commands, "permissive", p.Permissive, "roles", p.Roles)
		f.expr(policy+"using", r, p.Using)
		f.expr(policy+"with check", r, p.WithCheck)
	}
	for _, t := range r.Triggers {
		f.expr(f.object(prefix+"trigger "+t.Name, 0, "timing", t.Timing, "events", t.Events, "columns", t.Columns, "per row", t.PerRow,
			"function", t.Function, "arguments", t.Arguments, "disabled", t.Disabled, "inherited", t.Inherited)+"when", r, t.When)
	}
	if !inFull {
		return
	}
	f.object("relation "+r.Name.String(), r.ID, "kind", r.Kind, "origin", r.Origin, "owner", r.Owner, "comment", r.Comment, "parents", r.Parents,
		"partition", r.IsPartition, "invoker", r.SecurityInvoker, "barrier", r.SecurityBarrier, "check option", r.CheckOption)
	if r.Query != nil {
		f.sql(prefix+"query", r.Query.SQL, func() sqlequal.Meaning { return sqlequal.Query(f.Catalog, r.Query.SQL) })
	}
	if r.ColumnsPartial {
		f.doubted = append(f.doubted, "relation "+r.Name.String())
	}
	f.columns(prefix, r, r.Columns)
	f.constraints(prefix, r, r.Constraints)
	for _, i := range r.Indexes {
		f.expr(f.object(prefix+"index "+i.Name, 0, "method", i.Method, "unique", i.Unique, "columns", fmt.Sprintf("%q", i.Columns))+"where", r, i.Where)
	}
}

func (f *facts) columns(prefix string, r *catalog.Relation, columns []*catalog.Column) {
	typeKey := "type"
	if r != nil && r.Query != nil {
		typeKey = queryType
	}
	for _, c := range columns {
		column := f.object(prefix+"column "+c.Name, 0, "number", c.Number, typeKey, c.Type, "not null", c.NotNull, "identity", c.Identity, "comment", c.Comment)
		f.expr(column+"default", r, c.Default)
		f.expr(column+"generated", r, c.Generated)
		f.acl(column, c.ACL)
	}
}

func (f *facts) constraints(prefix string, r *catalog.Relation, constraints []*catalog.Constraint) {
	for _, c := range constraints {
		columns := slices.DeleteFunc(slices.Clone(c.Columns), func(name string) bool { return name == "" })
		if c.Kind == catalog.Check {
			columns = slices.Sorted(slices.Values(columns))
		}
		f.expr(f.object(prefix+"constraint "+c.Name, 0, "kind", c.Kind, "columns", columns, "references", c.References, "referenced columns", c.RefColumns,
			"on delete", c.OnDelete, "on update", c.OnUpdate, "deferrable", c.Deferrable)+"check", r, c.Check)
	}
}

func (f *facts) function(fn *catalog.Function) {
	prefix := f.object(fmt.Sprintf("function %s(%s)", fn.Name, fn.Signature()), fn.ID, "kind", fn.Kind, "owner", fn.Owner, "comment", fn.Comment)
	f.acl(prefix, fn.ACL)
	// An aggregate's result and volatility follow from functions that may be built in.
	if fn.Kind == "aggregate" {
		return
	}
	f.object(strings.TrimSuffix(prefix, separator), fn.ID, "returns", fn.Returns, "set", fn.ReturnsSet, "language", fn.Language,
		"volatility", fn.Volatility, "bound", fn.BodyIsBound, "strict", fn.Strict, "definer", fn.SecurityDefiner, "settings", sortedSettings(fn))
	for i, p := range fn.Parameters {
		parameter := f.object(fmt.Sprint(prefix, "parameter ", i+1), 0, "name", p.Name, "type", p.Type, "mode", p.Mode)
		if p.Default != "" {
			f.expr(parameter+"default", nil, &catalog.Expr{SQL: p.Default})
		}
	}
	body := sqlequal.Body{Catalog: f.Catalog, Function: fn}
	f.all[prefix+"body"] = fact{text: fn.Body, body: body, same: func(other fact) sqlequal.Verdict { return sqlequal.CompareBodies(body, other.body) }}
}

// sortedSettings leaves out the case of names, such as TimeZone, which only Postgres knows.
func sortedSettings(fn *catalog.Function) []string {
	var settings []string
	for name, value := range fn.Settings {
		settings = append(settings, strings.ToLower(name)+"="+value)
	}
	slices.Sort(settings)
	return settings
}

func (f *facts) dataType(t *catalog.Type) {
	prefix := f.object("type "+t.Name.String(), t.ID, "kind", t.Kind, "owner", t.Owner, "comment", t.Comment,
		"labels", fmt.Sprintf("%q", t.Labels), "base", t.BaseType, "not null", t.NotNull)
	f.columns(prefix, nil, t.Attributes)
	f.constraints(prefix, nil, t.Constraints)
}

// serverRoles are on the test's server even when it has no platform.
var serverRoles = []string{platform.Superuser, platform.Migrator, platform.Authenticator}

func (f *facts) database() {
	for name, s := range f.Schemas {
		if s.Origin == catalog.FromProject && name != "public" {
			f.acl(f.object("schema "+name, s.ID, "owner", s.Owner, "comment", s.Comment), s.ACL)
		} else if name == "public" {
			f.acl(f.object("schema "+name, s.ID), s.ACL)
		}
	}
	for name, r := range f.Roles {
		if r.Origin == catalog.FromProject && !slices.Contains(serverRoles, name) || name == "anon" || name == "authenticated" {
			// The sandbox gives no role a login.
			f.object("role "+name, 0, "bypassrls", r.BypassRLS, "inherit", r.Inherit, "member of", slices.Sorted(slices.Values(r.MemberOf)))
		}
	}
	for name, e := range f.Extensions {
		if e.Origin == catalog.FromProject {
			f.object("extension "+name, 0)
		}
	}
	for name, t := range f.EventTriggers {
		f.object("event trigger "+name, 0, "event", t.Event, "tags", t.Tags, "function", t.Function, "disabled", t.Disabled)
	}
	for name, p := range f.Publications {
		f.object("publication "+name, 0, "all tables", p.AllTables, "tables", slices.SortedFunc(slices.Values(p.Tables), catalog.Name.Compare))
	}
	for id, b := range f.Buckets {
		f.object("bucket "+id, 0, "public", b.Public)
	}
}
