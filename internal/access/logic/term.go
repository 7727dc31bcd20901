// Package logic reasons about conditions on rows and callers.
//
// A Formula is two-valued and has no negation above its facts. Expanding one
// gives its Ways: the alternatives by which it can hold, each a plain
// conjunction over rows that must exist. Ways can be joined, tested for
// contradiction and compared. Every operation is bounded; past a bound a part
// of the formula is replaced by an Unknown term.
//
// The package knows no SQL, and nothing of owners or tenants.
package logic

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// The rows that a formula may mention without binding them.
const (
	// SubjectID is the row being judged, or the arguments of a function.
	SubjectID = iota
	// OldID is the row that an update replaces.
	OldID
	// FirstBoundID is the lowest ID of a row that a subquery reads.
	FirstBoundID
)

// A Row stands for one row of a table.
type Row struct {
	ID    int
	Table *catalog.Relation
	// Filtered says that the table's own policies apply to this read.
	Filtered bool
	// Inherited says that the policy of a table that is read asks for the row.
	Inherited bool
}

// A Kind says where a term's value comes from.
type Kind uint8

// The kinds of term.
const (
	Null     Kind = iota
	Constant      // Text is the value
	Column        // Text is a column of Row, or * for all of them
	User          // the caller: Text is "id", "email" or "phone"
	Claim         // set by the server: Text is a path in the token, or a setting
	Session       // a fact of the sign-in that any user can bring about, such as aal
	Metadata      // user_metadata, which users set
	Header        // sent with the request
	Apply         // the function or operator Text, of Args
	Unknown       // Text says what could not be worked out; it may depend on Args
)

// A Term is a value. It is never changed once made.
type Term struct {
	Kind    Kind
	Text    string
	Row     *Row
	Args    []*Term
	NotNull bool
	// Domain lists every value that it can take, when that is known.
	Domain []string
	// Setting is the application's setting that a User or a Claim is read from, if any.
	Setting string

	key key
	// size counts the terms within it, and topics hashes them with no regard to which row is meant.
	size   int
	topics topics
}

// A key identifies a term. The ID of a column's row is kept apart, so that
// trying the column in another row costs nothing.
type key struct {
	kind Kind
	row  int
	text string
}

// topics is a Bloom filter of the columns and other leaves that something mentions.
type topics [2]uint64

func (t topics) includes(other topics) bool { return other[0]&^t[0]|other[1]&^t[1] == 0 }

func (t *topics) merge(other topics) { t[0], t[1] = t[0]|other[0], t[1]|other[1] }

func topicOf(words ...string) (t topics) {
	hash := uint32(2166136261) // FNV-1a, which unlike maphash gives every run the same answer
	for _, word := range words {
		for i := range len(word) {
			hash = (hash ^ uint32(word[i])) * 16777619
		}
	}
	t[hash>>20&1] = 1 << (hash >> 8 % 64)
	return t
}

// maxTermSize bounds a term, which nested calls can double at each level.
const maxTermSize = 60

// New completes a term.
func New(t Term) *Term {
	t.size, t.topics = 1, topicOf(t.Text)
	if t.Kind == Column && t.Row.Table != nil {
		t.topics = topicOf(t.Row.Table.Name.Name, t.Text)
	}
	for _, arg := range t.Args {
		t.size += arg.size
		t.topics.merge(arg.topics)
	}
	if t.size > maxTermSize {
		return New(Term{Kind: Unknown, Text: "a very long expression"})
	}
	t.key = t.spell(nil)
	return &t
}

// Const returns a constant. Booleans are "true" and "false".
func Const(text string) *Term { return New(Term{Kind: Constant, Text: text, NotNull: true}) }

// Same reports whether two terms are written alike.
func (t *Term) Same(other *Term) bool {
	return t == other || t.topics == other.topics && t.key == other.key
}

// Any reports whether match accepts the term or one inside it.
func (t *Term) Any(match func(*Term) bool) bool {
	return match(t) || slices.ContainsFunc(t.Args, func(arg *Term) bool { return arg.Any(match) })
}

// Walk visits the term and those inside it.
func (t *Term) Walk(visit func(*Term)) {
	visit(t)
	for _, arg := range t.Args {
		arg.Walk(visit)
	}
}

// Has reports whether the term is or holds one of the given kinds.
func (t *Term) Has(kinds ...Kind) bool {
	return t.Any(func(inner *Term) bool { return slices.Contains(kinds, inner.Kind) })
}

// IsColumn reports whether the term is that column of the row with that ID.
func (t *Term) IsColumn(row int, name string) bool {
	return t.Kind == Column && t.Row.ID == row && (t.Text == name || t.Text == "*")
}

// A renaming replaces rows, by their ID.
type renaming map[int]*Row

func (t *Term) keyUnder(r renaming) key {
	if len(r) == 0 {
		return t.key
	}
	return t.spell(r)
}

func (t *Term) spell(r renaming) key {
	k := key{kind: t.Kind, text: t.Text}
	if t.Kind == Column {
		k.row = cmp.Or(r[t.Row.ID], t.Row).ID
	}
	if len(t.Args) == 0 {
		return k
	}
	text := []byte(t.Text)
	for _, arg := range t.Args {
		inner := arg.keyUnder(r)
		text = strconv.AppendInt(append(text, 0, '(', byte(inner.kind)), int64(inner.row), 10)
		text = append(append(append(text, '.'), inner.text...), 0, ')')
	}
	k.text = string(text)
	return k
}

func (t *Term) renamed(r renaming) *Term {
	if t == nil || t.Kind != Column && len(t.Args) == 0 {
		return t
	}
	next := *t
	next.Args = nil
	if t.Kind == Column && r[t.Row.ID] != nil {
		next.Row = r[t.Row.ID]
	}
	for _, arg := range t.Args {
		next.Args = append(next.Args, arg.renamed(r))
	}
	return New(next)
}

// Element is the Text of an Apply that stands for some member of its first argument.
const Element = "element"

// Total is the Text of an Apply that sums its argument over many rows.
const Total = "total"
