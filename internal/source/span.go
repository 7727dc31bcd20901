// Package source reads a project's files as text and locates things in them.
//
// Every later stage stores byte offsets into the text that Tree.Text returns.
// Only output code turns them into lines and columns.
package source

import (
	"cmp"
	"strings"
)

// A Span is a range of bytes in one file. The zero Span is nowhere: it marks
// what the platform provides, or what exists only in a live database.
type Span struct {
	File       string // slash-separated, relative to the tree's root
	Start, End int
}

// IsValid reports whether the span lies in a file.
func (s Span) IsValid() bool { return s.File != "" }

// Contains reports whether inner starts within s.
func (s Span) Contains(inner Span) bool {
	return s.File == inner.File && s.Start <= inner.Start && inner.Start < s.End
}

// Compare orders spans by file name, then by position.
func (s Span) Compare(other Span) int {
	if order := strings.Compare(s.File, other.File); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(s.Start, other.Start), cmp.Compare(s.End, other.End))
}
