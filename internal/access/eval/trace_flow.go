package eval

import "github.com/rlsvet/rlsvet/internal/access/logic"

// maxFlows bounds the alternatives that are kept for one value.
const maxFlows = 600

// A Flow is a term that a value may be, or may hold.
type Flow struct {
	// Column is the column that it is written to, or URL or Headers in an HTTP call, if any.
	Column string
	// Term is nil for a count of the rows that Path binds.
	Term *logic.Term
	// Path says when, given that the operation happens.
	Path *Path
}

// flows takes a value apart. A boolean that was computed holds nothing.
func (t *walker) flows(column string, v value) []Flow {
	var all []Flow
	visits := 0
	var visit func(value, *Path)
	visit = func(v value, path *Path) {
		if visits++; path == nil || len(all) >= maxFlows || visits > 10*maxFlows {
			return
		}
		switch v := v.(type) {
		case *logic.Term:
			all = append(all, Flow{column, v, path})
		case truth:
			if column != "" { // a flag that is stored is as good as the test behind it
				visit(trueTerm, path.and(v.yes))
			}
		case count:
			if counted := path.and(v.of); counted != nil {
				all = append(all, Flow{column, nil, counted})
			}
		case *choice:
			visit(v.then, path.and(v.when))
			visit(v.otherwise, path.and(v.unless))
		case *source:
			for _, name := range v.names {
				visit(v.column(name), path)
			}
		case *set:
			for _, r := range v.rows {
				within := path.and(r.when)
				for _, each := range r.values {
					visit(each, within)
				}
			}
		}
	}
	visit(v, &Path{})
	return all
}
