package fix

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/usage"
)

// A remedy mends the findings of one kind on one object.
type remedy struct {
	findings []finding.Finding
	// options are those that have not failed, the best first.
	options []option
	// With no option left, doubt says why, and suggestion is SQL to start from.
	doubt, suggestion string
	// affects lists the call sites that the change bears on.
	affects []usage.CodeUse
	// serves is a relation whose rightful users must still get rows afterwards.
	serves catalog.Name
}

// An option is a list of statements.
type option []step

// A step is one statement, and why it is there.
type step struct{ why, sql string }

func (r *remedy) offer(steps ...step) { r.options = append(r.options, steps) }

// leave makes a suggestion of the best option, because it needs a decision.
func (r *remedy) leave(doubt string) {
	if r.doubt = doubt; len(r.options) > 0 {
		r.suggestion = r.options[0].sql()
	}
	r.options = nil
}

// reject moves on to the next option. The first failure is the one to tell of.
func (r *remedy) reject(reason string) {
	if r.doubt == "" {
		r.doubt, r.suggestion = "Tried, and left out: "+reason, r.options[0].sql()
	}
	r.options = r.options[1:]
}

func (o option) sql() string {
	var statements []string
	for _, s := range o {
		statements = append(statements, s.sql)
	}
	return strings.Join(statements, "\n")
}
