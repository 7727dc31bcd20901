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
	"math/bits"
	"slices"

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

	// head hashes the kind and the text, and key adds the row and the arguments.
	head, key key
	// size counts the terms within it, and topics hashes them with no regard to which row is meant.
	size   int
	topics topics
	kinds  kinds
}

// A key identifies a term. Ways are too small for two of their terms to share one by chance.
type key uint64

func headOf(kind Kind, text string) key {
	hash := key(14695981039346656037) + key(kind) // FNV-1a
	for i := range len(text) {
		hash = (hash ^ key(text[i])) * 1099511628211
	}
	return hash.with(key(len(text)))
}

func (k key) with(more key) key {
	high, low := bits.Mul64(uint64(k)^0xa0761d6478bd642f, uint64(more)^0xe7037ed1a0b428db) // as wyhash mixes
	return key(high ^ low)
}

// kinds is a set of kinds.
type kinds uint16

func kindsOf(list []Kind) (set kinds) {
	for _, kind := range list {
		set |= 1 << kind
	}
	return set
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
	t.head, t.size, t.kinds = headOf(t.Kind, t.Text), 1, 1<<t.Kind
	if t.Kind == Column && t.Row.Table != nil {
		t.topics = topicOf(t.Row.Table.Name.Name, t.Text)
	} else {
		t.topics = topicOf(t.Text)
	}
	for _, arg := range t.Args {
		t.size, t.kinds = t.size+arg.size, t.kinds|arg.kinds
		t.topics.merge(arg.topics)
	}
	if t.size > maxTermSize {
		return New(Term{Kind: Unknown, Text: "a very long expression"})
	}
	t.key = t.keyFrom(nil)
	return &t
}

// Const returns a constant. Booleans are "true" and "false".
func Const(text string) *Term { return New(Term{Kind: Constant, Text: text, NotNull: true}) }

// Same reports whether two terms are written alike.
func (t *Term) Same(other *Term) bool { return t.key == other.key && t.topics == other.topics }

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
func (t *Term) Has(kinds ...Kind) bool { return t.kinds&kindsOf(kinds) != 0 }

// IsColumn reports whether the term is that column of the row with that ID.
func (t *Term) IsColumn(row int, name string) bool {
	return t.Kind == Column && t.Row.ID == row && (t.Text == name || t.Text == "*")
}

// A renaming replaces rows, by their ID. It is too short to be worth a map.
type renaming []replacement

type replacement struct {
	from int
	to   *Row
}

func (r renaming) of(row *Row) *Row {
	for _, each := range r {
		if each.from == row.ID {
			return each.to
		}
	}
	return row
}

func (t *Term) keyUnder(r renaming) key {
	if len(r) == 0 || t.kinds&(1<<Column) == 0 {
		return t.key
	}
	return t.keyFrom(r)
}

func (t *Term) keyFrom(r renaming) key {
	k := t.head
	if t.Kind == Column {
		k = k.with(key(r.of(t.Row).ID))
	}
	for _, arg := range t.Args {
		k = k.with(arg.keyUnder(r))
	}
	return k
}

func (t *Term) renamed(r renaming) *Term {
	if t == nil || !t.Has(Column) {
		return t
	}
	next := *t
	if t.Kind == Column {
		next.Row = r.of(t.Row)
	}
	next.Args = slices.Clone(t.Args)
	for i, arg := range t.Args {
		next.Args[i] = arg.renamed(r)
	}
	return New(next)
}

// Element is the Text of an Apply that stands for some member of its first argument.
const Element = "element"

// Total is the Text of an Apply that sums its argument over many rows.
const Total = "total"
