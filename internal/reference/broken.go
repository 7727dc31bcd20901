package reference

import (
	"slices"
	"sync"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/postgrest"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Broken reference is one that the database would not understand.
type Broken struct {
	Ref
	Call *app.Call
	// Removal is the statement that ended the name. It is nil if there never was one.
	Removal *catalog.Removal
	// Doubt is a statement that could not be replayed and may have made it.
	Doubt *catalog.Doubt
	// Arguments is set when the function exists, but not with the call's arguments.
	Arguments *Arguments
	// Shared says that a helper in another file adds the filter, perhaps only to
	// the queries on other tables.
	Shared bool
	// Unsent says that the column is a key whose value may be undefined, which JSON leaves out.
	Unsent bool
}

// Arguments says how a call differs from the overload that fits it best.
type Arguments struct {
	// Function is nil when the name is only that of a procedure or a trigger function.
	Function         *catalog.Function
	Unknown, Missing []string
}

// IsSound reports whether a call's shape alone shows that nothing in it is broken.
// It leaves raw SQL to Broken, since the SQLBinder keeps only the answers that a run asks for.
func (b *Binder) IsSound(call *app.Call) bool {
	return call.Kind != app.SQLCall && !b.isSuspect(call)
}

func (b *Binder) isSuspect(call *app.Call) bool {
	refs := b.roughRefs(call)
	return slices.ContainsFunc(refs, func(ref Ref) bool { return ref.Missing || ref.Embed != nil && ref.Embed.Unrelated }) ||
		call.Kind == app.RPCCall && len(refs) > 0 && b.mismatch(call) != nil
}

// Broken lists what the doubted ones of some calls name that the catalog does not have.
func (b *Binder) Broken(calls []*app.Call, doubted map[*app.Call]bool) []Broken {
	sites := sync.OnceValue(func() map[source.Span][]*app.Call {
		sites := make(map[source.Span][]*app.Call, len(calls))
		for _, call := range calls {
			sites[call.At] = append(sites[call.At], call)
		}
		return sites
	})
	var found []Broken
	for _, call := range calls {
		if !doubted[call] || !b.isSuspect(call) {
			continue
		}
		for _, ref := range b.OfCall(call) {
			broken, ok := b.judge(call, ref)
			if ok && !slices.ContainsFunc(sites()[call.At], func(other *app.Call) bool { return other != call && b.explains(other, broken) }) {
				broken.Doubt = b.Doubt(ref)
				found = append(found, broken)
			}
		}
	}
	return found
}

// formValue follows a key whose value is asked of a form by name. The form may have no such field.
var formValue = lazy.Compile(`^["']?\s*:\s*(\w+\.)?(getValues|getFieldValue|watch)\(["']\w+["']\)\s*[,}]`)

const maxFormValue = 120

func (b *Binder) judge(call *app.Call, ref Ref) (broken Broken, isBroken bool) {
	broken = Broken{Ref: ref, Call: call}
	switch {
	case ref.Missing && b.knowsSchema(ref.Name.Schema):
		at := func(text app.Text) bool { return text.At == ref.At }
		broken.Removal = b.Removal(ref)
		broken.Shared = ref.At.File != call.At.File && slices.ContainsFunc(call.Filters, at)
		broken.Unsent = slices.ContainsFunc(call.Columns, at) && formValue.MatchString(b.tree.Slice(source.Span{File: ref.At.File, Start: ref.At.End, End: ref.At.End + maxFormValue}))
		// A key that is not spelt where it is said to be was worked out from other objects.
		return broken, !slices.ContainsFunc(call.Columns, at) || b.locator(ref.At).find(ref.Column)
	case call.Kind == app.RPCCall && !ref.Missing:
		if broken.Arguments = b.mismatch(call); broken.Arguments == nil {
			return broken, false
		}
		broken.Removal = lastRemoval(b.catalog, func(r *catalog.Removal) bool {
			return r.Kind == "function" && r.Name == call.Object && accepts(&catalog.Function{Parameters: r.Parameters}, call)
		})
		return broken, true
	}
	return broken, ref.Embed != nil && ref.Embed.Unrelated
}

// explains reports whether what is broken for one of the names that a call site
// is given may be meant for another. The model does not keep them apart.
func (b *Binder) explains(other *app.Call, broken Broken) bool {
	if broken.Kind == Column || broken.Embed != nil {
		return !slices.ContainsFunc(b.OfCall(other), func(ref Ref) bool {
			return ref.At == broken.At && ref.Column == broken.Column && (ref.Missing || ref.Embed != nil && ref.Embed.Unrelated)
		})
	}
	return broken.Arguments != nil
}

// knowsSchema is false for the schemas that the platform or an extension fills.
func (b *Binder) knowsSchema(name string) bool {
	if s := b.catalog.Schemas[name]; s != nil {
		return name == "public" || s.Origin == catalog.FromProject
	}
	// The dashboard makes this one when queues are exposed.
	return name != "pgmq_public"
}

func argumentNames(call *app.Call) []string {
	var names []string
	for _, argument := range call.Columns {
		names = append(names, argument.Value)
	}
	return names
}

func accepts(f *catalog.Function, call *app.Call) bool {
	unknown, missing := postgrest.Mismatch(f, argumentNames(call), call.MoreColumns)
	return len(unknown)+len(missing) == 0
}

// Overloads lists the functions that an RPC can run, given its arguments' names.
func (b *Binder) Overloads(call *app.Call) []*catalog.Function {
	return slices.DeleteFunc(b.api.Callable(call.Object), func(f *catalog.Function) bool { return !accepts(f, call) })
}

// mismatch returns nil if some overload takes the call, or may.
func (b *Binder) mismatch(call *app.Call) *Arguments {
	notOurs := func(f *catalog.Function) bool { return f.Origin != catalog.FromProject }
	if len(b.Overloads(call)) > 0 || slices.ContainsFunc(b.catalog.Functions[call.Object], notOurs) {
		return nil
	}
	best := &Arguments{}
	for _, f := range b.api.Callable(call.Object) {
		unknown, missing := postgrest.Mismatch(f, argumentNames(call), call.MoreColumns)
		if best.Function == nil || len(unknown)+len(missing) < len(best.Unknown)+len(best.Missing) {
			best = &Arguments{f, unknown, missing}
		}
	}
	return best
}

// Siblings lists the names that a missing reference could have meant.
func (b *Binder) Siblings(ref Ref) []string {
	var names []string
	switch ref.Kind {
	case Column:
		for _, column := range b.catalog.Relations[ref.Name].Columns {
			names = append(names, column.Name)
		}
	case Function:
		for name := range b.catalog.Functions {
			if name.Schema == ref.Name.Schema {
				names = append(names, name.Name)
			}
		}
	case Relation:
		for name, r := range b.catalog.Relations {
			if name.Schema == ref.Name.Schema && r.Kind != catalog.Sequence {
				names = append(names, name.Name)
			}
		}
	}
	return names
}
