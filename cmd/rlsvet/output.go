package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rlsvet/rlsvet/internal/atomicfile"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/lint"
	"github.com/rlsvet/rlsvet/sarif"
)

// An output is where a command's results go, and in which format.
type output struct {
	session *session
	format  *choice
	file    string
}

// addOutput adds --format, whose first value is the default, and --output.
func (s *session) addOutput(cmd *cobra.Command, formats ...string) *output {
	o := &output{session: s, format: addChoice(cmd, cmd.Flags(), "format", "the output format", formats[0], formats...)}
	cmd.Flags().StringVarP(&o.file, "output", "o", "", "write to `FILE`; - is standard output")
	return o
}

func (o *output) is(format string) bool { return o.format.value == format }

func (o *output) toStdout() bool { return o.file == "" || o.file == "-" }

// write sends what render produces to the file or to stdout, whole or not at
// all, and with no secret or control character in it.
func (o *output) write(render func(w io.Writer) error) error {
	var buffer bytes.Buffer
	if err := render(&buffer); err != nil {
		return err
	}
	text := o.style().Sanitize(buffer.String())
	if !o.toStdout() {
		return atomicfile.Write(o.session.userPath(o.file), []byte(text), 0o644)
	}
	if _, err := os.Stdout.WriteString(report.WithoutCommands(text, o.is("github"))); err != nil {
		return fmt.Errorf("cannot write to standard output: %w", source.Cause(err))
	}
	return nil
}

// show writes value if the format is JSON, and otherwise what render produces.
func (o *output) show(value any, render func(w io.Writer)) error {
	return o.write(func(w io.Writer) error {
		if o.is("json") {
			return report.JSON(w, value)
		}
		render(w)
		return nil
	})
}

// writeJSON is write for a value in JSON.
func (o *output) writeJSON(value any) error {
	return o.write(func(w io.Writer) error { return report.JSON(w, value) })
}

// style follows no-color.org and CLICOLOR_FORCE. Machine formats are never coloured.
func (o *output) style() report.Style {
	forced := func(name string) bool { return os.Getenv(name) != "" && os.Getenv(name) != "0" }
	switch {
	case !o.is("text"):
		return false
	case o.session.color.value != "auto":
		return o.session.color.value == "always"
	case os.Getenv("NO_COLOR") != "" || !o.toStdout():
		return false
	case forced("CLICOLOR_FORCE") || forced("FORCE_COLOR"):
		return true
	}
	return report.Style(os.Getenv("TERM") != "dumb" && term.IsTerminal(int(os.Stdout.Fd())))
}

// reportFormats are the formats that writeReport knows.
var reportFormats = []string{"text", "json", "sarif", "github", "gitlab"}

func (o *output) textOptions() report.TextOptions {
	return report.TextOptions{Dir: o.session.start(), Style: o.style(), Verbose: o.session.verbose}
}

// writeReport writes findings in any of reportFormats.
func (o *output) writeReport(r *finding.Report, text report.TextOptions) error {
	return o.write(func(w io.Writer) error {
		switch o.format.value {
		case "json":
			return report.JSON(w, report.Locate(r, o.session.start()))
		case "sarif":
			return sarif.Write(w, r, lint.Rules(), buildVersion())
		case "gitlab":
			return report.GitLab(w, r)
		case "github":
			return errors.Join(report.GitHub(w, r), appendStepSummary(r))
		}
		return report.Text(w, r, text)
	})
}

// appendStepSummary adds to the file that GitHub shows on a run's page, which
// other commands of the step write to as well.
func appendStepSummary(r *finding.Report) error {
	name := os.Getenv("GITHUB_STEP_SUMMARY")
	if name == "" {
		return nil
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err == nil {
		_, err = file.WriteString(report.StepSummary(r))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot write the step summary %s: %w", name, source.Cause(err))
	}
	return nil
}
