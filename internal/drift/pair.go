package drift

import (
	"cmp"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// A pair is an object as the migrations want it and as the database has it. Either may be nil.
type pair[T any] struct{ want, have T }

// either returns one that is there.
func either[T any](p pair[*T]) *T { return cmp.Or(p.want, p.have) }

// match pairs the objects that have the same key, in the order of the keys.
func match[T any](want, have []*T, key func(*T) string) []pair[*T] {
	byKey := map[string]pair[*T]{}
	for _, object := range want {
		byKey[key(object)] = pair[*T]{want: object}
	}
	for _, object := range have {
		byKey[key(object)] = pair[*T]{byKey[key(object)].want, object}
	}
	return lists.ByKey(byKey)
}

func relationKey(r *catalog.Relation) string { return r.Name.Schema + "\x00" + r.Name.Name }

func columnKey(c *catalog.Column) string { return c.Name }

func policyKey(p *catalog.Policy) string { return p.Name }

func triggerKey(t *catalog.Trigger) string { return t.Name }

func functionKey(f *catalog.Function) string {
	return f.Name.Schema + "\x00" + f.Name.Name + "\x00" + f.Signature()
}

// both calls visit for the objects that are on both sides.
func both[T any](want, have []*T, key func(*T) string, visit func(want, have *T)) {
	for _, p := range match(want, have, key) {
		if p.want != nil && p.have != nil {
			visit(p.want, p.have)
		}
	}
}
