// Package routine works out what a project's functions let their callers do.
//
// The access model traces a body into operations, each with the condition on
// which it happens. This package reduces a condition to routes: the ways through
// it that take no privilege. On each route it asks whether the rows of the
// operation are joined to the caller, or only to what the caller sent.
//
// It reports nothing: rules turn its answers into findings.
package routine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/watched"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/memo"
	"github.com/rlsvet/rlsvet/internal/plpgsql"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// An Analysis answers questions about the functions of one catalog. It is not
// safe for concurrent use.
type Analysis struct {
	catalog  *watched.Catalog
	access   *access.Model
	settings project.Settings
	config   *config.Config
	supabase bool

	// runs are the traces of the function that is being judged.
	runs       map[runKey]*run
	splices    memo.Recursive[*catalog.Function, []Splice]
	executes   memo.Table[*catalog.Function, bool]
	definers   memo.Value[[]*catalog.Function]
	inPolicies memo.Value[map[catalog.ID]bool]

	// These answers outlast a run.
	leaks      func(*catalog.Function) leakAnswer
	injections func(*catalog.Function) *Injection
	copies     func(*catalog.Relation) []*Copy
}

type runKey struct {
	function *catalog.Function
	role     string
}

// New returns the analysis of a model's catalog.
func New(m *access.Model, p *project.Project) *Analysis {
	a := &Analysis{catalog: m.Catalog(), access: m, settings: p.Settings, config: p.Config, supabase: p.Supabase, runs: map[runKey]*run{}}
	a.leaks = memo.Keep(a.catalog.Graph, "leak", a.findLeak)
	a.injections = memo.Keep(a.catalog.Graph, "injection", a.findInjection)
	a.copies = memo.Keep(a.catalog.Graph, "sign-up copies", a.findCopies)
	return a
}

// Definers lists the project's SECURITY DEFINER functions by name.
func (a *Analysis) Definers() []*catalog.Function {
	return a.definers.Get(a.catalog.Graph, func() []*catalog.Function {
		return lists.Filter(a.catalog.AllFunctions(), func(f *catalog.Function) bool { return f.SecurityDefiner && f.Origin == catalog.FromProject })
	})
}

// InPolicy reports whether a policy calls a function, so that callers must keep EXECUTE.
func (a *Analysis) InPolicy(f *catalog.Function) bool {
	return a.inPolicies.Get(a.catalog.Graph, func() map[catalog.ID]bool {
		used := map[catalog.ID]bool{}
		for _, r := range a.catalog.AllRelations() {
			for _, policy := range r.Policies {
				for _, expr := range []*catalog.Expr{policy.Using, policy.WithCheck} {
					for _, use := range cmp.Or(expr, &catalog.Expr{}).Uses {
						used[use.Object] = true
					}
				}
			}
		}
		return used
	})[f.ID]
}

// Callers lists the roles whose requests can call a function, those with no user first.
func (a *Analysis) Callers(f *catalog.Function) []string {
	if f.IsTrigger() || a.supabase && !servedAsRPC(f) || !a.settings.Exposes(f.Name.Schema) {
		return nil
	}
	schema := a.catalog.Frame.Schemas[f.Name.Schema]
	return slices.DeleteFunc(a.access.Roles(), func(role string) bool {
		usesSchema := schema == nil || schema.Origin == catalog.FromElsewhere || a.catalog.Frame.Granted(role, schema.ACL)&catalog.Usage != 0
		trusted := a.config.Access.StaffOnly && !a.access.IsAnon(role)
		return !usesSchema || trusted || !a.catalog.Frame.CanExecute(role, f)
	})
}

// servedAsRPC follows PostgREST, which passes arguments by name. A lone argument
// with no name can take the request's body.
func servedAsRPC(f *catalog.Function) bool {
	inputs := f.Inputs()
	if len(inputs) == 1 && slices.Contains([]string{"json", "jsonb", "text", "xml", "bytea"}, inputs[0].Type) {
		return f.Kind == "function"
	}
	return f.Kind == "function" && !slices.ContainsFunc(inputs, func(p catalog.Parameter) bool { return p.Name == "" && p.Default == "" })
}

func (a *Analysis) run(f *catalog.Function, role string) *run {
	key := runKey{f, role}
	for _, other := range a.access.Roles() {
		if done := a.runs[runKey{f, other}]; done != nil && done.Blind {
			return done
		}
	}
	if a.runs[key] == nil {
		a.runs[key] = a.newRun(role, func(u *run) *eval.Trace { return u.evaluator.Trace(f, u) })
	}
	return a.runs[key]
}

// placeOf returns where a statement of a body is written, or else the function's definition.
func placeOf(f *catalog.Function, at plpgsql.Range) source.Span {
	if !f.BodyAt.IsValid() || f.BodyAt.End-f.BodyAt.Start != len(f.Body) || at.End > len(f.Body) {
		return f.DefinedAt
	}
	text := f.Body[at.Start:at.End]
	indent := len(text) - len(strings.TrimLeft(text, " \t\r\n"))
	return source.Span{File: f.BodyAt.File, Start: f.BodyAt.Start + at.Start + indent, End: f.BodyAt.Start + at.End}
}

func added[T comparable](list []T, items ...T) []T {
	list = slices.Clip(list)
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
