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

// Untested is something that could not be tried.
type Untested struct {
	Object string `json:"object"`
	Reason string `json:"reason"`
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
