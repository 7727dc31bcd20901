package verify

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/report"
)

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitRoot struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitTotals
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitOutcome `xml:"failure"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func (t *junitTotals) count(c junitCase) {
	t.Tests++
	if c.Failure != nil {
		t.Failures++
	}
	if c.Skipped != nil {
		t.Skipped++
	}
}

// JUnit writes a suite for each object: a passing case for each check that held,
// a failing one for each finding at or above failOn, and a skipped one for each gap.
func (r *Result) JUnit(w io.Writer, dir string, failOn finding.Severity) error {
	root := junitRoot{junitTotals: junitTotals{Name: "rlsvet verify"}}
	add := func(c junitCase) {
		c.Class = cmp.Or(c.Class, "migrations")
		i := slices.IndexFunc(root.Suites, func(s *junitSuite) bool { return s.Name == c.Class })
		if i < 0 {
			i, root.Suites = len(root.Suites), append(root.Suites, &junitSuite{junitTotals: junitTotals{Name: c.Class}})
		}
		root.Suites[i].Cases = append(root.Suites[i].Cases, c)
		root.Suites[i].count(c)
		root.count(c)
	}
	doc := report.Locate(r.Report, dir)
	for _, f := range doc.Findings {
		c := junitCase{Name: f.Message, Class: f.Object, File: f.File, Line: f.Line}
		if failOn != 0 && f.Severity >= failOn {
			c.Failure = &junitOutcome{f.Message, string(f.Rule), f.Help}
		} else {
			c.Output = f.Severity.String() + ": " + f.Help
		}
		add(c)
	}
	for _, c := range r.checks {
		if c.Failure == nil {
			add(junitCase{Name: report.Line(c.Name), Class: report.Line(c.Object)})
		}
	}
	for _, gap := range doc.Gaps {
		add(junitCase{Name: gap.Reason, Class: "untested", File: gap.File, Line: gap.Line, Skipped: &junitOutcome{Message: gap.Reason}})
	}
	text, err := xml.MarshalIndent(root, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}
