package isolation

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// Access is what one kind of caller could do to one tenant's rows of a table or view.
type Access struct {
	Object string `json:"object"`
	Caller string `json:"caller"`
	// Each is "yes", "some", "no", "error" or "untested", or "" if it was not tried.
	Select string `json:"select"`
	Insert string `json:"insert"`
	Update string `json:"update"`
	Delete string `json:"delete"`
}

var answers = []string{"", "no", "untested", "error", "some", "yes"}

// enter puts an outcome in the matrix. Of several callers of one kind, the one that got furthest counts.
func (r *run) enter(object, caller string, command catalog.Privilege, o *outcome) {
	i := len(r.Matrix) - 1
	for i >= 0 && r.Matrix[i].Object == object && r.Matrix[i].Caller != caller {
		i--
	}
	if i < 0 || r.Matrix[i].Object != object {
		i, r.Matrix = len(r.Matrix), append(r.Matrix, Access{Object: object, Caller: caller})
	}
	line := &r.Matrix[i]
	place := map[catalog.Privilege]*string{
		catalog.Select: &line.Select, catalog.Insert: &line.Insert, catalog.Update: &line.Update, catalog.Delete: &line.Delete,
	}[command]
	if answer := o.answer(command); slices.Index(answers, answer) > slices.Index(answers, *place) {
		*place = answer
	}
}

func (o *outcome) answer(command catalog.Privilege) string {
	switch {
	case o.allowed() && (o.onlyPublished() || command == catalog.Select && len(o.reached) < len(o.tried)):
		return "some"
	case o.allowed():
		return "yes"
	case o.refused():
		return "no"
	case o.verdict == failed:
		return "error"
	case o.verdict == untested:
		return "untested"
	}
	return ""
}

func (r *run) tabulate(t *synth.Table) {
	for _, p := range slices.Concat(r.outsiders(t), r.insiders(t)) {
		for _, command := range commands {
			// What somebody adds to a personal table is their own, and not the tenant's.
			if command != catalog.Insert || p == r.Anon || !personal(t) {
				r.enter(t.Name.String(), key(p), command, r.cell(t, command, p))
			}
		}
	}
	if s := r.self(t); s != nil {
		for _, command := range commands {
			r.enter(t.Name.String(), "self", command, r.selfCell(t, s, command))
		}
	}
}
