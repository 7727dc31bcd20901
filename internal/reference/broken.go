package reference

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/postgrest"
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
}

// Arguments says how a call differs from the overload that fits it best.
type Arguments struct {
	// Function is nil when the name is only that of a procedure or a trigger function.
	Function         *catalog.Function
	Unknown, Missing []string
}

// Broken lists what some calls name that the catalog does not have.
func (b *Binder) Broken(calls []*app.Call) []Broken {
	var found []Broken
	for _, call := range calls {
		for _, ref := range b.OfCall(call) {
			broken := Broken{Ref: ref, Call: call}
			switch {
			case ref.Missing && b.knowsSchema(ref.Name.Schema):
				broken.Removal = b.Removal(ref)
			case ref.Embed != nil && ref.Embed.Unrelated:
			case call.Kind == app.RPCCall && !ref.Missing:
				if broken.Arguments = b.mismatch(call); broken.Arguments == nil {
					continue
				}
				broken.Removal = b.LastRemoval(func(r *catalog.Removal) bool {
					return r.Kind == "function" && r.Name == call.Object && accepts(&catalog.Function{Parameters: r.Parameters}, call)
				})
			default:
				continue
			}
			broken.Doubt = b.Doubt(ref)
			found = append(found, broken)
		}
	}
	return found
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
