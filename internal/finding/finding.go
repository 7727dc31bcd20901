// Package finding declares what rlsvet reports: findings, gaps and rule ids.
package finding

import "github.com/rlsvet/rlsvet/internal/source"

// A Finding is one defect, or one fact worth seeing.
type Finding struct {
	Rule     RuleID
	Severity Severity
	// At is the statement or call that a person must change.
	At source.Span
	// Message is one line. Its first sentence says who can do what to whose rows.
	Message string
	// Help says how to mend it.
	Help string
	// SuggestedSQL is a remedy built from the object's real columns. It has not
	// been run, and every output labels it so.
	SuggestedSQL string
	Related      []Place
	// Flow is the path from an entry point to the query, in order.
	Flow []Place
	// Fold, when set, lets text output show findings with the same Fold as one.
	// It continues a count: "functions are revoked from PUBLIC but not from anon".
	Fold string

	Identity
	// Reach says how many rows are exposed. A finding whose reach grows is new.
	Reach Reach
}

// An Identity tells a finding from every other, without its place or wording.
type Identity struct {
	Project string // set by the engine
	// Object is the schema-qualified table, view or function, without arguments.
	// For a policy it is the table.
	Object    string
	Policy    string
	Signature string // a function's input types, as in "uuid, text"
	Callers   []string
	Commands  []string // in lower case

	EntryPoint string // for code: the route or action
	Method     string
	Operation  string
	// Detail parts findings that agree in all of the above: a column, a name.
	// It is never a line number or a sentence.
	Detail string
}

// A Place is a location with a remark.
type Place struct {
	At      source.Span
	Message string
}

// A Gap is something that could not be analysed.
type Gap struct {
	At     source.Span
	Reason string
}

// Reach ranks how much of a table a finding exposes.
type Reach int

// The reaches, narrowest first.
const (
	ReachUnstated Reach = iota
	ReachSomeRows
	ReachAllRows
)
