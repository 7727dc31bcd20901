package replay

import "slices"

// A postponed statement waits for an object that a later one may create.
type postponed struct {
	statement
	settings
}

// maxRounds bounds the retries, and so the depth of a chain of forward references.
const maxRounds = 64

func (r *replayer) runOrPostpone(s statement) {
	switch problem := r.attempt(s, true); {
	case problem == nil:
	case problem.Kind == Missing:
		r.postponed = append(r.postponed, postponed{s, r.current})
	default:
		r.report(*problem)
		r.failed(s.text)
	}
}

// runPostponed retries until all have run.
func (r *replayer) runPostponed() {
	if len(r.postponed) == 0 {
		return
	}
	r.connect()
	defer r.disconnect()
	for round := 0; len(r.postponed) > 0; round++ {
		waiting := r.postponed
		r.postponed = nil
		for _, p := range waiting {
			if r.use(p.settings); round < maxRounds {
				r.runOrPostpone(p.statement)
			} else {
				r.apply(p.statement)
			}
		}
		if len(r.postponed) == len(waiting) {
			r.forceOne()
		}
	}
}

// forceOne ends a deadlock, which comes of tables that reference each other or
// of an object that no file creates.
func (r *replayer) forceOne() {
	i := max(0, slices.IndexFunc(r.postponed, func(p postponed) bool { return p.node.GetCreateStmt() != nil }))
	p := r.postponed[i]
	r.postponed = slices.Delete(r.postponed, i, i+1)
	r.use(p.settings)
	r.apply(p.statement)
}
