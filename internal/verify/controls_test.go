package verify

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rlsvet/rlsvet/internal/finding"
)

var (
	wantLine    = regexp.MustCompile("(?m)^-- want: (?:pass|(\\S+) (\\S+) `(.*)`)$")
	includeLine = regexp.MustCompile(`(?m)^-- include: (\S+)$`)
)

// A family is a schema, its config, and migrations that each make one control of it.
type family map[string]string

func readFamily(t testing.TB, name string) family {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("../../testdata/controls", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	f := family{}
	for _, file := range archive.Files {
		f[file.Name] = string(file.Data)
	}
	return f
}

func (f family) expand(name string) string {
	return includeLine.ReplaceAllStringFunc(f[name], func(line string) string { return f.expand(includeLine.FindStringSubmatch(line)[1]) })
}

func (f family) project(control string) files {
	return files{"rlsvet.toml": f["rlsvet.toml"], first: f["schema.sql"], second: f.expand(control)}
}

// TestControls runs each family's controls. One that wants a pass may have no
// error and nothing untested. Any other must have the error that it names, and
// none on another object. Those named upgrade-* run over the schema's rows.
// None may refute an error of check.
func TestControls(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"workspace", "documents", "catalog", "helpdesk", "courses"} {
		f := readFamily(t, name)
		for control, text := range f {
			want := wantLine.FindStringSubmatch(text)
			if want == nil {
				continue
			}
			t.Run(name+"/"+strings.TrimSuffix(control, ".sql"), func(t *testing.T) {
				t.Parallel()
				var base files
				if strings.HasPrefix(control, "upgrade-") {
					base = files{first: f["schema.sql"]}
				}
				result := run(t, f.project(control), base)
				judgeControl(t, result.Report, finding.RuleID(want[1]), want[2], regexp.MustCompile(want[3]))
				for _, s := range result.Static {
					if s.Severity == finding.Error && s.Status == Refuted {
						t.Errorf("Postgres refutes check: %s", s.Message)
					}
				}
			})
		}
	}
}

func judgeControl(t *testing.T, report *finding.Report, rule finding.RuleID, object string, message *regexp.Regexp) {
	errs := slices.DeleteFunc(report.Findings, func(f finding.Finding) bool { return f.Severity < finding.Error })
	for _, f := range errs {
		if f.Object != object {
			t.Errorf("false alarm: %s\n%s", f.Message, f.Help)
		}
	}
	if rule == "" {
		for _, gap := range report.Gaps {
			t.Errorf("untested: %s", gap.Reason)
		}
	} else if !slices.ContainsFunc(errs, func(f finding.Finding) bool { return f.Rule == rule && message.MatchString(f.Message) }) {
		t.Errorf("no %s error matches %q; got:%s", rule, message, messages(errs))
	}
}

func messages(findings []finding.Finding) string {
	var text strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&text, "\n%s: %s", f.Severity, f.Message)
	}
	return text.String()
}
