package interp

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/plpgsql"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
	"github.com/rlsvet/rlsvet/internal/syscatalog"
)

type (
	value    = sqlvalue.Value
	table    = sqlvalue.Table
	presence = sqlvalue.Presence
	cause    = sqlvalue.Cause
)

// A step is the evaluation of one node of an expression, or of one row.
const (
	stepsPerFile = 12_000_000
	// stepsPerStatement is what a top-level statement gets after others used up the file's.
	stepsPerStatement = 50_000
	stepsPerCommand   = 500
	maxCallDepth      = 40
)

var outOfSteps = &cause{Level: sqlvalue.Unknown, Why: "more steps than rlsvet allows"}

// A Session runs the code of one migration file.
type Session struct {
	host   Host
	system *syscatalog.System
	steps  int
	// active counts the entries in progress: the host fires event triggers from within Run.
	active int
	state

	guards   []*guard
	settings map[string]value
	data     data
	doubts   map[doubtKey]bool
	// What has been worked out from a text is kept, since loops come back to it.
	trees   map[string]*pg.Node
	types   map[string]*pg.TypeName
	bodies  map[string]*plpgsql.Block
	effects map[*catalog.Function]bool
	// definitions says of a function's body whether it holds DDL.
	definitions map[string]bool
}

// state is where one entry has got to.
type state struct {
	frame *frame
	// at is the statement in the migration that is being run.
	at source.Span
	// path says how sure it is that the present statement is reached. Code that is
	// guessed not to be is still walked, to learn what it would have changed.
	path presence
	// jump is set while control is leaving statements.
	jump    *jump
	failure *Failure
	// commands are those that an event trigger was fired for.
	commands []Command
}

// NewSession starts a session, which keeps nothing that outlives its file.
func NewSession(host Host) *Session {
	s := &Session{
		host: host, steps: stepsPerFile, state: state{frame: &frame{}},
		settings: map[string]value{}, data: newData(), doubts: map[doubtKey]bool{},
		trees: map[string]*pg.Node{}, types: map[string]*pg.TypeName{}, bodies: map[string]*plpgsql.Block{},
		effects: map[*catalog.Function]bool{}, definitions: map[string]bool{},
	}
	s.system = syscatalog.New(viewer{host, env{s}})
	return s
}

// A viewer is the session as the system catalogs see it.
type viewer struct {
	Host
	env
}

// Do runs a DO block. bodyAt is where body is written. An error is a *Failure.
func (s *Session) Do(body string, bodyAt source.Span) error {
	return s.enter(bodyAt, func() {
		if !s.mayChangeSchema(body, s.host.SearchPath()) && !hasWord(body, "loop") {
			s.data.tainted = s.data.tainted || hasWord(body, writeWords...)
			return
		}
		s.do(body, bodyAt)
	}, body)
}

// Query runs a SELECT or a CALL for the DDL that its functions may run.
func (s *Session) Query(sql string, at source.Span) error {
	return s.enter(at, func() {
		if s.mayChangeSchema(sql, s.host.SearchPath()) {
			s.statement(sql)
		}
	}, sql)
}

// enter runs code on behalf of the host.
func (s *Session) enter(at source.Span, run func(), code string) error {
	outer := s.state
	if s.active++; s.active == 1 {
		s.steps = max(s.steps, stepsPerStatement)
		clear(s.effects)
	}
	// The host may leave by a panic, to undo the statement that fired a trigger.
	defer func(guards int) { s.state, s.guards, s.active = outer, s.guards[:guards], s.active-1 }(len(s.guards))
	s.state = state{frame: &frame{depth: outer.frame.depth + 1}, at: at}
	s.system.Changed()
	run()
	if s.steps < 0 && s.active == 1 {
		s.at = at
		s.abandon(code, "the code was stopped after "+outOfSteps.Why)
	}
	failure := s.failure
	if s.jump != nil && s.jump.failure != nil {
		failure = s.jump.failure // for a handler of the code that called the host
	}
	if failure == nil {
		return nil
	}
	return failure
}

func (s *Session) do(body string, bodyAt source.Span) {
	callee := &frame{}
	if bodyAt.End-bodyAt.Start == len(body) {
		callee.bodyAt = bodyAt
	}
	s.runBody(callee, body)
}

// runBody runs PL/pgSQL in a frame of its own.
func (s *Session) runBody(callee *frame, body string) {
	block, parsed := s.bodies[body]
	if !parsed {
		block, _ = plpgsql.Parse(body) // nil leaves the gap below
		s.bodies[body] = block
	}
	if block == nil {
		callee.result = sqlvalue.Phantom(sqlvalue.Unsupported("PL/pgSQL that does not parse"))
		s.abandon(body, "the PL/pgSQL could not be parsed")
		return
	}
	callee.body, callee.prefersVariables = body, hasWord(body, "use_variable")
	callee.declare("found", nil, sqlvalue.Of(false))
	s.within(callee, func() { s.block(block) })
}

// within makes a frame the present one while run runs.
func (s *Session) within(callee *frame, run func()) {
	caller, path, at := s.frame, s.path, s.at
	if callee.caller, callee.depth = caller, caller.depth+1; callee.depth > maxCallDepth {
		s.steps = -1
		return
	}
	s.path = s.reached()
	s.frame, callee.skipped = callee, s.path.Absent
	run()
	s.frame, s.path, s.at = caller, path, at
	if s.jump != nil && s.jump.kind != raising {
		callee.mayHave[returning] = sqlvalue.Worst(callee.mayHave[returning], s.jump.doubt)
		s.jump = nil
	}
}

// stopped reports whether control is leaving the present statement.
func (s *Session) stopped() bool { return s.jump != nil || s.steps < 0 }
