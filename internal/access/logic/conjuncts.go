package logic

// Conjuncts lists the formulas that f is the conjunction of.
func (f *Formula) Conjuncts() []*Formula {
	var all []*Formula
	seen := map[*Formula]bool{}
	var add func(*Formula)
	add = func(f *Formula) {
		switch {
		case seen[f]:
		case f.connective == allOf:
			for _, part := range f.parts {
				add(part)
			}
		default:
			all = append(all, f)
		}
		seen[f] = true
	}
	add(f)
	return all
}

// Branches reports whether f is a choice among alternatives.
func (f *Formula) Branches() bool { return f.connective == anyOf && len(f.parts) > 1 }
