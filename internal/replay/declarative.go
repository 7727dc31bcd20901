package replay

import "slices"

// A postponed statement waits for an object that a later one may create.
type postponed struct {
	statement
	settings
}

// maxRounds bounds the retries, and so the depth of a chain of forward references.
const maxRounds = 32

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

// runPostponed retries until nothing more can run. What is left needs an object
// that no file creates.
func (r *replayer) runPostponed() {
	if len(r.postponed) == 0 {
		return
	}
	r.connect()
	defer r.disconnect()
	for range maxRounds {
		waiting := slices.Clone(r.postponed)
		r.postponed = nil
		for _, p := range waiting {
			r.use(p.settings)
			r.runOrPostpone(p.statement)
		}
		if len(r.postponed) == len(waiting) {
			break
		}
	}
	for _, p := range r.postponed {
		r.use(p.settings)
		r.apply(p.statement)
	}
	r.postponed = nil
}
