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
	"slices"
	"strconv"
	"strings"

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

	key string
}

// maxKey bounds the size of a term, which nested calls can double at each level.
const maxKey = 2000

// New completes a term.
func New(t Term) *Term {
	t.key = t.keyUnder(nil)
	if len(t.key) > maxKey {
		return New(Term{Kind: Unknown, Text: "a very long expression"})
	}
	return &t
}

// Const returns a constant. Booleans are "true" and "false".
func Const(text string) *Term { return New(Term{Kind: Constant, Text: text, NotNull: true}) }

// Same reports whether two terms are written alike.
func (t *Term) Same(other *Term) bool { return t.key == other.key }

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

func (t *Term) keyUnder(r renaming) string {
	switch {
	case t.Kind == Column:
		row := t.Row
		if to := r[row.ID]; to != nil {
			row = to
		} else if t.key != "" {
			return t.key
		}
		return strconv.Itoa(row.ID) + "." + t.Text
	case len(t.Args) == 0 && t.key != "":
		return t.key
	}
	var key strings.Builder
	key.WriteByte('a' + byte(t.Kind))
	key.WriteString(t.Text)
	for _, arg := range t.Args {
		key.WriteString("\x00(" + arg.keyUnder(r) + "\x00)")
	}
	return key.String()
}

func (t *Term) renamed(r renaming) *Term {
	if t == nil || t.Kind != Column && len(t.Args) == 0 {
		return t
	}
	next := *t
	next.key, next.Args = "", nil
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
