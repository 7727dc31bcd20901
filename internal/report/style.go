package report

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

// A Style colours text for a terminal. The false Style leaves it as it is.
type Style bool

func (s Style) paint(code, text string) string {
	if !s || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Bold marks a heading or a name.
func (s Style) Bold(text string) string { return s.paint("1", text) }

// Faint marks what can be skipped.
func (s Style) Faint(text string) string { return s.paint("2", text) }

// Good marks what is as it should be.
func (s Style) Good(text string) string { return s.paint("1;32", text) }

// Severity gives text the colour of a severity.
func (s Style) Severity(severity finding.Severity, text string) string {
	return s.paint([...]string{"0", "1;36", "1;33", "1;31"}[severity], text)
}

var colorCode = lazy.Compile("\x1b\\[[0-9;]{1,4}m")

// Sanitize is Block for finished output, whose colours it keeps.
func (s Style) Sanitize(text string) string {
	if !s {
		return Block(text)
	}
	var safe strings.Builder
	end := 0
	for _, code := range colorCode().FindAllStringIndex(text, -1) {
		safe.WriteString(Block(text[end:code[0]]) + text[code[0]:code[1]])
		end = code[1]
	}
	return safe.String() + Block(text[end:])
}
