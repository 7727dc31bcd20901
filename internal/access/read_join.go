package access

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

// A join is a class that relates the things in it.
type join struct {
	class *logic.Class
	// judged and bound are its cells in the judged row and in others.
	judged, bound []cell
	// user says that it holds the caller's id, or the key of their profile.
	user             bool
	claim            string
	header, metadata string
}

var orderings = []string{"<", ">", "<=", ">="}

// joinOf returns nil for a class that relates nothing: one that is NULL, unknown or denied.
func joinOf(class *logic.Class) *join {
	first := class.Terms[0]
	if len(class.Terms) == 1 && (!class.NotNull || first.Has(logic.Unknown) ||
		first.Kind == logic.Apply && len(cellsOf(first)) > 0 && denies(class)) {
		return nil
	}
	j := &join{class: class}
	for _, term := range class.Terms {
		ordering := term.Kind == logic.Apply && slices.Contains(orderings, term.Text)
		term.Walk(func(t *logic.Term) { j.add(t, ordering) })
	}
	return j
}

// denies reports whether the class of one call says that it found no match.
func denies(class *logic.Class) bool {
	switch name := class.Terms[0].Text; {
	case name == logic.Element || name == "->":
		return false
	case slices.Contains(orderings, name):
		return class.Values == nil
	}
	return slices.Equal(class.Values, []string{"false"}) || slices.Equal(class.Values, []string{"0"}) ||
		slices.Contains(class.Except, "true")
}

func (j *join) add(t *logic.Term, ordering bool) {
	switch t.Kind {
	case logic.User:
		j.user = true
	case logic.Claim:
		j.claim = cmp.Or(t.Text, "the token")
	case logic.Header:
		j.header = t.Text
	case logic.Metadata:
		j.metadata = t.Text
	case logic.Column:
		switch {
		case t.Text == "raw_user_meta_data":
			j.metadata = t.Text
		case t.Row.ID >= logic.FirstBoundID:
			j.bound = append(j.bound, cell{t.Row, t.Text})
		case t.Row.ID == logic.SubjectID && (!ordering || !isTime(t)):
			j.judged = append(j.judged, cell{t.Row, t.Text})
		}
	}
}

func isTime(column *logic.Term) bool {
	c := column.Row.Table.Column(column.Text)
	return c != nil && (strings.HasPrefix(c.Type, "timestamp") || c.Type == "date")
}

func cellsOf(t *logic.Term) (cells []cell) {
	t.Walk(func(inner *logic.Term) {
		if inner.Kind == logic.Column {
			cells = append(cells, cell{inner.Row, inner.Text})
		}
	})
	return cells
}

// matchesAnyDomain reports whether a class holds the caller's address to a LIKE
// pattern that leaves the domain open at one end, which anybody can meet with a domain of their own.
func matchesAnyDomain(class *logic.Class) bool {
	t := class.Terms[0]
	return len(class.Terms) == 1 && t.Kind == logic.Apply && (t.Text == "~~" || t.Text == "~~*") && len(t.Args) == 2 &&
		isUser(t.Args[0]) && t.Args[0].Text == "email" && t.Args[1].Kind == logic.Constant && openDomain.MatchString(t.Args[1].Text)
}

var openDomain = lazy.Compile(`%$|^%[^@.][^@]*\.[^@]*$`)

// matchesSecret reports whether a header is held against something that the caller cannot guess.
func matchesSecret(j *join) bool {
	cells := slices.Concat(j.judged, j.bound)
	if len(cells) == 0 {
		return j.claim != "" || j.class.Values != nil && namedLikeSecret(j.header) ||
			slices.ContainsFunc(j.class.Values, func(v string) bool { return len(v) >= 16 })
	}
	return slices.ContainsFunc(cells, func(c cell) bool {
		name := snake(c.column)
		guessable := name == "id" || namedLikeUserColumn(name) || namedLikeTenantColumn(name) || namedLikePersonal(name) ||
			NamedLikePrivilege(name) || name == "slug" || foreignKey(c.row.Table, c.column) != nil && !strings.Contains(name, "session")
		return !guessable
	})
}
