package suppress

import (
	"errors"
	"regexp"
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/sqlparse"
	"github.com/rlsvet/rlsvet/tsscan"
)

const marker = "rlsvet-ignore"

// The marker must open the comment, so that prose can mention it.
var directivePattern = regexp.MustCompile(`(?s)^(?:--|//|/\*)[-/*\s]*` + marker + `(\S*)\s*(.*?)(?:\*/)?$`)

// A comment dismisses one rule's findings in part of a file.
type comment struct {
	at   source.Span
	rule finding.RuleID
	// covers is where a finding must start. A finding whose own span holds the
	// comment is covered too.
	covers source.Span
}

func (s *Set) readComments(file string) {
	// The stage that needs an unreadable file reports it.
	if marked, _ := source.Fact(s.tree, "ignore comments", file, func(text string) bool { return strings.Contains(text, marker) }); !marked {
		return
	}
	text, _ := s.tree.Text(file)
	spans := commentSpans(file, text)
	for i, span := range spans {
		parts := directivePattern.FindStringSubmatch(strings.TrimSpace(text[span.Start:span.End]))
		if parts == nil {
			continue
		}
		rules, err := parseDirective(parts[1], parts[2])
		if err != nil {
			s.invalid = append(s.invalid, finding.Finding{
				Rule: finding.IgnoreInvalid, Severity: finding.Warning, At: span,
				Message:  "This comment ignores nothing: " + err.Error(),
				Help:     "write it as: " + marker + " rule-id: why this is safe",
				Identity: finding.Identity{Detail: file},
			})
			continue
		}
		covers := source.Span{File: file, End: len(text) + 1}
		if parts[1] != "-file" {
			covers = coveredCode(text, spans, i)
		}
		for _, rule := range rules {
			s.comments = append(s.comments, comment{span, rule, covers})
		}
	}
}

func commentSpans(file, text string) []source.Span {
	if tsscan.Handles(file) {
		return tsscan.Comments(file, text)
	}
	var spans []source.Span
	for _, r := range sqlparse.Comments(text) {
		spans = append(spans, source.Span{File: file, Start: r.Start, End: r.End})
	}
	return spans
}

func parseDirective(suffix, rest string) ([]finding.RuleID, error) {
	if suffix != "" && suffix != "-file" && suffix != ":" {
		return nil, errors.New("the only forms are " + marker + " and " + marker + "-file")
	}
	list, reason, _ := strings.Cut(rest, ":")
	var rules []finding.RuleID
	for name := range strings.SplitSeq(list, ",") {
		words := strings.Fields(name)
		if len(words) == 0 || suffix == ":" {
			return nil, errors.New("it names no rule before the colon")
		}
		rule := finding.RuleID(strings.ToLower(words[0]))
		if err := rule.Validate(); err != nil {
			return nil, err
		}
		if rules = append(rules, rule); len(words) > 1 {
			return nil, errors.New("a colon must follow the rule, and commas part several rules")
		}
	}
	if strings.TrimSpace(reason) == "" {
		return nil, errors.New("it gives no reason")
	}
	return rules, nil
}

// coveredCode returns the comment's own line if code comes before it there,
// and otherwise the next line of code. In SQL that extends to the statement.
func coveredCode(text string, comments []source.Span, i int) source.Span {
	span := comments[i]
	start := strings.LastIndexAny(text[:span.Start], "\r\n") + 1
	end := span.Start
	if strings.Trim(text[start:span.Start], " \t{") == "" { // JSX wraps a comment in braces
		start = nextCode(text, comments[i:])
		end = start + strings.IndexAny(text[start:]+"\n", "\r\n")
	}
	covers := source.Span{File: span.File, Start: start, End: end}
	if tsscan.Handles(span.File) {
		return covers
	}
	for statement := range sqlparse.Statements(text) {
		if statement.Start >= end {
			break
		}
		encloses := statement.Start < span.Start && span.End < statement.End
		if statement.End > start && !encloses {
			covers.Start, covers.End = min(covers.Start, statement.Start), max(covers.End, statement.End)
		}
	}
	return covers
}

// nextCode returns the offset of the first code after a run of comments.
func nextCode(text string, comments []source.Span) int {
	at := comments[0].Start
	for _, c := range comments {
		if c.Start != at {
			break
		}
		at = len(text) - len(strings.TrimLeft(text[c.End:], " \t\r\n}"))
	}
	return at
}
