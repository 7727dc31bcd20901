package sqlparse

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// outline marks a refused statement with "!" and one that has no tree with "~".
func outline(text string) []string {
	var lines []string
	for s := range Statements(text) {
		mark := ""
		if s.Err != nil {
			mark += "!"
		}
		if s.Syntax == nil {
			mark += "~"
		}
		lines = append(lines, mark+text[s.Start:s.End])
	}
	return lines
}

func TestStatements(t *testing.T) {
	const atomic = "create function f() returns int begin atomic select case when true then 1 end as end; select 2; end;"
	const rule = "create or replace rule r as on insert to t do (select 1; select 2);"
	tests := []struct {
		name, text string
		want       []string
	}{
		{"comments", "-- a;\n/* b /* ; */ ; */ select 1;; select 2 -- c", []string{"select 1;", "select 2"}},
		{"quotes", `select ';', ";", E'\';', $a$;$$;$a$, a$b$; end;`, []string{`select ';', ";", E'\';', $a$;$$;$a$, a$b$;`, "end;"}},
		{"atomic", atomic + " select 3;", []string{atomic, "select 3;"}},
		{"rule", rule + " select 3;", []string{rule, "select 3;"}},
		{"psql", "\\restrict a'b\nselect 1 \\gset\nselect 2;", []string{`~\restrict a'b`, "select 1", `~\gset`, "select 2;"}},
		{"spaces after the end of rows", "copy t from stdin;\na\n\\. \nselect 1;", []string{"copy t from stdin;", "select 1;"}},
		{"copy", "copy t from stdin;\r\nit's;\r\n\\.\r\nselect 1;", []string{"copy t from stdin;", "select 1;"}},
		{"typo", "creat table a (); select 1;", []string{"!~creat table a ();", "select 1;"}},
		{"open parenthesis", "create table a (id int; select 1;", []string{"!~create table a (id int;", "select 1;"}},
		{"no semicolon", "create table a ()\n  create table b ();", []string{"!create table a ()", "create table b ();"}},
		{"open quote", "select 'a;\ndrop table b;", []string{"!~select 'a;", "drop table b;"}},
		{"stray quote", "select 'a;\ndrop table b;\nselect 'c';", []string{"!~select 'a;", "drop table b;", "select 'c';"}},
		{"open body", "do $$ begin\n  drop table a;\nend $;\ndrop table b;", []string{"!~do $$ begin\n  drop table a;\nend $;", "drop table b;"}},
		{"body kept whole", "create functio f() as $$\nselect 1;\ndrop table a;\n$$;", []string{"!~create functio f() as $$\nselect 1;\ndrop table a;\n$$;"}},
		{"nul", "select 1;\x00drop table a; select 2;", []string{"select 1;", "!\x00drop table a;", "select 2;"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if diff := cmp.Diff(test.want, outline(test.text)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestErrorOffsetCountsBytes(t *testing.T) {
	text := "select 1; select 'żółć' from from;"
	for s := range Statements(text) {
		if s.Start > 0 && text[s.ErrOffset:] != "from;" {
			t.Errorf("error at %q", text[s.ErrOffset:])
		}
	}
}

func TestBulkDataIsSkippedButBucketsAreNot(t *testing.T) {
	rows := strings.Repeat("('a'),", dataBudget/4) + "('b');"
	got := outline("insert into t values " + rows + `insert into "storage"."buckets" values ` + rows)
	if len(got) != 2 || got[0][0] != '~' || got[1][0] != 'i' {
		t.Errorf("got %.20q", got)
	}
}

func TestDeepStatementsAreRefused(t *testing.T) {
	for _, link := range []string{" || 'a'", " union select 1, 2", "::text", " is null", "+-1", " between 1 and 2 is true"} {
		for s := range Statements("select 1" + strings.Repeat(link, 40_000)) {
			if !errors.Is(s.Err, sqlast.ErrTooComplex) {
				t.Errorf("chain of %q: %v", link, s.Err)
			}
		}
	}
	for _, link := range []string{" or a = 1", ", f(a || b)"} {
		for s := range Statements("select true" + strings.Repeat(link, 5000)) {
			if s.Err != nil {
				t.Errorf("list of %q: %v", link, s.Err)
			}
		}
	}
}

func TestComments(t *testing.T) {
	text := "-- a\nselect '-- no', $$-- no$$; /* b */ do $x$ begin -- c\nend $x$;\ncopy t from stdin;\n-- no\n\\.\n-- d"
	var got []string
	for _, c := range Comments(text) {
		got = append(got, text[c.Start:c.End])
	}
	if diff := cmp.Diff([]string{"-- a", "/* b */", "-- c", "-- d"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestTokens(t *testing.T) {
	original := Tokens("do $$ begin perform 'a b'; end $$;")
	if diff := cmp.Diff(original, Tokens("-- why\nDO $x$\nbegin -- how\n  perform 'a b';\nend $x$ ;")); diff != "" {
		t.Error(diff)
	}
	if cmp.Equal(original, Tokens("do $$ begin perform 'a  b'; end $$;")) {
		t.Error("a changed literal went unnoticed")
	}
}

func TestAnyTextIsCutInOrder(t *testing.T) {
	fragments := strings.Split("create |rule |begin atomic |end|;|'|\"|$$|$a|(|)|\n|\r|--|/*|*/|\\|\\.|\\g|copy t from stdin|\x00|é|E'|select 1|do ", "|")
	rapid.Check(t, func(t *rapid.T) {
		checkCuts(t, strings.Join(rapid.SliceOf(rapid.SampledFrom(fragments)).Draw(t, "text"), ""))
	})
}

func FuzzStatements(f *testing.F) {
	f.Add("create function f() returns int begin atomic select case when a then 1 end; end; select E'\\'' /* /* ; */ */;")
	f.Add("copy t from stdin;\n1\t'\n\\.\n\\set a b\ndo $a$ -- $$\n$a$; create rule r as on insert to t do (select 1; select 2)")
	f.Add("create table t (a int\ninsert into t values ('é;\ngrant all on \"t\" to anon \\gexec")
	f.Fuzz(func(t *testing.T, text string) { checkCuts(t, strings.ToValidUTF8(text, "?")) })
}

// checkCuts also holds the splitter to Postgres's own count, where the whole text is plain SQL.
func checkCuts(t rapid.TB, text string) {
	end, count := 0, 0
	for s := range Statements(text) {
		if s.Start < end || s.End <= s.Start || s.End > len(text) || s.ErrOffset > len(text) {
			t.Fatalf("statement %v after %d", s.Range, end)
		}
		end = s.End
		count++
	}
	if whole, err := sqlast.Parse(text); err == nil && len(whole) != count && !strings.Contains(strings.ToLower(text), "stdin") {
		t.Fatalf("cut into %d statements, want %d", count, len(whole))
	}
	for _, comment := range Comments(text) {
		if c := text[comment.Start]; c != '-' && c != '/' {
			t.Fatalf("no comment at %d", comment.Start)
		}
	}
	Tokens(text)
}
