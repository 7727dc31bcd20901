package app

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/script"
)

const (
	// maxCallerRounds is how many calls up a client that is a parameter is looked for.
	maxCallerRounds = 3
	// maxCallerFiles is how many of the files that name a function are tried.
	maxCallerFiles = 3
)

// A search runs code that no entry point reaches, such as a browser's, only as
// far as it takes to reach some nodes.
type search struct {
	file *script.File
	// targets are the nodes not yet reached.
	targets []*script.Node
	// closures have been made, and hold a target.
	closures []*closure
}

func (s *search) holdsTarget(n *script.Node) bool {
	return slices.ContainsFunc(s.targets, func(t *script.Node) bool { return n.Start <= t.Start && t.End <= n.End })
}

func (s *search) note(c *closure) {
	if c.scope.module.file == s.file && s.holdsTarget(c.node) {
		s.closures = append(s.closures, c)
	}
}

func (s *search) visit(n *script.Node) {
	if i := slices.Index(s.targets, n); i >= 0 {
		s.targets = slices.Delete(s.targets, i, i+1)
	}
}

// revive runs code that no path reaches, if the search is after something in it.
func (m *machine) revive(n *script.Node) {
	if n == nil || m.search == nil || m.frame.file != m.search.file || !m.search.holdsTarget(n) {
		return
	}
	before := m.state
	m.state = state{writes: m.writes}
	m.exec(n)
	m.state = before
}

// importedFrom returns the file that the first name of an expression is imported from, or "".
func (m *machine) importedFrom(n *script.Node) string {
	for n.Is(script.Member) {
		n = n.Kids[0]
	}
	if !n.Is(script.Name) || m.scope.find(n.Text) != nil || m.scope.module.imports[n.Text] == nil {
		return ""
	}
	return m.resolver.Resolve(m.scope.module.file.Path, m.scope.module.imports[n.Text].Specifier).File
}

// skips reports whether a call leads into a file that has nothing to do with clients.
func (s *search) skips(m *machine, call *script.Node) bool {
	file := m.importedFrom(call.Kids[0])
	found, isSource := m.marks[file]
	return isSource && !found.clients && !slices.Contains(s.targets, call)
}

// searchArguments makes a call that the search would skip only if it is handed a client.
func (m *machine) searchArguments(n *script.Node, call *invocation) value {
	if call.args = m.arguments(n); m.holdsClient(call.args...) {
		return m.apply(m.eval(n.Kids[0]), call)
	}
	return unknown
}

// explore runs the parts of a module that hold a node of some kind.
func (m *machine) explore(mod *module, isTarget func(*script.Node) bool) {
	for _, statement := range mod.file.Body {
		s := &search{file: mod.file}
		statement.Walk(func(n *script.Node) bool {
			if isTarget(n) {
				s.targets = append(s.targets, n)
			}
			return true
		})
		if len(s.targets) == 0 || m.ctx.Err() != nil {
			continue
		}
		m.isolated(mod, func() {
			m.search = s
			m.exploreStatement(statement)
		})
	}
}

func (m *machine) exploreStatement(n *script.Node) {
	s := m.search
	if n.Is(script.Declare) {
		n = n.Kids[1]
	}
	if n.Is(script.Class) {
		m.exploreClass(n)
	} else {
		m.exec(n)
	}
	for i := 0; i < len(s.closures); i++ {
		if c := s.closures[i]; s.holdsTarget(c.node) {
			m.dead, m.facts, m.steps = false, nil, 0
			m.callClosure(c, &invocation{place: c.place(), this: c.home, args: slices.Repeat([]value{unknown}, len(c.node.Kids))})
		}
		if i > maxSteps/100 {
			break
		}
	}
}

func (m *machine) exploreClass(n *script.Node) {
	c := m.class(n)[0].thing.(*class)
	instance := m.instantiate(c)
	for _, property := range n.Kids[1:] {
		if property.Kids[0].Is(script.Function) {
			method := c.method(property)
			if method.home = instance; property.Has(script.Static) {
				method.home = one(c)
			}
			method.scope = c.scope.child()
			method.scope.declare(thisName, method.home)
			m.search.note(method)
		}
	}
}

// isCallSite reports whether a node may use the database.
func isCallSite(n *script.Node) bool {
	if !n.Is(script.Call) && !n.Is(script.Tagged) {
		return false
	}
	target := n.Kids[0]
	switch {
	case n.Is(script.Tagged):
		return sqlStatement.MatchString(n.Kids[1].Kids[0].Text + " set as ")
	case !target.Is(script.Member):
		return false
	case target.Text == "from":
		return !slices.ContainsFunc(builtinFrom, func(name string) bool { return strings.HasSuffix(target.Kids[0].Text, name) })
	}
	return target.Kids[0].Text == "admin" && target.Kids[0].Is(script.Member) ||
		slices.Contains([]string{"rpc", "query", "queryObject", "queryArray", "unsafe", "raw", "$queryRawUnsafe", "$executeRawUnsafe"}, target.Text)
}

// findCalls reaches the call sites that no entry point did.
func (m *machine) findCalls() {
	starts := map[string]map[int32]bool{}
	for at := range m.sites.at {
		if starts[at.File] == nil {
			starts[at.File] = map[int32]bool{}
		}
		starts[at.File][int32(at.Start)] = true
	}
	for _, file := range m.Sources {
		if !m.marks[file].calls {
			continue
		}
		if mod := m.module(file); mod != nil {
			m.explore(mod, func(n *script.Node) bool { return isCallSite(n) && !starts[file][n.Start] })
		}
	}
	m.findCallers()
}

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
	return l != nil && l.tried <= maxCallerFiles && slices.ContainsFunc(l.sites, func(c *Call) bool { return !c.isResolved() })
}

// leads are keyed by their names.
type leads map[string]*lead

func (all leads) add(mod *module, offset int32, sites []*Call) {
	for _, n := range mod.file.Body {
		if !n.Is(script.Declare) || offset < n.Start || offset >= n.End || !n.Kids[0].Is(script.Name) {
			continue
		}
		l := cmp.Or(all[n.Kids[0].Text], &lead{})
		all[n.Kids[0].Text], l.files, l.sites = l, append(l.files, mod.file.Path), append(l.sites, sites...)
		if holder := n.Kids[1]; holder.Is(script.Class) || holder.Is(script.Object) {
			for _, property := range holder.Kids {
				if property.Is(script.Property) && property.Start <= offset && offset < property.End {
					l.methods = append(l.methods, property.Text)
				}
			}
		}
	}
}

// findCallers resolves the sites whose client or table is a parameter, by
// running the code that calls the function around them.
func (m *machine) findCallers() {
	open := leads{}
	for _, at := range m.sites.unresolved() {
		open.add(m.module(at.File), int32(at.Start), m.sites.at[at])
	}
	for round := 0; round < maxCallerRounds && len(open) > 0; round++ {
		next, declaredIn := leads{}, map[string][]string{}
		for _, name := range slices.Sorted(maps.Keys(open)) {
			m.sought[name] = true
			for _, file := range slices.Compact(open[name].files) {
				declaredIn[file] = append(declaredIn[file], name)
			}
		}
		for _, file := range m.Sources {
			names := namesAmong(m.marks[file].imported, func(name string) bool { return open[name] != nil })
			names = slices.DeleteFunc(append(names, declaredIn[file]...), func(name string) bool { return !open[name].isOpen() })
			if len(names) > 0 && m.module(file) != nil {
				m.runCallers(m.module(file), names, open, next)
			}
		}
		open = next
	}
}

// runCallers runs a module's uses of some leads. Where one still settles
// nothing, the declaration around it is a lead for the next round.
func (m *machine) runCallers(mod *module, names []string, open, next leads) {
	type use struct {
		lead *lead
		at   int32
	}
	var uses []use
	m.explore(mod, func(n *script.Node) bool {
		called := calledName(n)
		i := slices.IndexFunc(names, func(name string) bool { return called == name || slices.Contains(open[name].methods, called) })
		if i >= 0 {
			uses = append(uses, use{open[names[i]], n.Start})
		}
		return i >= 0
	})
	for _, u := range uses {
		if u.lead.isOpen() {
			next.add(mod, u.at, u.lead.sites)
		}
	}
	for _, name := range names {
		open[name].tried++
	}
}

// calledName returns the name that a call or an element starts with, or "".
func calledName(n *script.Node) string {
	if !n.Is(script.Call) && !n.Is(script.New) && !n.Is(script.Element) || n.Kids[0] == nil {
		return ""
	}
	return n.Kids[0].Text
}
