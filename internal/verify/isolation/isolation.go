// Package isolation tries what each kind of caller can do to one tenant's rows,
// and judges what it sees.
//
// It first observes every caller with every command on every table. Roles are
// ranked by that, and the further attempts (forging, moving, escalating,
// outstaying a membership) start from it.
package isolation

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// A Result is what was observed.
type Result struct {
	Failures []*Failure
	Checks   []Check
	Untested []Untested
	Matrix   []Access
	Facts    map[Fact]Evidence
}

// Evidence is what the probes say of a Fact. Of several probes, the greatest counts.
type Evidence int

// The kinds of evidence.
const (
	NotProbed Evidence = iota
	Disproved
	Unclear
	Shown
)

// A Check is a probe with the outcome that it should have.
type Check struct {
	probe.Check
	// Failure is nil if it had that outcome.
	Failure *Failure
}

// Untested is something that could not be tried.
type Untested struct {
	Object string `json:"object"`
	Reason string `json:"reason"`
}

// A Claim is something that may be true of an object.
type Claim string

// The claims. Each is also the kind of a Failure.
const (
	AnonReaches     Claim = "anon"
	StrangerReaches Claim = "stranger"
	OutsiderReaches Claim = "outsider"
	Forgeable       Claim = "forge"
	Movable         Claim = "move"
	Joinable        Claim = "join"
	Escalates       Claim = "escalate"
	TrustsMetadata  Claim = "metadata"
	Outlasts        Claim = "removed"
	Unexpected      Claim = "expect"
	Truncatable     Claim = "truncate"
	Recurses        Claim = "recursion"
	Fails           Claim = "error"
)

// Breaks is the claim that a caller's access is not what their [expect] line says.
func Breaks(caller string) Claim { return Unexpected + Claim(" "+caller) }

// A Fact is a claim about one command on one object.
type Fact struct {
	Object  string
	Claim   Claim
	Command catalog.Privilege
}

// Options adjusts a run.
type Options struct {
	// StandIns says that some extension is not the real one, so a missing function may be ours.
	StandIns bool
	// Progress is told of each object in turn.
	Progress func(object string)
}

type run struct {
	Result
	Options
	*synth.World
	runner *probe.Runner

	tables []*synth.Table // those with rows that the API serves
	cells  map[cell]*outcome
	// settled holds the outcomes that are the same for every caller with a database role.
	settled map[settlement]*outcome
	drafts  map[draftKey][]*synth.Row
	ranks   map[*synth.Person][]cell
	selves  map[*synth.Table]*self
	// tenantRoles marks the claims that look global but hold within one tenant.
	tenantRoles map[string]bool
	// known holds all the text that each outsider can read from the tables.
	known     map[*synth.Person]string
	staffOnly bool
}

var commands = catalog.RowCommands.Each()

// Run probes a filled database.
func Run(world *synth.World, runner *probe.Runner, opts Options) (*Result, error) {
	r := &run{
		Result: Result{Facts: map[Fact]Evidence{}}, Options: opts, World: world, runner: runner,
		cells: map[cell]*outcome{}, settled: map[settlement]*outcome{}, drafts: map[draftKey][]*synth.Row{},
		selves: map[*synth.Table]*self{}, tenantRoles: map[string]bool{},
		known: map[*synth.Person]string{}, ranks: map[*synth.Person][]cell{},
	}
	for _, t := range world.Tables {
		if t.Problem != "" {
			r.untested(t.Name.String(), "no rows could be made for it: "+t.Problem)
		} else if r.served(t.Name.Schema) {
			r.tables = append(r.tables, t)
		}
	}
	if world.SignUpProblem != "" {
		r.untested("auth.users", "users were added without the sign-up triggers, which failed: "+world.SignUpProblem)
	}
	for _, t := range r.tables {
		r.Progress(t.Name.String())
		r.observe(t)
	}
	r.findTenantRoles()
	r.staffOnly = r.looksStaffOnly()
	for _, t := range r.tables {
		r.Progress(t.Name.String())
		for _, judge := range []func(*synth.Table){
			r.judgeOutsiders, r.judgeExpectations, r.judgeReadOnlyRoles, r.tryForging, r.tryMoving,
			r.tryLinking, r.tryJoining, r.tryPromotion, r.tryOutstaying, r.judgeErrors, r.tabulate,
		} {
			judge(t)
		}
	}
	for _, try := range []func(){r.tryGlobalRoles, r.tryMetadata, r.tryViews, r.tryFunctions, r.tryBuckets, r.judgeTruncate} {
		try()
	}
	return &r.Result, runner.Err()
}

func (r *run) served(schema string) bool { return r.Project.Settings.Exposes(schema) }

func (r *run) untested(object, reason string) {
	if entry := (Untested{object, reason}); !slices.Contains(r.Untested, entry) {
		r.Untested = append(r.Untested, entry)
	}
}

// note records what an outcome shows of a claim.
func (r *run) note(fact Fact, o *outcome) {
	switch {
	case o.allowed():
		r.Facts[fact] = Shown
	// What a function refuses may depend on the row.
	case o.verdict == refused && (o.err == nil || len(o.err.Functions) == 0):
		r.conclude(fact, false)
	case o.verdict != notTried:
		r.Facts[fact] = max(r.Facts[fact], Unclear)
	}
}

func (r *run) conclude(fact Fact, holds bool) {
	if r.Facts[fact] = max(r.Facts[fact], Disproved); holds {
		r.Facts[fact] = Shown
	}
}

// A Failure is one thing that went wrong, for all the callers and commands that show it.
type Failure struct {
	Rule     finding.RuleID
	Severity finding.Severity
	Claim    Claim
	Object   catalog.Name
	// Function is set when the object is one.
	Function *catalog.Function
	// Detail tells failures of one claim on one object apart.
	Detail   string
	Callers  []string
	Commands catalog.Privilege
	// Message has {who} for the first caller and {commands} for what they can do.
	Message, Help, Fold string
	// Caller is the line of an [expect] table that it goes against, if any.
	Caller string
	// Trigger is the function that raised the error, if one did.
	Trigger catalog.Name
	// Probe shows it.
	Probe probe.Probe

	who      *synth.Person
	whoCould catalog.Privilege
}
