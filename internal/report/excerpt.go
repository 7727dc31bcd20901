package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/rlsvet/rlsvet/internal/finding"
)

// excerptWidth keeps a minified line from filling the screen.
const excerptWidth = 140

// excerpt shows the finding's first line, with carets under its span.
func (w *textWriter) excerpt(f finding.Finding) {
	if !f.At.IsValid() || f.At.End == 0 {
		return // it is about a whole file
	}
	at := At(w.tree, w.Dir, f.At)
	line := []rune(strings.TrimRight(strings.ReplaceAll(Block(w.tree.Line(f.At.File, at.Line)), "\t", " "), " "))
	start, end := min(at.Column-1, len(line)), len(line)
	if at.EndLine == at.Line && at.EndColumn > at.Column {
		end = min(end, at.EndColumn-1)
	}
	first := len(line) - len([]rune(strings.TrimLeft(string(line), " ")))
	if first > start || start-first > excerptWidth/2 {
		first = max(0, start-excerptWidth/4)
	}
	last := min(len(line), first+excerptWidth)
	shown := string(line[first:last])
	if last < len(line) {
		shown += "…"
	}
	number := strconv.Itoa(at.Line)
	carets := strings.Repeat("^", max(1, cells(line[start:min(end, last)])))
	fmt.Fprintf(w, "  %s %s\n", w.Style.Faint(number+" |"), shown)
	fmt.Fprintf(w, "  %s %s%s\n", w.Style.Faint(strings.Repeat(" ", len(number))+" |"),
		strings.Repeat(" ", cells(line[first:start])), w.Style.Severity(f.Severity, carets))
}

// cells returns how many columns of a terminal the characters take.
func cells(text []rune) int {
	count := 0
	for _, r := range text {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			count += 2
		} else if !unicode.Is(unicode.Mn, r) {
			count++
		}
	}
	return count
}
