package source

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/rlsvet/rlsvet/internal/cache"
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
	// before holds the width of the text up to each block, so that a column far
	// into a long line is found at once.
	before func() []width
}

const blockSize = 512

type width struct{ codePoints, utf16Units int }

func (w width) plus(text string) width {
	for i := range len(text) {
		if utf8.RuneStart(text[i]) {
			w.codePoints++
			w.utf16Units++
		}
		if text[i] >= 0xF0 { // it starts a surrogate pair
			w.utf16Units++
		}
	}
	return w
}

func (index *lineIndex) widthTo(offset int) width {
	block := offset / blockSize
	return index.before()[block].plus(index.text[block*blockSize : offset])
}

// Position locates a byte offset. A file that cannot be read has one empty line.
func (t *Tree) Position(path string, offset int) Position {
	index := t.lineIndex(path)
	offset = max(0, min(offset, len(index.text)))
	line, _ := slices.BinarySearch(index.starts, offset+1)
	var start, at width
	if from := index.starts[line-1]; offset-from < blockSize {
		at = at.plus(index.text[from:offset])
	} else {
		start, at = index.widthTo(from), index.widthTo(offset)
	}
	return Position{Line: line, Column: at.codePoints - start.codePoints + 1, UTF16Column: at.utf16Units - start.utf16Units + 1}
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
	index := cache.Resident(t.Cache, "lines", path, func() string { return t.Digest(path) }, func() *lineIndex {
		text, _ := t.Text(path) // whichever stage needed the file has reported the error
		return indexLines(text)
	})
	t.lines.Store(path, index)
	return index
}

func indexLines(text string) *lineIndex {
	index := &lineIndex{text: text, starts: make([]int, 1, strings.Count(text, "\n")+1)}
	index.before = sync.OnceValue(func() []width {
		before := []width{{}}
		for rest := text; len(rest) >= blockSize; rest = rest[blockSize:] {
			before = append(before, before[len(before)-1].plus(rest[:blockSize]))
		}
		return before
	})
	for i := range len(text) {
		if text[i] <= '\r' && (text[i] == '\n' || text[i] == '\r' && !strings.HasPrefix(text[i+1:], "\n")) {
			index.starts = append(index.starts, i+1)
		}
	}
	return index
}
