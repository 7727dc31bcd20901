package routine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/listing"
	"github.com/rlsvet/rlsvet/internal/routine"
)

// The verdicts themselves are tested through the rules, in these archives.
const archives = "../../testdata/rules/"

// schema returns the tables that the archives share.
func schema(t testing.TB) string {
	archive, err := txtar.ParseFile(archives + "definer-unguarded/checks.txtar")
	if err != nil {
		t.Fatal(err)
	}
	return string(archive.Files[0].Data)
}

func analyse(t testing.TB, migration string) (*routine.Analysis, *catalog.Catalog) {
	tree := listing.Walk(fstest.MapFS{"supabase/migrations/001_test.sql": {Data: []byte(migration)}}, listing.Options{})
	result, err := analysis.Run(t.Context(), tree, analysis.Options{SkipCode: true})
	if err != nil {
		t.Fatal(err)
	}
	unit := result.Units[0]
	return unit.Routines, unit.Catalog
}

func definer(signature, body string) string {
	language := "sql"
	if strings.HasPrefix(body, "begin") || strings.HasPrefix(body, "declare") {
		language = "plpgsql"
	}
	return fmt.Sprintf("create function %s language %s security definer as $body$%s$body$;\n", signature, language, body)
}

func TestLongFunctionsAreStillJudged(t *testing.T) {
	branches := "declare t text := ''; begin\n" + strings.Repeat("if random() > 0.5 then t := t || doc; end if;\n", 8)
	filters := "select * from documents where org_id = doc" + strings.Repeat(" and (title is null or body = doc::text)", 30)
	for name, body := range map[string]string{
		"many branches": branches + "return query delete from documents where id = doc returning *; end",
		"many filters":  filters,
		"recursion":     "begin perform f(doc); delete from documents where id = doc; end",
	} {
		a, c := analyse(t, schema(t)+definer("f(doc uuid) returns setof documents", body))
		if leak, _ := a.Leak(c.FindFunctions("public", "f", nil)[0]); leak == nil || leak.Severity != finding.Error {
			t.Errorf("%s: got %+v, want an error", name, leak)
		}
	}
}

func TestWhatIsNotFollowedIsSaid(t *testing.T) {
	doubling := "declare t text := ''; begin\n" + strings.Repeat("if random() > 0.5 then t := t || t || doc; end if;\n", 2000)
	for name, migration := range map[string]string{
		"too long":         definer("f(doc uuid) returns text", doubling+"return t; end"),
		"another language": "create function f(doc uuid) returns text language plv8 security definer as 'return doc';",
	} {
		a, c := analyse(t, schema(t)+migration)
		if leak, incomplete := a.Leak(c.FindFunctions("public", "f", nil)[0]); leak != nil || incomplete == "" {
			t.Errorf("%s: got %+v and %q, want only a reason", name, leak, incomplete)
		}
	}
}

func FuzzBody(f *testing.F) {
	files, _ := filepath.Glob(archives + "[ds][ei][fg]*/*.txtar") // the pattern is well formed
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`(?s)as \$\$\n(.*?)\n\$\$`).FindAllSubmatch(text, -1) {
			f.Add(string(match[1]))
		}
	}
	tables := schema(f)
	f.Fuzz(func(t *testing.T, body string) {
		a, _ := analyse(t, tables+definer("f(who uuid, org uuid, doc uuid, query text, sort text) returns jsonb", body)+
			definer("g() returns trigger", body)+"create trigger g after insert on auth.users for each row execute function g();")
		for _, function := range a.Definers() {
			if leak, _ := a.Leak(function); leak != nil && (len(leak.Roles) == 0 || !leak.At.IsValid() || leak.Flaw == routine.OwnPrivilege && len(leak.Columns) == 0) {
				t.Errorf("incomplete leak: %+v", leak)
			}
			if injection := a.Injection(function); injection != nil && (len(injection.Roles) == 0 || injection.Argument == "") {
				t.Errorf("incomplete injection: %+v", injection)
			}
		}
		for _, copied := range a.Copies() {
			if copied.Severity < finding.Warning || copied.Table == nil {
				t.Errorf("incomplete copy: %+v", copied)
			}
		}
	})
}
