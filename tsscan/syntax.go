package tsscan

/*
#include <stdbool.h>
#include <stdint.h>

// These repeat tree-sitter's public header, which the Go binding compiles but
// does not put on the include path.
typedef struct { uint32_t context[4]; const void *id, *tree; } Node;
typedef struct { const void *tree, *id; uint32_t context[3]; } Cursor;
Cursor ts_tree_cursor_new(Node);
void ts_tree_cursor_delete(Cursor *);
Node ts_tree_cursor_current_node(const Cursor *);
uint16_t ts_tree_cursor_current_field_id(const Cursor *);
bool ts_tree_cursor_goto_first_child(Cursor *);
bool ts_tree_cursor_goto_next_sibling(Cursor *);
bool ts_tree_cursor_goto_parent(Cursor *);
uint32_t ts_node_descendant_count(Node);
uint32_t ts_node_start_byte(Node);
uint32_t ts_node_end_byte(Node);
uint16_t ts_node_symbol(Node);
bool ts_node_is_named(Node);
typedef struct { uint32_t row, column; } Point;
typedef struct { uint32_t start, old_end, new_end; Point start_point, old_end_point, new_end_point; } Edit;
void ts_tree_edit(void *, const Edit *);

// after is the index of the first entry that is not below this one.
typedef struct { int32_t start, end, parent, after; uint16_t symbol, field; bool named; } Entry;

// flatten writes the tree in preorder. One call from Go for each node would
// cost as much as parsing did. No node but the root ends in a comment: whether
// the parser includes one depends on what it reused of an earlier tree.
static void flatten(Node root, Entry *out, int32_t size, uint16_t comment) {
	Cursor cursor = ts_tree_cursor_new(root);
	for (int32_t count = 0, parent = -1, code_end = 0; count < size;) {
		Node n = ts_tree_cursor_current_node(&cursor);
		out[count] = (Entry){ts_node_start_byte(n), ts_node_end_byte(n), parent, count + 1,
			ts_node_symbol(n), ts_tree_cursor_current_field_id(&cursor), ts_node_is_named(n)};
		count++;
		if (ts_tree_cursor_goto_first_child(&cursor)) {
			parent = count - 1;
			continue;
		}
		Entry *leaf = &out[count - 1];
		if (leaf->symbol != comment) code_end = leaf->end;
		while (parent >= 0 && !ts_tree_cursor_goto_next_sibling(&cursor)) {
			ts_tree_cursor_goto_parent(&cursor);
			out[parent].after = count;
			if (parent > 0 && leaf->symbol == comment && out[parent].end == leaf->end && out[parent].start < code_end) out[parent].end = code_end;
			parent = out[parent].parent;
		}
		if (parent < 0) break;
	}
	ts_tree_cursor_delete(&cursor);
}
*/
import "C"

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	sitter "github.com/smacker/go-tree-sitter"
	tsxgrammar "github.com/smacker/go-tree-sitter/typescript/tsx"
	tsgrammar "github.com/smacker/go-tree-sitter/typescript/typescript"

	"github.com/rlsvet/rlsvet/internal/script"
)

// maxParseTime stops error recovery, which some garbage makes quadratic.
// It is counted in slices, so that a process which was suspended loses only one.
const maxParseTime, parseSlice = 5 * time.Second, time.Second / 4

var (
	typeScript = sync.OnceValue(func() *grammar { return newGrammar(tsgrammar.GetLanguage()) })
	tsx        = sync.OnceValue(func() *grammar { return newGrammar(tsxgrammar.GetLanguage()) })
)

type grammar struct {
	language *sitter.Language
	kinds    []string
	fields   []string
}

func newGrammar(language *sitter.Language) *grammar {
	g := &grammar{language: language, fields: []string{""}}
	for symbol := range language.SymbolCount() {
		g.kinds = append(g.kinds, language.SymbolName(sitter.Symbol(symbol)))
	}
	for id := 1; language.FieldName(id) != ""; id++ {
		g.fields = append(g.fields, language.FieldName(id))
	}
	return g
}

// parse reuses what it can of an edited tree, which may be nil. The caller must close the result.
func (g *grammar) parse(code string, edited *sitter.Tree) (*sitter.Tree, error) {
	parser := sitter.NewParser()
	defer parser.Close()
	parser.SetLanguage(g.language)
	parser.SetOperationLimit(int(parseSlice.Microseconds()))
	text := []byte(code)
	for range maxParseTime / parseSlice {
		// A call takes up where the last one stopped.
		if parsed, err := parser.ParseCtx(context.Background(), edited, text); !errors.Is(err, sitter.ErrOperationLimit) {
			return parsed, err
		}
	}
	return nil, fmt.Errorf("not parsed within %v", maxParseTime)
}

// A sitter.Node starts with the C struct.
func rootOf(parsed *sitter.Tree) C.Node { return *(*C.Node)(unsafe.Pointer(parsed.RootNode())) }

func (g *grammar) flatten(parsed *sitter.Tree, code string) syntax {
	root := rootOf(parsed)
	entries := make([]C.Entry, C.ts_node_descendant_count(root))
	C.flatten(root, &entries[0], C.int32_t(len(entries)), C.uint16_t(slices.Index(g.kinds, "comment")))
	return syntax{tree: &tree{grammar: g, code: code, entries: entries}}
}

// markEdit tells a tree that the bytes from start to oldEnd are now those up to
// newEnd. The binding's own Edit passes the old end's row and column twice.
func markEdit(parsed *sitter.Tree, before, after string, start, oldEnd, newEnd int) {
	pointAfter := func(text string) C.Point {
		return C.Point{row: C.uint32_t(strings.Count(text, "\n")), column: C.uint32_t(len(text) - 1 - strings.LastIndexByte(text, '\n'))}
	}
	C.ts_tree_edit(rootOf(parsed).tree, &C.Edit{
		start: C.uint32_t(start), old_end: C.uint32_t(oldEnd), new_end: C.uint32_t(newEnd),
		start_point: pointAfter(before[:start]), old_end_point: pointAfter(before[:oldEnd]), new_end_point: pointAfter(after[:newEnd]),
	})
}

type tree struct {
	*grammar
	code    string
	entries []C.Entry
}

// A syntax is a node of the concrete tree. The zero syntax is an absent node,
// on which every method is safe.
type syntax struct {
	tree  *tree
	index int32
}

func (s syntax) exists() bool { return s.tree != nil }

func (s syntax) kind() string {
	if !s.exists() {
		return ""
	}
	if symbol := int(s.tree.entries[s.index].symbol); symbol < len(s.tree.kinds) {
		return s.tree.kinds[symbol]
	}
	return "ERROR"
}

func (s syntax) span() script.Range {
	if !s.exists() {
		return script.Range{}
	}
	entry := &s.tree.entries[s.index]
	return script.Range{Start: int32(entry.start), End: int32(entry.end)}
}

func (s syntax) text() string {
	if !s.exists() {
		return ""
	}
	return s.tree.code[s.span().Start:s.span().End]
}

func (s syntax) isNamed() bool { return bool(s.tree.entries[s.index].named) }

func (s syntax) fieldName() string { return s.tree.fields[s.tree.entries[s.index].field] }

// tokens yields every child, keywords and punctuation included.
func (s syntax) tokens() iter.Seq[syntax] {
	return func(yield func(syntax) bool) {
		if !s.exists() {
			return
		}
		entries := s.tree.entries
		for i := s.index + 1; i < int32(entries[s.index].after) && yield(syntax{s.tree, i}); {
			i = int32(entries[i].after)
		}
	}
}

// children yields the named children that are not comments.
func (s syntax) children() iter.Seq[syntax] {
	return func(yield func(syntax) bool) {
		for child := range s.tokens() {
			if child.isNamed() && child.kind() != "comment" && !yield(child) {
				return
			}
		}
	}
}

func (s syntax) descendants() iter.Seq[syntax] {
	return func(yield func(syntax) bool) {
		for i := s.index; i < int32(s.tree.entries[s.index].after) && yield(syntax{s.tree, i}); {
			i++
		}
	}
}

func (s syntax) first() syntax {
	for child := range s.children() {
		return child
	}
	return syntax{}
}

func (s syntax) last() (last syntax) {
	for last = range s.children() { //nolint:revive // the loop leaves the last one
	}
	return last
}

func (s syntax) field(name string) syntax {
	for child := range s.tokens() {
		if child.fieldName() == name {
			return child
		}
	}
	return syntax{}
}

// find returns the first child of a kind, which may be a keyword.
func (s syntax) find(kind string) syntax {
	for child := range s.tokens() {
		if child.kind() == kind {
			return child
		}
	}
	return syntax{}
}

func (s syntax) has(kind string) bool { return s.find(kind).exists() }
