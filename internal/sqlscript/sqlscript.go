// Package sqlscript lists what a SQL file does to the protection of tables, views and functions.
//
// It is for the scripts that lie outside a history. Nothing says whether or in
// what order those ran, so they are skimmed and not replayed, and objects are
// known by their bare names.
package sqlscript

import (
	"hash/fnv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// An Action is a kind of statement.
type Action uint8

// The actions.
const (
	CreatesTable Action = iota
	// Defines makes a policy, a view or a function.
	Defines
	// Alters changes or drops one.
	Alters
	// ClearsPolicies is a loop that drops policies, in a script that goes on to make the table's anew.
	ClearsPolicies
	EnablesRLS
	Revokes
	AddsTrigger
	DropsTable
)

// A Change is one statement of a script.
type Change struct {
	Action Action
	// Object is the table, view or function, and Policy the policy on it, if it is about one.
	Object, Policy string
	// Admits has the commands that a new permissive policy is for.
	Admits catalog.Privilege
	// Wording is equal for definitions that differ only in layout, case, brackets and the schema public.
	Wording uint64
	At      source.Span
}

// Changes lists what a file does, in order. One that cannot be read does nothing.
func Changes(tree *source.Tree, file string) []Change {
	changes, _ := source.Fact(tree, "script changes", file, func(text string) []Change { return skim(file, text, 0) })
	return changes
}

// skim reads text from an offset on, and the DO blocks in it.
func skim(file, text string, from int) (changes []Change) {
	var previous sqllex.Token
	var loop source.Span
	for t := sqllex.Next(text, from); t.Kind != sqllex.EOF; previous, t = t, sqllex.Next(text, t.End()) {
		if start, end, quoted := dollarBody(t); quoted && previous.Is("do") && from == 0 {
			changes = append(changes, skim(file, text[:end], start)...)
			if dropsInLoop.MatchString(t.Text) {
				loop = source.Span{File: file, Start: previous.Start, End: t.End()}
			}
		} else if t.IsAny("create", "alter", "drop", "revoke") && (previous.Text == "" || previous.IsAny(";", "begin", "then", "else")) {
			c := &cursor{text, t.End()}
			if change, found := c.change(t); found {
				change.At = source.Span{File: file, Start: t.Start, End: c.at}
				if loop.IsValid() && change.Action == Defines && change.Policy != "" {
					changes = append(changes, Change{Action: ClearsPolicies, Object: change.Object, At: loop})
				}
				changes = append(changes, change)
			}
		}
	}
	return changes
}

var dropsInLoop = lazy.Compile(`(?is)\bpg_polic.*'drop policy`)

func dollarBody(t sqllex.Token) (start, end int, quoted bool) {
	if t.Kind != sqllex.DollarString || t.Unterminated {
		return 0, 0, false
	}
	tag := strings.Index(t.Text[1:], "$") + 2
	return t.Start + tag, t.End() - tag, true
}

type cursor struct {
	text string
	at   int
}

func (c *cursor) change(verb sqllex.Token) (change Change, found bool) {
	if verb.Is("revoke") {
		found = c.seek("on")
		c.skip("table", "function")
		return Change{Action: Revokes, Object: c.name(), Wording: c.wording()}, found
	}
	c.skip("or", "replace", "materialized")
	kind := sqllex.Next(c.text, c.at)
	c.at = kind.End()
	c.skip("if", "not", "exists", "only")
	change.Object = c.name()
	switch {
	case kind.Is("table") && verb.Is("create"):
		change.Action = CreatesTable
		return change, true
	case kind.Is("table") && verb.Is("drop"):
		change.Action = DropsTable
		return change, true
	case kind.Is("table"):
		change.Action = EnablesRLS
		return change, c.seek("enable") && sqllex.Next(c.text, c.at).Is("row")
	case kind.Is("trigger"):
		found = verb.Is("create") && c.seek("on")
		return Change{Action: AddsTrigger, Object: c.name()}, found
	case kind.Is("policy") && c.seek("on"):
		if change.Policy, change.Object = change.Object, c.name(); verb.Is("create") {
			change.Admits = c.admitted()
		}
	case !kind.IsAny("view", "function"):
		return change, false
	}
	if change.Action = Alters; verb.Is("create") {
		change.Action, change.Wording = Defines, c.wording()
	}
	// Pinning a search path changes nobody's access.
	return change, !kind.Is("function") || !verb.Is("alter") || c.seek("invoker")
}

// admitted looks ahead at a policy's AS and FOR.
func (c *cursor) admitted() catalog.Privilege {
	ahead := *c
	ahead.skip("as", "permissive", "for")
	word := sqllex.Next(c.text, ahead.at)
	if word.Is("restrictive") {
		return 0
	}
	for _, command := range catalog.RowCommands.Each() {
		if word.Is(command.String()) {
			return command
		}
	}
	return catalog.RowCommands
}

func (c *cursor) skip(words ...string) {
	for t := sqllex.Next(c.text, c.at); t.IsAny(words...); t = sqllex.Next(c.text, c.at) {
		c.at = t.End()
	}
}

// seek moves past a word of the statement, if it has one.
func (c *cursor) seek(word string) bool {
	for t := sqllex.Next(c.text, c.at); t.Kind != sqllex.EOF && !t.Is(";"); t = sqllex.Next(c.text, t.End()) {
		if t.Is(word) {
			c.at = t.End()
			return true
		}
	}
	return false
}

func (c *cursor) name() string {
	parts, end := sqlast.DottedName(c.text, c.at)
	if len(parts) == 0 {
		return ""
	}
	c.at = end
	return strings.Clone(parts[len(parts)-1])
}

// wording sums the words that are left of the statement, in any order, as a function's options may come.
func (c *cursor) wording() (sum uint64) {
	add := func(t sqllex.Token) {
		word, isName := sqlast.Identifier(t)
		if !isName {
			word = t.Text
		}
		if !t.IsAny("(", ")", ".", ",", "=", "to", "set") && word != "public" && word != "search_path" && word != "pg_temp" {
			hash := fnv.New64a()
			hash.Write([]byte(word))
			sum += hash.Sum64()
		}
	}
	for t := sqllex.Next(c.text, c.at); t.Kind != sqllex.EOF && !t.Is(";"); t = sqllex.Next(c.text, t.End()) {
		c.at = t.End()
		if start, end, quoted := dollarBody(t); quoted {
			for inner := range sqllex.Tokens(c.text[start:end]) {
				add(inner)
			}
		} else {
			add(t)
		}
	}
	return sum
}
