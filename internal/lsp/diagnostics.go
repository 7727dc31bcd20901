package lsp

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/report"
)

const sourceName = "rlsvet"

var severities = map[finding.Severity]int{finding.Error: severityError, finding.Warning: severityWarning, finding.Note: severityInformation}

// refresh analyses the project if it has changed, and publishes what differs.
func (s *server) refresh(ctx context.Context) {
	v := s.view
	if !v.stale {
		return
	}
	v.stale, v.failure = false, v.analyse(ctx)
	var current map[string][]diagnostic
	if v.failure == nil {
		current, s.complaint = v.diagnostics(), ""
	} else {
		current = s.withFailure(ctx, v.failure)
	}
	for uri := range s.published {
		if current[uri] == nil {
			s.publish(ctx, uri, []diagnostic{})
		}
	}
	for _, uri := range slices.Sorted(maps.Keys(current)) {
		if !reflect.DeepEqual(current[uri], s.published[uri]) {
			s.publish(ctx, uri, current[uri])
		}
	}
	s.published = current
}

func (s *server) publish(ctx context.Context, uri string, diagnostics []diagnostic) {
	_ = s.conn.Notify(ctx, "textDocument/publishDiagnostics", publishParams{uri, diagnostics}) // see reply
}

func (v *view) diagnostics() map[string][]diagnostic {
	for _, texts := range []*recentTexts{&v.shownLines, &v.shownBlocks, &v.uris} {
		texts.age()
	}
	all := map[string][]diagnostic{}
	for _, f := range v.report.Findings {
		if f.At.IsValid() {
			uri := v.uri(f.At.File)
			all[uri] = append(all[uri], v.diagnostic(f))
		}
	}
	// Gaps would crowd the list of problems, so they show only where the user is looking.
	for _, gap := range v.report.Gaps {
		if b, isOpen := v.buffers[gap.At.File]; isOpen {
			all[b.uri] = append(all[b.uri], diagnostic{
				Range: v.locate(gap.At).Range, Severity: severityHint, Source: sourceName, Message: "Not analysed: " + report.Line(gap.Reason),
			})
		}
	}
	return all
}

func (v *view) diagnostic(f finding.Finding) diagnostic {
	d := diagnostic{Range: v.locate(f.At).Range, Severity: severities[f.Severity], Code: string(f.Rule), Source: sourceName, Message: v.shownLines.get(f.Message, report.Line)}
	if f.Help != "" {
		d.Message += "\nhelp: " + v.shownBlocks.get(f.Help, report.Block)
	}
	for _, place := range slices.Concat(f.Related, f.Flow) {
		if place.At.IsValid() {
			d.Related = append(d.Related, relatedNote{v.locate(place.At), v.shownLines.get(place.Message, report.Line)})
		}
	}
	return d
}

// A broken config or baseline fails with its file and line.
var placedError = lazy.Compile(`(?s)^([^:\n]+\.(?:toml|jsonc?))(?::(\d+))?: (.*)`)

// withFailure adds a failed analysis to what is shown. The earlier findings
// stay, since a config is broken for most of the time that it is being typed.
func (s *server) withFailure(ctx context.Context, failure error) map[string][]diagnostic {
	current := map[string][]diagnostic{}
	for uri, shown := range s.published {
		if kept := slices.DeleteFunc(slices.Clone(shown), func(d diagnostic) bool { return d.Code == "" && d.Severity == severityError }); len(kept) > 0 {
			current[uri] = kept
		}
	}
	message := report.Block(failure.Error())
	if parts := placedError.FindStringSubmatch(message); parts != nil {
		line, _ := strconv.Atoi(parts[2])
		line = max(line, 1)
		uri := s.view.uri(parts[1])
		current[uri] = append(current[uri], diagnostic{
			Range: textRange{position{Line: line - 1}, position{Line: line}}, Severity: severityError, Source: sourceName, Message: parts[3],
		})
	} else if message != s.complaint {
		s.complaint = message
		_ = s.conn.Notify(ctx, "window/showMessage", map[string]any{"type": severityError, "message": "rlsvet: " + message}) // see reply
	}
	return current
}
