package source

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A Position is a place in a file, as people and editors count it.
type Position struct {
	Line        int // from 1
	Column      int // from 1, in code points
	UTF16Column int // from 1, in UTF-16 code units
}

type lineIndex struct {
	text   string
	starts []int
}

// Position locates a byte offset. A file that cannot be read has one empty line.
func (t *Tree) Position(path string, offset int) Position {
	index := t.lineIndex(path)
	offset = max(0, min(offset, len(index.text)))
	line, _ := slices.BinarySearch(index.starts, offset+1)
	before := index.text[index.starts[line-1]:offset]
	units := 0
	for _, r := range before {
		units += utf16.RuneLen(r)
	}
	return Position{Line: line, Column: utf8.RuneCountInString(before) + 1, UTF16Column: units + 1}
}

// Line returns the text of a line, counted from 1, without its ending.
func (t *Tree) Line(path string, line int) string {
	index := t.lineIndex(path)
	if line < 1 || line > len(index.starts) {
		return ""
	}
	end := len(index.text)
	if line < len(index.starts) {
		end = index.starts[line]
	}
	return strings.TrimRight(index.text[index.starts[line-1]:end], "\r\n")
}

// Slice returns the text that a span covers.
func (t *Tree) Slice(span Span) string {
	text := t.lineIndex(span.File).text
	end := max(0, min(span.End, len(text)))
	return text[max(0, min(span.Start, end)):end]
}

func (t *Tree) lineIndex(path string) *lineIndex {
	if index, ok := t.lines.Load(path); ok {
		return index.(*lineIndex)
	}
	text, _ := t.Text(path) // whichever stage needed the file has reported the error
	index := &lineIndex{text: text, starts: []int{0}}
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' && !strings.HasPrefix(text[i+1:], "\n") {
			index.starts = append(index.starts, i+1)
		}
	}
	t.lines.Store(path, index)
	return index
}
