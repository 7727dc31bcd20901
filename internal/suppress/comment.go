package suppress

import (
	"errors"
	"sort"
	"strings"
	"sync"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/sqlparse"
	"github.com/rlsvet/rlsvet/tsscan"
)

const marker = "rlsvet-ignore"

// The marker must open the comment, so that prose can mention it.
var directivePattern = lazy.Compile(`(?s)^(?:--|//|/\*)[-/*\s]*` + marker + `(\S*)\s*(.*?)(?:\*/)?$`)

// A comment dismisses one rule's findings in part of a file.
type comment struct {
	at   source.Span
	rule finding.RuleID
	// covers is where a finding must start. A finding whose own span holds the
	// comment is covered too.
	covers source.Span
}

// comments are the ignore comments of one file.
type comments struct {
	valid   []comment
	invalid []finding.Finding
}

func readComments(file, text string) (found comments) {
	if !strings.Contains(text, marker) {
		return found
	}
	spans := commentSpans(file, text)
	statements := sync.OnceValue(func() []sqlparse.Range { return statementRanges(text) })
	scanned := sync.OnceValues(func() (*script.File, error) { return tsscan.Scan(file, text) })
	for i, span := range spans {
		parts := directivePattern.FindStringSubmatch(strings.TrimSpace(text[span.Start:span.End]))
		if parts == nil {
			continue
		}
		rules, err := parseDirective(parts[1], parts[2])
		if err != nil {
			found.invalid = append(found.invalid, finding.Finding{
				Rule: finding.IgnoreInvalid, Severity: finding.Warning, At: span,
				Message:  "This comment ignores nothing: " + err.Error(),
				Help:     "write it as: " + marker + " rule-id: why this is safe",
				Identity: finding.Identity{Detail: file},
			})
			continue
		}
		covers := source.Span{File: file, End: len(text) + 1}
		if parts[1] != "-file" {
			if covers = coveredLine(text, spans[i:]); !tsscan.Handles(file) {
				covers = wholeStatements(covers, span, statements())
			} else if code, err := scanned(); err == nil {
				covers = wholeLiterals(covers, code, text)
			}
		}
		for _, rule := range rules {
			found.valid = append(found.valid, comment{span, rule, covers})
		}
	}
	return found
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

// coveredLine returns the line of the first comment if code comes before it
// there, and otherwise the next line of code.
func coveredLine(text string, following []source.Span) source.Span {
	span := following[0]
	start := strings.LastIndexAny(text[:span.Start], "\r\n") + 1
	if strings.Trim(text[start:span.Start], " \t{") != "" { // JSX wraps a comment in braces
		return source.Span{File: span.File, Start: start, End: lineEnd(text, span.Start)}
	}
	start = nextCode(text, following)
	return source.Span{File: span.File, Start: start, End: lineEnd(text, start)}
}

func lineEnd(text string, offset int) int {
	if length := strings.IndexAny(text[offset:], "\r\n"); length >= 0 {
		return offset + length
	}
	return len(text)
}

// wholeLiterals extends a line over the strings that run on from it, since no comment can stand inside one.
func wholeLiterals(line source.Span, code *script.File, text string) source.Span {
	for literal := code.LiteralAround(line.End); literal != nil && int(literal.Start) >= line.Start; literal = code.LiteralAround(line.End) {
		line.End = lineEnd(text, int(literal.End))
	}
	return line
}

func statementRanges(text string) []sqlparse.Range {
	var ranges []sqlparse.Range
	for statement := range sqlparse.Statements(text) {
		ranges = append(ranges, statement.Range)
	}
	return ranges
}

// wholeStatements extends a line to the statements on it, except one that holds the comment.
func wholeStatements(line, comment source.Span, statements []sqlparse.Range) source.Span {
	covers := line
	first := sort.Search(len(statements), func(i int) bool { return statements[i].End > line.Start })
	for _, statement := range statements[first:] {
		if statement.Start >= line.End {
			break
		}
		if encloses := statement.Start < comment.Start && comment.End < statement.End; !encloses {
			covers.Start, covers.End = min(covers.Start, statement.Start), max(covers.End, statement.End)
		}
	}
	return covers
}

// nextCode returns the offset of the first code after a run of comments.
func nextCode(text string, following []source.Span) int {
	at := following[0].Start
	for _, c := range following {
		if c.Start != at {
			break
		}
		at = len(text) - len(strings.TrimLeft(text[c.End:], " \t\r\n}"))
	}
	return at
}
