package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

const (
	// excerptWidth keeps a minified line from filling the screen.
	excerptWidth = 140
	// excerptReach is how many bytes on each side are searched for secrets that reach into an excerpt.
	excerptReach = 4096
)

// lineAround returns what lies before and after an offset on its line, within excerptReach.
func lineAround(tree *source.Tree, file string, offset int) (before, after string) {
	before = tree.Slice(source.Span{File: file, Start: offset - excerptReach, End: offset})
	after = tree.Slice(source.Span{File: file, Start: offset, End: offset + excerptReach})
	if end := strings.IndexAny(after, "\r\n"); end >= 0 {
		after = after[:end]
	}
	return before[strings.LastIndexAny(before, "\r\n")+1:], after
}

// excerpt shows the finding's first line, with carets under its span.
func (w *textWriter) excerpt(f finding.Finding) {
	if !f.At.IsValid() || f.At.End == 0 {
		return // it is about a whole file
	}
	at := At(w.tree, w.Dir, f.At)
	before, after := lineAround(w.tree, f.At.File, f.At.Start)
	line := []rune(strings.TrimRight(strings.ReplaceAll(Block(before+after), "\t", " "), " "))
	start, end := min(utf8.RuneCountInString(before), len(line)), len(line)
	if at.EndLine == at.Line && at.EndColumn > at.Column {
		end = min(end, start+at.EndColumn-at.Column)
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
