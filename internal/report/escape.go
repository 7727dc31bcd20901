package report

import (
	"strings"
	"unicode"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/secrets"
)

// Block makes a project's text safe to print: it hides secrets, and replaces
// the characters that could drive a terminal or reorder a line.
func Block(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(secrets.Redact(text), "\r\n", "\n"))
}

// Line is Block for text that must stay on one line.
func Line(text string) string {
	lines := strings.Split(Block(text), "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.Join(lines, " ")
}

var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;", "@", "@&#8203;", "://", "&#58;//",
)

var underscores = lazy.Compile(`\w*_\w*`)

// Markdown is Line for text that must stay text in a paragraph or a table's
// cell: no markup, link or mention.
func Markdown(text string) string {
	return underscores().ReplaceAllStringFunc(markdownEscapes.Replace(strings.TrimSpace(Line(text))), func(word string) string {
		if word[0] != '_' && word[len(word)-1] != '_' {
			return word // between letters they are never emphasis, and names stay searchable
		}
		return strings.ReplaceAll(word, "_", `\_`)
	})
}

var workflowCommand = lazy.Compile(`(?m)^([ \t]*)::`)

// WithoutCommands disarms what a CI runner would obey in a log: a line that
// starts with :: unless keepLines is set, and ##[ anywhere.
func WithoutCommands(text string, keepLines bool) string {
	if !keepLines && strings.Contains(text, "::") {
		text = workflowCommand().ReplaceAllString(text, `$1\::`)
	}
	return strings.ReplaceAll(text, "##[", "## [")
}
