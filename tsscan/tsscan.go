// Package tsscan turns one TypeScript or JavaScript file into plain facts.
//
// It also reads the scripts in .svelte, .vue and .astro files. Positions are
// byte offsets into the text as given. A file that parses only in part gives
// the facts of the rest, and says which parts are missing.
//
// The package reads no files and follows no imports.
package tsscan

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
)

const (
	// maxSize is far above any file that a person wrote.
	maxSize = 2 << 20
	// A file of more than minBundleSize bytes whose lines are longer than
	// maxMeanLine on average was not written by hand.
	minBundleSize, maxMeanLine = 32 << 10, 500
	// maxDepth bounds the nesting of the facts, and so every recursion over them.
	maxDepth = 500
)

var extensions = []string{".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".svelte", ".vue", ".astro"}

// Handles reports whether a file's name marks it as code that Scan reads.
func Handles(name string) bool { return slices.Contains(extensions, path.Ext(name)) }

// Scan returns the facts of a file, whose name selects the grammar. It fails
// for a file that is too large, minified or too slow to parse.
func Scan(name, text string) (*script.File, error) { return scanWith(name, text, parse) }

func scanWith(name, text string, parse func(name, code string) (syntax, error)) (*script.File, error) {
	code, frontmatter := scriptsOf(name, text)
	root, err := parse(name, code)
	if err != nil {
		return nil, err
	}
	l := lowering{file: &script.File{Path: name, Frontmatter: frontmatter}}
	l.program(root)
	return l.file, nil
}

// Comments lists the comments in a file's code, delimiters included. It returns
// none for a file that Scan refuses.
func Comments(name, text string) []source.Span {
	code, _ := scriptsOf(name, text)
	root, err := parse(name, code)
	if err != nil {
		return nil
	}
	var spans []source.Span
	for n := range root.descendants() {
		if n.kind() == "comment" {
			start := int(n.span().Start)
			spans = append(spans, source.Span{File: name, Start: start, End: start + len(strings.TrimRight(n.text(), "\r"))})
		}
	}
	return spans
}

func parse(name, code string) (syntax, error) {
	g, err := grammarFor(name, code)
	if err != nil {
		return syntax{}, err
	}
	parsed, err := g.parse(code, nil)
	if err != nil {
		return syntax{}, err
	}
	defer parsed.Close()
	return g.flatten(parsed, code), nil
}

// grammarFor fails for code that is not to be parsed.
func grammarFor(name, code string) (*grammar, error) {
	if len(code) > maxSize {
		return nil, fmt.Errorf("larger than the limit of %d MB for code", maxSize>>20)
	}
	if isMinified(code) {
		return nil, errors.New("it is minified; if it is build output, leave it out with paths.exclude")
	}
	// `<T>x` is a cast in TypeScript and markup in TSX, so they are two grammars.
	switch path.Ext(name) {
	case ".ts", ".mts", ".cts", ".svelte", ".vue", ".astro":
		return typeScript(), nil
	}
	return tsx(), nil
}

// isMinified tells a bundle from a source file that holds one long string, such as an image.
func isMinified(code string) bool {
	return len(code) > minBundleSize && len(code)/(strings.Count(code, "\n")+1) > maxMeanLine &&
		strings.Count(code, ";")+strings.Count(code, "{") > len(code)/maxMeanLine
}
