package interp_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/interp"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A recorder is a database that notes commands and does not run them, so that one catalog serves every run.
type recorder struct {
	t       *testing.T
	catalog *catalog.Catalog
	body    source.Span
	log     []string
	open    int // savepoints
}

func (r *recorder) Catalog() *catalog.Catalog { return r.catalog }
func (r *recorder) SearchPath() []string      { return []string{"public"} }
func (r *recorder) Role() string              { return "postgres" }
func (r *recorder) Doubt(d catalog.Doubt)     { r.Apply(d.Reason, d.At) }

func (r *recorder) Run(sql string, at source.Span) error {
	r.Apply(sql, at)
	return nil
}

func (r *recorder) Apply(sql string, at source.Span) {
	if sql == "" || !r.body.Contains(at) || at.End > r.body.End {
		r.t.Errorf("%q is at %+v, in a body at %+v", sql, at, r.body)
	}
	r.log = append(r.log, sql)
}

func (r *recorder) Savepoint() func(bool) {
	r.open++
	return func(bool) { r.open-- }
}

// FuzzDo holds that any block ends, places what it does within itself, closes
// its savepoints, and does the same twice. It reaches the value and query
// evaluators and the system catalogs too.
func FuzzDo(f *testing.F) {
	for _, block := range probes(f, "blocks.sql") {
		f.Add(block)
	}
	for _, query := range probes(f, "queries.sql") {
		f.Add("declare r record; begin for r in " + strings.TrimSuffix(query, ";") + " loop result := result || r::text; end loop; end;")
	}
	c := run(f, read(f, "schema.sql")).Catalog
	f.Fuzz(func(t *testing.T, block string) {
		body := "declare result text := ''; begin " + block + " execute format('comment on schema app is %L', result); end"
		do := func() []string {
			host := &recorder{t: t, catalog: c, body: source.Span{File: "a.sql", Start: 5, End: 5 + len(body)}}
			session := interp.NewSession(host)
			session.Limit()
			if err := session.Do(body, host.body); err != nil || host.open != 0 {
				t.Errorf("it ended with %v and %d open savepoints", err, host.open)
			}
			return host.log
		}
		if first, second := do(), do(); !slices.Equal(first, second) {
			t.Errorf("it did %q, and then %q", first, second)
		}
	})
}
