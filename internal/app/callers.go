package app

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
)

const (
	// maxCallerRounds is how many calls up a client that is a parameter is looked for.
	maxCallerRounds = 3
	// maxCallerFiles is how many of the files that name a function are tried.
	maxCallerFiles = 3
)

// A lead is a top-level declaration through which some sites are reached that
// are not resolved yet.
type lead struct {
	files []string
	// methods are its methods that hold the sites, if it is a class or an object.
	methods []string
	sites   []*Call
	tried   int
}

func (l *lead) isOpen() bool {
	return l.tried <= maxCallerFiles && slices.ContainsFunc(l.sites, func(c *Call) bool { return !c.isResolved() })
}

// leads are keyed by their names.
type leads map[string]*lead

// A holder is the top-level declaration, and the method of it, that some code lies in.
type holder struct{ file, name, method string }

func (all leads) add(h holder, sites []*Call) {
	if h.name == "" {
		return
	}
	l := cmp.Or(all[h.name], &lead{})
	all[h.name], l.files, l.sites = l, append(l.files, h.file), append(l.sites, sites...)
	if h.method != "" && !slices.Contains(l.methods, h.method) {
		l.methods = append(l.methods, h.method)
	}
}

func holderAt(file *script.File, offset int32) holder {
	holds := func(n *script.Node) bool { return n.Start <= offset && offset < n.End }
	for _, n := range file.Body {
		if !n.Is(script.Declare) || !holds(n) || !n.Kids[0].Is(script.Name) {
			continue
		}
		h := holder{file: file.Path, name: n.Kids[0].Text}
		if outer := n.Kids[1]; outer.Is(script.Class) || outer.Is(script.Object) {
			for _, property := range outer.Kids {
				if property.Is(script.Property) && holds(property) {
					h.method = property.Text
				}
			}
		}
		return h
	}
	return holder{}
}

// findCallers resolves the sites whose client or table is a parameter, by
// running the code that calls the function around them.
func (p *program) findCallers(all *gathered) {
	open := p.firstLeads(all.sites)
	for round := 0; round < maxCallerRounds && len(open) > 0; round++ {
		next, named := leads{}, p.filesThatName(open)
		for _, file := range slices.Sorted(maps.Keys(named)) {
			if names := slices.DeleteFunc(named[file], func(name string) bool { return !open[name].isOpen() }); len(names) > 0 {
				p.runCallers(all, file, names, open, next)
			}
		}
		open = next
	}
}

func (p *program) firstLeads(found *sites) leads {
	byPlace, unresolved := found.byPlace(), map[string][]source.Span{}
	for at, calls := range byPlace {
		if !slices.ContainsFunc(calls, (*Call).isResolved) {
			unresolved[at.File] = append(unresolved[at.File], at)
		}
	}
	first := leads{}
	for _, file := range slices.Sorted(maps.Keys(unresolved)) {
		spans := slices.SortedFunc(slices.Values(unresolved[file]), source.Span.Compare)
		holders := ask(p, fmt.Sprint("holders", spans), func(m *machine) (holders []holder) {
			for _, at := range spans {
				holders = append(holders, holderAt(m.wholeModule(file).file, int32(at.Start)))
			}
			return holders
		})
		for i, h := range holders.answer {
			first.add(h, byPlace[spans[i]])
		}
	}
	return first
}

// filesThatName lists, for each source file, the leads that it imports or declares.
func (p *program) filesThatName(open leads) map[string][]string {
	named := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(open)) {
		for _, file := range slices.Concat(p.importersOf(name), open[name].files) {
			if p.marks[file].isSource && !slices.Contains(named[file], name) {
				named[file] = append(named[file], name)
			}
		}
	}
	return named
}

// A leadUse is a call of a lead, and where it lies.
type leadUse struct {
	lead string
	in   holder
}

// runCallers runs a file's uses of some leads. Where one still settles
// nothing, the declaration around it is a lead for the next round.
func (p *program) runCallers(all *gathered, file string, names []string, open, next leads) {
	name := "callers " + file
	for _, wanted := range names {
		name += fmt.Sprint("\x00", wanted, open[wanted].methods)
	}
	result := ask(p, name, func(m *machine) (uses []leadUse) {
		mod := m.wholeModule(file)
		if mod == nil {
			return nil
		}
		m.explore(mod, func(n *script.Node) bool {
			called := calledName(n)
			i := slices.IndexFunc(names, func(name string) bool { return called == name || slices.Contains(open[name].methods, called) })
			if i >= 0 {
				uses = append(uses, leadUse{names[i], holderAt(mod.file, n.Start)})
			}
			return i >= 0
		})
		return uses
	})
	all.add(result.findings)
	for _, use := range result.answer {
		if l := open[use.lead]; l.isOpen() {
			next.add(use.in, l.sites)
		}
	}
	for _, wanted := range names {
		open[wanted].tried++
	}
}
