package app

import (
	"context"
	"slices"

	"github.com/dlclark/regexp2"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/modules"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
)

const (
	// maxSteps bounds the work on one entry point, one function or one declaration.
	maxSteps = 400_000
	// maxCalls bounds the depth of calls.
	maxCalls = 48
)

// A machine runs code abstractly. It takes both sides of every test that it
// cannot decide, runs a loop's body once, and follows each call into its callee.
type machine struct {
	Input
	ctx      context.Context
	files    *files
	resolver *modules.Resolver
	modules  map[string]*module
	packages map[string]*symbol
	// variables holds one symbol for each environment variable.
	variables map[string]*symbol
	// packageOfGlobals has the platform's globals as its members, and globalThis
	// holds those that the code adds.
	packageOfGlobals *symbol
	globalThis       *object
	library          library
	frameworks       []framework
	marks            map[string]marks
	statements       map[string]sqlShape
	regexes          map[regex]*regexp2.Regexp
	summaries        map[*script.Node]*summary
	// These number the facts and the merges.
	lastFact, merges int
	// lastBinding is the declaration that the latest import led to.
	lastBinding *binding
	// reexports is the depth of the export being sought.
	reexports int

	sites   *sites
	entries []*Entry
	gaps    []finding.Gap
	routers []*router
	// mounted holds the entry point of each handler behind each chain of middleware.
	mounted map[string]*Entry
	// served are the handlers that were given to Deno.serve and its kin.
	served []served
	// layouts holds the guard of the layout in each folder.
	layouts map[string]Guard
	// sought are the names whose callers were looked for, and passedOver the
	// exports that some file was left unparsed for not having.
	sought, passedOver map[string]bool

	task
}

// A task is one run: of an entry point, of a module's top level, or of a
// function that no entry point reaches.
type task struct {
	state
	scope *scope
	frame *frame
	// thrown collects the paths that have thrown, for the nearest try.
	thrown []outcome
	steps  int
	// effects counts the steps that matter, and lastEffect is when the last was taken.
	effects, lastEffect int
	// testAt is the comparison that is being made.
	testAt place
	// request is nil except when an entry point runs.
	request *request
	// search is nil except when looking for the calls that none reaches.
	search *search
}

// A frame is one call in progress.
type frame struct {
	caller   *frame
	function *closure
	// from is the call, and file is where the running code lies.
	from    place
	file    *script.File
	depth   int
	returns []outcome
	// breaks and continues are the paths that have left the innermost loop or switch.
	breaks, continues []outcome
}

// A scope holds the variables of one block.
type scope struct {
	parent *scope
	names  []string
	cells  []*cell
	module *module
	// captured says that a closure may outlive it.
	captured bool
}

func (s *scope) child() *scope { return &scope{parent: s, module: s.module} }

func (s *scope) capture() {
	for ; s != nil && !s.captured; s = s.parent {
		s.captured = true
	}
}

// end lets merges forget the variables of a block that has been left.
func (s *scope) end() {
	for _, c := range s.cells {
		c.gone = !s.captured
	}
}

func (s *scope) own(name string) *cell {
	if i := slices.Index(s.names, name); i >= 0 {
		return s.cells[i]
	}
	return nil
}

func (s *scope) find(name string) *cell {
	for ; s != nil; s = s.parent {
		if c := s.own(name); c != nil {
			return c
		}
	}
	return nil
}

func (s *scope) declare(name string, v value) {
	if c := s.own(name); c != nil {
		c.initial = v
		return
	}
	s.names, s.cells = append(s.names, name), append(s.cells, &cell{initial: v})
}

// isolated runs code as a task of its own, at the top level of a module.
func (m *machine) isolated(mod *module, run func()) {
	outer := m.task
	m.task = task{scope: &scope{module: mod}, frame: &frame{file: mod.file, depth: outer.depth() + 1}}
	run()
	m.task = outer
}

func (t *task) depth() int {
	if t.frame == nil {
		return 0
	}
	return t.frame.depth
}

// spend reports whether the task may take another step.
func (m *machine) spend() bool {
	m.steps++
	return m.steps < maxSteps
}

func (m *machine) here(n *script.Node) place { return place{m.frame.file, n} }

func (p place) span() source.Span {
	if p.node == nil {
		return source.Span{}
	}
	return p.file.Span(p.node.Range)
}

func (m *machine) gap(at source.Span, reason string) {
	m.gaps = append(m.gaps, finding.Gap{At: at, Reason: reason})
}

// throw ends the current path with an exception.
func (m *machine) throw(v value) value {
	if !m.dead {
		m.thrown = append(m.thrown, m.outcome(v))
		m.dead = true
	}
	return nothing
}

// throwUnless goes on with more facts, and throws on the path that lacks them.
func (m *machine) throwUnless(proved facts) {
	m.thrown = append(m.thrown, m.outcome(one(failure)))
	m.assume(proved)
}
