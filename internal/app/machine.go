package app

import (
	"fmt"
	"sync"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/ledger"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
)

const (
	// maxSteps bounds the work on one entry point, one function or one declaration.
	maxSteps = 400_000
	// factsPerStep prices a merge by the facts that it compares, so that maxSteps bounds time too.
	factsPerStep = 64
	// maxCalls bounds the depth of calls.
	maxCalls = 48
)

// A machine runs code abstractly. It takes both sides of every test that it
// cannot decide, runs a loop's body once, and follows each call into its callee.
type machine struct {
	*setup
	task

	// program is read only through reading.go, which notes it in reading.
	program *program
	reading *ledger.Reading
	entered map[*script.Node]bool
	modules map[string]*module
	// lastBinding is the declaration that the latest import led to, and
	// reexports the depth of the export being sought.
	lastBinding *binding
	reexports   int

	// What lies outside the project. packageOfGlobals has the platform's globals
	// as its members, and globalThis holds those that the code adds.
	packages, variables map[string]*symbol
	packageOfGlobals    *symbol
	globalThis          *object

	// What is worked out only once.
	*constants
	summaries map[*script.Node]*summary

	// What has been found. served are the handlers given to Deno.serve and its kin.
	sites   *sites
	entries []*Entry
	gaps    []finding.Gap
	routers []*router
	served  []served

	// These number the facts and the merges.
	lastFact, merges int
}

// constants hold the value of each string and literal. They never change, so
// one machine leaves them to the next.
type constants struct{ strings, literals map[string]value }

var constantPool = sync.Pool{New: func() any { return &constants{map[string]value{}, map[string]value{}} }}

// releaseConstants drops a full set, or a server would keep every literal that was ever typed.
func (m *machine) releaseConstants() {
	const most = 1 << 14
	if len(m.strings)+len(m.literals) < most {
		constantPool.Put(m.constants)
	}
}

func newMachine(p *program, reading *ledger.Reading) *machine {
	return &machine{
		setup: p.setup, program: p, reading: reading, entered: map[*script.Node]bool{}, modules: map[string]*module{},
		packages: map[string]*symbol{}, variables: map[string]*symbol{},
		packageOfGlobals: newSymbol(root{provenance: fromPackage}), globalThis: &object{},
		constants: constantPool.Get().(*constants), summaries: map[*script.Node]*summary{},
		sites: newSites(),
	}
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
	// attempted is the strongest check that the running function has tried. A tie counts as a role.
	attempted GuardKind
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
	last   *variable
	module *module
	// isFunction marks the scope of a function's parameters.
	isFunction bool
	// captured says that a closure may outlive it.
	captured bool
}

type variable struct {
	cell
	name     string
	previous *variable
}

func (s *scope) child() *scope { return &scope{parent: s, module: s.module} }

func (s *scope) capture() {
	for ; s != nil && !s.captured; s = s.parent {
		s.captured = true
	}
}

// end lets merges forget the variables of a block that has been left.
func (s *scope) end() {
	for v := s.last; v != nil; v = v.previous {
		v.gone = !s.captured
	}
}

func (s *scope) own(name string) *cell {
	for v := s.last; v != nil; v = v.previous {
		if v.name == name {
			return &v.cell
		}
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
	s.last = &variable{cell{initial: v}, name, s.last}
}

const internalError = "internal error"

// isolated runs code as a task of its own, at the top level of a module.
func (m *machine) isolated(mod *module, run func()) {
	outer := m.task
	m.task = task{scope: &scope{module: mod}, frame: &frame{file: mod.file, depth: outer.depth() + 1}}
	defer func() {
		// A bug of ours costs one entry point or declaration, and is never silent.
		if cause := recover(); cause != nil {
			m.gap(source.Span{File: mod.file.Path}, fmt.Sprintf("%s, please report it: %v", internalError, cause))
		}
		m.task = outer
	}()
	run()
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
