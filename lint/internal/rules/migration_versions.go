package rules

import (
	"fmt"
	"path"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A versionClash is a migration with the version of an earlier one, which the history table's primary key refuses.
type versionClash struct{ file, earlier, version string }

type migrationVersions struct {
	ofFile     map[string]string
	hostedOnly map[string]bool
	clashes    []versionClash
	// byHand says that the clashes show that no tool applies the files.
	byHand bool
}

func readVersions(p *project.Project) migrationVersions {
	v := migrationVersions{ofFile: map[string]string{}, hostedOnly: map[string]bool{}}
	first, repeated := map[string]string{}, map[string]bool{}
	for _, m := range p.Migrations {
		v.ofFile[m.Path], v.hostedOnly[m.Path] = m.Version, m.HostedOnly
		if earlier, taken := first[m.Version]; taken && m.Version != "" {
			v.clashes, repeated[m.Version] = append(v.clashes, versionClash{m.Path, earlier, m.Version}), true
		} else {
			first[m.Version] = m.Path
		}
	}
	// A tool stops at the first clash, so a team that goes on to a second uses none.
	// The Supabase CLI leaves its config behind, and names files after the second.
	v.byHand = len(repeated) > 1 || len(repeated) == 1 && path.Base(p.Dir) == "supabase" && p.Settings.Path == "" &&
		len(v.clashes[0].version) < len("20060102150405")
	return v
}

// unordered reports whether nothing says which of two files runs first.
func (v migrationVersions) unordered(a, b string) bool {
	return v.byHand && a != b && v.ofFile[a] != "" && v.ofFile[a] == v.ofFile[b]
}

func reportDuplicateVersions(p *Pass, versions migrationVersions) {
	for i, clash := range versions.clashes {
		f := finding.Finding{
			At: source.Span{File: clash.file},
			Message: fmt.Sprintf("%s cannot be applied: %s already has version %s", path.Base(clash.file), path.Base(clash.earlier),
				clash.version),
			Help:     "give the newer file a version of its own",
			Related:  []finding.Place{{At: source.Span{File: clash.earlier}, Message: "the migration with the same version"}},
			Fold:     "migrations have the version of another, so they cannot be applied",
			Identity: finding.Identity{Detail: "version " + path.Base(clash.file)},
		}
		if versions.byHand {
			f.Message += " (unless migrations are run by hand)"
			if f.Severity = finding.Warning; i > 0 {
				f.Severity = finding.Note
			}
		}
		p.Report(f)
	}
}
