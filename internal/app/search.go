package app

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/script"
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
	if !n.Is(script.Name) || m.scope.find(n.Text) != nil || m.importOf(m.scope.module, n.Text) == nil {
		return ""
	}
	return m.resolve(m.scope.module, m.importOf(m.scope.module, n.Text).Specifier).File
}

// skips reports whether a call leads into a file that has nothing to do with clients.
func (s *search) skips(m *machine, call *script.Node) bool {
	file := m.importedFrom(call.Kids[0])
	if file == "" {
		return false
	}
	found := m.traitsOf(file)
	return found.isSource && !found.clients && !slices.Contains(s.targets, call)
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
	m.readPart(mod, wholePart)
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
func (p *program) findCalls(all *gathered) {
	reached := map[string][]int{}
	for _, s := range all.sites.list {
		reached[s.key.at.File] = append(reached[s.key.at.File], s.key.at.Start)
	}
	var jobs []job
	for i, file := range p.sources {
		if !p.surveyed[i].calls {
			continue
		}
		starts := slices.Compact(slices.Sorted(slices.Values(reached[file])))
		jobs = append(jobs, fileJob("calls", file, func(m *machine, mod *module) {
			m.explore(mod, func(n *script.Node) bool { return isCallSite(n) && !slices.Contains(starts, int(n.Start)) })
		}, fmt.Sprint(starts)))
	}
	all.add(p.runAll(jobs)...)
}

// calledName returns the name that a call or an element starts with, or "".
func calledName(n *script.Node) string {
	if !n.Is(script.Call) && !n.Is(script.New) && !n.Is(script.Element) || n.Kids[0] == nil {
		return ""
	}
	return n.Kids[0].Text
}
