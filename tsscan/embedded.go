package tsscan

import (
	"path"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/script"
)

var (
	// An attribute may hold ">", as in generics="T extends Row<string>".
	scriptOrComment  = lazy.Compile(`(?is)<!--.*?-->|<script(\s(?:"[^"]*"|'[^']*'|[^>"'])*)?>(.*?)</script\s*>`)
	dataScript       = lazy.Compile(`(?i)type\s*=\s*["'][^"']*(json|importmap|template)`)
	astroFrontmatter = lazy.Compile(`(?s)\A\s*---(.*?\n)---`)
)

// scriptsOf blanks the markup of a component, so that its scripts can be parsed
// as one program at their true offsets. Other files are returned as they are.
func scriptsOf(name, text string) (code string, frontmatter script.Range) {
	ext := path.Ext(name)
	if ext != ".svelte" && ext != ".vue" && ext != ".astro" || len(text) > maxSize {
		return text, frontmatter
	}
	var out []byte
	keep := func(start, end int) {
		for len(out) < start {
			out = append(out, ' ')
		}
		// Both closing delimiters are longer than what ends the statement here.
		out = append(append(out, text[start:end]...), "\n;"...)
	}
	markup := 0
	if m := astroFrontmatter().FindStringSubmatchIndex(text); ext == ".astro" && m != nil {
		keep(m[2], m[3])
		frontmatter, markup = script.Range{Start: int32(m[2]), End: int32(m[3])}, m[1]
	}
	for _, m := range scriptOrComment().FindAllStringSubmatchIndex(text[markup:], -1) {
		isScript := m[4] >= 0
		if isScript && (m[2] < 0 || !dataScript.MatchString(text[markup+m[2]:markup+m[3]])) {
			keep(markup+m[4], markup+m[5])
		}
	}
	return string(out), frontmatter
}
