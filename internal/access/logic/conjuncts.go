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

// Alternatives lists the formulas that f is a choice among, or returns nil.
func (f *Formula) Alternatives() []*Formula {
	if f.connective != anyOf {
		return nil
	}
	return f.parts
}

// Independent groups conjuncts so that no two groups speak of the same bound row.
func Independent(conjuncts []*Formula) []*Formula {
	leader := make([]int, len(conjuncts))
	var find func(int) int
	find = func(i int) int {
		if leader[i] != i {
			leader[i] = find(leader[i])
		}
		return leader[i]
	}
	// holders has the first conjunct in which each row, or each shared part, was seen.
	holders := map[any]int{}
	claim := func(what any, i int) (isNew bool) {
		holder, seen := holders[what]
		if seen {
			leader[find(i)] = find(holder)
		} else {
			holders[what] = i
		}
		return !seen
	}
	var visit func(*Formula, int)
	visit = func(f *Formula, i int) {
		switch {
		case f.connective == binds:
			claim(f.leaf.row[0], i)
		case f.connective == states:
			f.leaf.fact[0].Walk(func(t *Term) {
				if t.Kind == Column && t.Row.ID >= FirstBoundID {
					claim(t.Row, i)
				}
			})
		case len(f.parts) > 0 && claim(f, i):
			for _, part := range f.parts {
				visit(part, i)
			}
		}
	}
	for i, conjunct := range conjuncts {
		leader[i] = i
		visit(conjunct, i)
	}
	members := make([][]*Formula, len(conjuncts))
	for i, conjunct := range conjuncts {
		members[find(i)] = append(members[find(i)], conjunct)
	}
	var groups []*Formula
	for _, group := range members {
		if len(group) > 0 {
			groups = append(groups, And(group...))
		}
	}
	return groups
}

// RoughWays is Ways for a small share of the work, after which alternatives are summarised.
func (e *Expander) RoughWays(f *Formula) []*Way {
	const share = 16
	outer, work := e.expanded, e.work
	defer func() { e.expanded, e.work = outer, work }()
	e.expanded, e.work = map[*Formula][]*Way{}, maxWork-maxWork/share
	return e.filtered(e.expand(f))
}
