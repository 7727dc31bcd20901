// Package script declares the facts that tsscan draws from one TypeScript or
// JavaScript file: what it imports and exports, and its code as a small tree
// that keeps control flow and the origin of values.
//
// The facts are plain data that can be cached. Types, markup and comments are
// gone, and positions are byte offsets into the file.
package script

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/source"
)

// Names with a meaning of their own in an Import or an Export.
const (
	// Default is the default export.
	Default = "default"
	// Namespace is a whole module, as in `import * as x` and `export * from`.
	Namespace = "*"
)

// A Range is a range of bytes in the file that the facts came from.
type Range struct {
	Start, End int32
}

// A File holds the facts of one source file. Nobody changes it.
type File struct {
	Path string
	// Directives are the strings that open the file, such as "use client".
	Directives []string
	// Imports include require and import() with a literal specifier, at any
	// depth. What imports only types is left out, since it is erased.
	Imports []Import
	Exports []Export
	// Body is the top-level code. Imports are gone from it, exported
	// declarations stand as plain ones, and `export default x` is a Declare of
	// the name Default.
	Body []*Node
	// CommonJS says that module.exports is assigned: require gives the Default export.
	CommonJS bool
	// Frontmatter is the part of an .astro file that runs on the server.
	Frontmatter Range
	// Broken lists the parts that did not parse. The rest is still usable.
	Broken []Range
}

// An Import binds one name to one export of another module.
type Import struct {
	Range
	Specifier string
	// Name is the export's name, Default or Namespace. It is "" for an import
	// that is run only for its effects.
	Name string
	// Local is the name that it gets here. It is "" when Name is, and for
	// require and import(), whose result Body binds.
	Local string
	// Dynamic marks require and import(). Their Name is Namespace.
	Dynamic bool
}

// An Export makes one name available to other modules. CommonJS assignments
// to module.exports and exports.x count too.
type Export struct {
	Range
	// Name is the exported name or Default. It is Namespace for `export * from`.
	Name string
	// Local is the top-level name that is exported. With a Specifier it is that
	// module's export, or Namespace.
	Local string
	// Specifier is the module of a re-export, or "".
	Specifier string
}

// Span places a range in the file.
func (f *File) Span(r Range) source.Span {
	return source.Span{File: f.Path, Start: int(r.Start), End: int(r.End)}
}

// HasDirective reports whether the file opens with a directive.
func (f *File) HasDirective(directive string) bool { return slices.Contains(f.Directives, directive) }

// A Loader gives the facts of a file, parsing it at most once. It is safe for
// concurrent use. It returns nil for a file that is not code or cannot be read.
type Loader interface {
	Load(path string) *File
}

// LiteralAround returns the outermost string or template that starts before an offset and ends after it, or nil.
func (f *File) LiteralAround(offset int) (found *Node) {
	for _, statement := range f.Body {
		statement.Walk(func(n *Node) bool {
			if found == nil && (n.Is(String) || n.Is(Template)) && int(n.Start) < offset && offset < int(n.End) {
				found = n
			}
			return found == nil
		})
	}
	return found
}
