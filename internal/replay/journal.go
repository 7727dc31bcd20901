package replay

import "slices"

// A journal can undo the changes of one file, which makes statements atomic and
// savepoints free. Every change to an object that is in the catalog goes
// through the functions below.
type journal struct {
	undo []func()
}

// A mark is a point in the journal.
type mark int

func (j *journal) mark() mark { return mark(len(j.undo)) }

func (j *journal) rollBackTo(m mark) {
	for j.mark() > m {
		last := len(j.undo) - 1
		j.undo[last]()
		j.undo = j.undo[:last]
	}
}

func set[T any](r *replayer, place *T, value T) {
	old := *place
	r.undo = append(r.undo, func() { *place = old })
	*place = value
}

func push[S ~[]T, T any](r *replayer, list *S, items ...T) {
	set(r, list, append(*list, items...))
}

// pull removes the items that pass a test, and reports whether there were any.
func pull[S ~[]T, T any](r *replayer, list *S, test func(T) bool) bool {
	found := slices.ContainsFunc(*list, test)
	if found {
		set(r, list, without(*list, test))
	}
	return found
}

// substitute replaces one value by another wherever a list has it.
func substitute[T comparable](r *replayer, list []T, old, value T) {
	for i := range list {
		if list[i] == old {
			set(r, &list[i], value)
		}
	}
}

func put[K comparable, V any](r *replayer, m map[K]V, key K, value V) {
	remember(r, m, key)
	m[key] = value
}

func erase[K comparable, V any](r *replayer, m map[K]V, key K) {
	remember(r, m, key)
	delete(m, key)
}

func remember[K comparable, V any](r *replayer, m map[K]V, key K) {
	if old, found := m[key]; found {
		r.undo = append(r.undo, func() { m[key] = old })
	} else {
		r.undo = append(r.undo, func() { delete(m, key) })
	}
}

// without leaves list as it is, for the journal may hold it.
func without[S ~[]T, T any](list S, test func(T) bool) S {
	if rest := slices.DeleteFunc(slices.Clone(list), test); len(rest) > 0 {
		return rest
	}
	return nil
}
