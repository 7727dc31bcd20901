package catalog

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/source"
)

// A Function is a function, a procedure or an aggregate.
type Function struct {
	ID      ID
	Name    Name
	Kind    string // "function", "procedure" or "aggregate"
	Origin  Origin
	Owner   string
	Comment string
	// Extension is the extension that it belongs to, or "".
	Extension string

	Parameters []Parameter
	Returns    string // a type, spelled as Column.Type is
	ReturnsSet bool

	Language        string
	Volatility      string // "immutable", "stable" or "volatile"
	Strict          bool
	SecurityDefiner bool
	// Settings holds the SET clauses, spelled as in pg_proc.proconfig.
	Settings map[string]string
	// Body is the source, which Postgres resolves afresh on each call. A
	// BEGIN ATOMIC or RETURN body is given as plain SQL statements.
	Body   string
	BodyAt source.Span
	// BodyIsBound marks a BEGIN ATOMIC or RETURN body. It follows renames as
	// Expr.SQL does, so it need not be the text at BodyAt.
	BodyIsBound bool
	// Uses lists what such a body and the parameters' defaults bind to.
	Uses []Use
	ACL  ACL

	// DefinedAt is the latest CREATE [OR REPLACE].
	DefinedAt source.Span
}

// A Parameter is an argument or an output column of a function.
type Parameter struct {
	Name    string
	Type    string // without a length or precision
	Mode    string // "in", "out", "inout", "variadic" or "table"
	Default string // SQL, or "" for none
}

// IsInput reports whether callers pass the parameter.
func (p Parameter) IsInput() bool { return p.Mode != "out" && p.Mode != "table" }

// Inputs lists the parameters that callers pass. The list must not be changed.
func (f *Function) Inputs() []Parameter {
	// Outputs nearly always come last, and then nothing need be copied.
	n := len(f.Parameters)
	for n > 0 && !f.Parameters[n-1].IsInput() {
		n--
	}
	inputs, isOutput := f.Parameters[:n:n], func(p Parameter) bool { return !p.IsInput() }
	switch {
	case n == 0:
		return nil
	case slices.ContainsFunc(inputs, isOutput):
		return slices.DeleteFunc(slices.Clone(inputs), isOutput)
	}
	return inputs
}

// Signature returns the input types, which tell overloads apart: "uuid, text".
func (f *Function) Signature() string {
	var types []string
	for _, p := range f.Inputs() {
		types = append(types, p.Type)
	}
	return strings.Join(types, ", ")
}

// IsTrigger reports whether only a trigger can run the function.
func (f *Function) IsTrigger() bool { return f.Returns == "trigger" || f.Returns == "event_trigger" }
