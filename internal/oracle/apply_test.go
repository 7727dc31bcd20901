package oracle

import (
	"errors"
	"regexp"
	"slices"
	"testing"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/live"
	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/scratch"
)

// apply returns the database that a project's migrations make, and each file's first statement that Postgres refuses.
func apply(t *testing.T, unit *analysis.Unit) (*live.Snapshot, []*scratch.MigrationError) {
	if snapshot := applyToCopy(t, unit); snapshot != nil {
		return snapshot, nil
	}
	server := pgtest.Server(t)
	db, err := scratch.Open(t.Context(), server.URL("postgres", server.Superuser), unit.Project)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var refusals []*scratch.MigrationError
	for files := scratch.Files(unit.Project); len(files) > 0; {
		err := db.Apply(t.Context(), unit.Tree, files)
		refusal, refused := errors.AsType[*scratch.MigrationError](err)
		if err != nil && !refused {
			t.Fatal(err)
		}
		if !refused {
			break
		}
		refusals = append(refusals, refusal)
		files = files[1+slices.IndexFunc(files, func(m project.Migration) bool { return m.Path == refusal.At.File }):]
	}
	snapshot, err := db.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	// An index that needs an extension of which there is only a stand-in was never built.
	for _, r := range unit.Catalog.Relations {
		for _, index := range r.Indexes {
			built := snapshot.Catalog.Relations[r.Name]
			if built != nil && len(db.SkippedIndexes) > 0 && index.Method != "btree" &&
				!slices.ContainsFunc(built.Indexes, func(i *catalog.Index) bool { return i.Name == index.Name }) {
				built.Indexes = append(built.Indexes, index)
			}
		}
	}
	return snapshot, refusals
}

// changesRoles finds what may reach beyond one database: a role, or a GRANT with no ON.
var changesRoles = regexp.MustCompile(`(?i)\b((create|alter|drop)\s+(role|user|group|database)|(grant|revoke)\s+[\w", ]+?\s(to|from))\b`)

// applyToCopy is the quick way for most of our own fixtures, since copying the
// platform costs less than building it. It returns nil if they need more.
func applyToCopy(t *testing.T, unit *analysis.Unit) *live.Snapshot {
	p := unit.Project
	if *projects != "" || !p.Supabase || p.Declarative || p.Settings.ExplicitGrants {
		return nil
	}
	var scripts []string
	for _, file := range scratch.Files(p) {
		text, err := unit.Tree.Text(file.Path)
		if err != nil || file.Up.IsValid() || slices.ContainsFunc(changesRoles.FindAllString(text, -1), lacksOn) {
			return nil
		}
		scripts = append(scripts, text, "reset all")
	}
	conn := pgtest.Supabase(t).Connect(platform.Migrator)
	for _, script := range scripts {
		if _, err := conn.Exec(t.Context(), script); err != nil {
			return nil
		}
	}
	snapshot, err := live.ReadConn(t.Context(), conn)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

var on = regexp.MustCompile(`(?i)\son\s`)

func lacksOn(statement string) bool { return !on.MatchString(statement) }
