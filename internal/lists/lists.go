// Package lists has the operations on slices that the standard library lacks.
package lists

import (
	"cmp"
	"maps"
	"slices"
)

// Filter returns a new list of the items that keep accepts, or nil.
func Filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// AppendNew appends those of items that list does not hold yet. It suits short lists.
func AppendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// ByKey returns a map's values in the order of their keys.
func ByKey[K cmp.Ordered, V any](values map[K]V) []V {
	var sorted []V
	for _, key := range slices.Sorted(maps.Keys(values)) {
		sorted = append(sorted, values[key])
	}
	return sorted
}

// OrEmpty returns a copy that is never nil, which JSON would show as null.
func OrEmpty[T any](items []T) []T { return append([]T{}, items...) }
