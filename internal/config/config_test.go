package config_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/source"
)

func load(text string) (*config.Config, error) {
	return config.Load(source.NewTree(fstest.MapFS{config.FileName: {Data: []byte(text)}}, nil), config.FileName)
}

var mistakes = map[string]string{
	"[pahts]\n":                            `rlsvet.toml:1: unknown key "pahts"; did you mean "paths"?`,
	"[public]\n\ntable = []\n":             `rlsvet.toml:3: unknown key "public.table"; did you mean "tables"?`,
	"staff_only = true\n":                  `rlsvet.toml:1: unknown key "staff_only"; did you mean "access.staff_only"?`,
	"[public]\ntables = \"plans\"\n":       `rlsvet.toml:2: this value must be a list of strings`,
	"[severity]\nrls-disable = \"off\"\n":  `rlsvet.toml:2: unknown rule "rls-disable"; did you mean "rls-disabled"?`,
	"[severity]\nanon-grant = \"warn\"\n":  `rlsvet.toml:2: unknown severity "warn"`,
	"\n[[ignore]]\nrule = \"anon-grant\"":  `rlsvet.toml:2: this ignore needs a reason`,
	"[[ignore]]\nreason = \"why\"\n":       `rlsvet.toml:1: this ignore needs a rule`,
	"[paths]\nlayout = \"prizma\"\n":       `rlsvet.toml:2: unknown layout "prizma"; did you mean "prisma"?`,
	"[paths]\nexclude = [\"{a\"]\n":        `rlsvet.toml:2: "{a" is not a valid pattern`,
	"[database]\nplatform = 'postgres'\n":  `rlsvet.toml:2: on plain Postgres, name the roles`,
	"[expect.notes]\nself = [\"selct\"]\n": `rlsvet.toml:2: unknown command "selct"; did you mean "select"?`,
	"[paths\n":                             `rlsvet.toml:1: `,
}

func TestMistakesNameTheLineAndTheRemedy(t *testing.T) {
	for text, want := range mistakes {
		if _, err := load(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestOnlyDifferentKeysCountTowardsTheLimit(t *testing.T) {
	var keys strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&keys, "k%d=1\n", i)
	}
	if _, err := load(keys.String()); err == nil || !strings.Contains(err.Error(), "limit of 10000 different keys") {
		t.Errorf("got %v", err)
	}
	if _, err := load(strings.Repeat("[[ignore]]\nrule='anon-grant'\nreason='a'\n", 11_000)); err != nil {
		t.Error(err)
	}
}

func TestPatterns(t *testing.T) {
	p := config.Patterns{"app/[id]", "**/*.gen.ts", "plan_*", "billing.{a,b}", "GET /api/plans/**"}
	for name, correct := range map[string]bool{
		"a folder with brackets":   p.MatchPath("app/[id]/route.ts") && !p.MatchPath("app/i/route.ts"),
		"a file at any depth":      p.MatchPath("db.gen.ts") && p.MatchPath("a/b/db.gen.ts"),
		"public may be left out":   p.MatchObject("public.plan_prices") && !p.MatchObject("private.plan_prices"),
		"alternatives":             p.MatchObject("billing.b") && !p.MatchObject("billing.c"),
		"a route and just its GET": p.MatchRoute("GET", "/api/plans/[id]") && !p.MatchRoute("POST", "/api/plans/[id]"),
	} {
		if !correct {
			t.Error(name)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for text := range mistakes {
		f.Add(text, "a/b")
	}
	f.Add("ignore = [{rule = 'anon-grant', reason = 'x'}]\npaths.exclude = ['**/{a,b}']", "x/a")
	f.Fuzz(func(t *testing.T, text, name string) {
		c, err := load(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), config.FileName+":") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		if c.Excludes(name) && c.Includes(name) {
			t.Errorf("%q is both excluded and included", name)
		}
	})
}

func TestHugeFileIsRefused(t *testing.T) {
	if _, err := load("paths.exclude = [" + strings.Repeat("'a',", 1<<20) + "]"); err == nil || !strings.Contains(err.Error(), "larger than the limit") {
		t.Errorf("got %v", err)
	}
}
