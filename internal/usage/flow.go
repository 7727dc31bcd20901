package usage

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Flow is one way from an entry point, a file or a function to an object.
type Flow struct {
	// Steps name a route, files, functions, views and tables, in order.
	Steps []string `json:"steps"`
	// Operation is what is done with the last, and Location the code that does it.
	Operation string `json:"operation"`
	report.Location
	Client  string `json:"client,omitempty"`
	AsOwner bool   `json:"as_owner,omitempty"`
}

// Flows lists the ways from one thing to another, shortest first. Each is a
// route, a file, a function, a table or a bucket. With no to, it lists the ways that pass
// through from.
func (x *Index) Flows(from, to string) ([]Flow, error) {
	starts, err := x.stepsCalled(from)
	if err != nil {
		return nil, err
	}
	var ends []string
	if to != "" {
		if ends, err = x.stepsCalled(to); err != nil {
			return nil, err
		}
	}
	flows, seen := []Flow{}, map[string]bool{}
	if x.flows == nil {
		x.flows = x.allFlows()
	}
	for _, flow := range x.flows {
		passes := indexOfAny(flow.Steps, starts) >= 0
		if to != "" {
			flow, passes = x.between(flow, starts, ends)
		}
		if !passes {
			continue
		}
		if key := strings.Join(flow.Steps, "\x00") + flow.Operation + flow.Client; !seen[key] {
			seen[key] = true
			flows = append(flows, flow)
		}
	}
	slices.SortStableFunc(flows, func(a, b Flow) int { return len(a.Steps) - len(b.Steps) })
	return flows, nil
}

// between returns the part of a flow that joins two things, in either direction.
func (x *Index) between(flow Flow, starts, ends []string) (part Flow, joins bool) {
	i, j := indexOfAny(flow.Steps, starts), indexOfAny(flow.Steps, ends)
	first, last := min(i, j), max(i, j)
	switch {
	case first < 0 || first == last:
		return flow, false
	case x.unit.Tree.Has(path.Join(x.dir, flow.Steps[last])):
		return Flow{Steps: flow.Steps[first : last+1], Operation: "call"}, true
	}
	// A flow that goes further repeats the one that ends here.
	joins = last == len(flow.Steps)-1
	flow.Steps = flow.Steps[first:]
	return flow, joins
}

func indexOfAny(steps, names []string) int {
	return slices.IndexFunc(steps, func(step string) bool { return slices.Contains(names, step) })
}

// stepsCalled returns the steps that a name given by the user means.
func (x *Index) stepsCalled(name string) ([]string, error) {
	if file := path.Join(x.dir, name); x.unit.Tree.Has(file) {
		return []string{source.Relative(x.dir, file)}, nil
	}
	object, objectErr := x.Find(name, reference.Relation, reference.Function)
	if objectErr == nil {
		return []string{object.String()}, nil
	}
	if name == "" {
		return nil, objectErr
	}
	if slices.ContainsFunc(x.unit.App.Calls, func(call *app.Call) bool { return call.Bucket == name }) {
		return []string{name}, nil
	}
	entries, err := x.matchEntries(name)
	likeAFile := slices.ContainsFunc(x.unit.Sources, func(file string) bool { return path.Ext(file) == path.Ext(name) })
	switch {
	case err != nil && likeAFile:
		return nil, notFound("no file is called", name, x.unit.Sources)
	case err != nil && !strings.Contains(name, "/"):
		return nil, objectErr
	}
	var steps []string
	for _, entry := range entries {
		steps = append(steps, entryName(entry))
	}
	return steps, err
}

func (x *Index) allFlows() []Flow {
	var flows []Flow
	routed := map[*app.Call]bool{}
	add := func(use *app.Use, lead ...string) {
		for _, call := range x.callsOf(use) {
			steps := lead
			for _, step := range append(call.files, cmp.Or(call.Object, "?")) {
				steps = lists.AppendNew(slices.Clip(steps), step)
			}
			flow := Flow{Steps: steps, Operation: call.Operation, Location: call.Location, Client: call.Client}
			flows = append(append(flows, flow), x.onward(flow, call.target)...)
		}
	}
	for _, entry := range x.unit.App.Entries {
		for _, use := range entry.Uses {
			routed[use.Call] = true
			add(use, entryName(entry), source.Relative(x.dir, entry.At.File))
		}
	}
	for _, call := range x.unit.App.Calls {
		if use := (&app.Use{Call: call}); !routed[call] {
			if len(call.Clients) > 0 {
				use.Client = call.Clients[0]
			}
			add(use)
		}
	}
	for _, f := range x.unit.Catalog.SortedFunctions() {
		start := target{Object{Kind: reference.Function, Name: f.Name}, catalog.Execute}
		flows = append(flows, x.onward(Flow{Steps: []string{start.String()}}, start)...)
	}
	for _, r := range x.unit.Catalog.SortedRelations() {
		flows = append(flows, x.onward(Flow{Steps: []string{r.Name.String()}}, target{Object{Name: r.Name}, catalog.RowCommands})...)
	}
	return flows
}

// onward continues a flow with each thing that its end leads to.
func (x *Index) onward(flow Flow, end target) []Flow {
	var flows []Flow
	for _, r := range x.reach(end) {
		flows = append(flows, Flow{slices.Concat(flow.Steps, r.Via, []string{r.Object}), r.Operation, r.Location, flow.Client, r.AsOwner})
	}
	return flows
}
