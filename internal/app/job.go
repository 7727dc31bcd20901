package app

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/ledger"
)

// A job runs some of the code, such as the handlers of one file, on a machine
// of its own. No job sees what another did, so they run side by side, and one
// whose code has not changed need not run again.
type job struct {
	// name stands for all that run is given.
	name string
	run  func(m *machine)
}

// fileJob runs the entry points of a file, if it can be read. The arguments
// must spell whatever else run is given that the file's path does not decide.
func fileJob(kind, file string, run func(m *machine, mod *module), arguments ...string) job {
	return job{strings.Join(append([]string{kind, file}, arguments...), "\x00"), func(m *machine) {
		if mod := m.wholeModule(file); mod != nil {
			run(m, mod)
		}
	}}
}

// findings are what one job has found.
type findings struct {
	entries []*Entry
	sites   []site
	gaps    []finding.Gap
}

type answered[T any] struct {
	findings
	answer T
}

// ask runs a job that also has an answer, which must be plain data.
func ask[T any](p *program, name string, run func(m *machine) T) answered[T] {
	return ledger.Do(p.ledger, name, func(reading *ledger.Reading) answered[T] {
		m := newMachine(p, reading)
		defer m.releaseConstants()
		answer := run(m)
		return answered[T]{findings{m.entries, m.sites.list, m.gaps}, answer}
	})
}

// plan runs a job whose answer decides what other jobs there are.
func plan[T any](p *program, name string, run func(m *machine) T) T {
	result := ask(p, name, run)
	p.planned[name] = result.findings
	return result.answer
}

func (p *program) runAll(jobs []job) []findings {
	found := make([]findings, len(jobs))
	inParallel(jobs, func(i int, j job) {
		if p.ctx.Err() == nil {
			found[i] = ask(p, j.name, func(m *machine) bool { j.run(m); return true }).findings
		}
	})
	return found
}

// gathered is what all jobs have found so far.
type gathered struct {
	entries []*Entry
	sites   *sites
	gaps    []finding.Gap
}

// add leaves one Call for each site, however many jobs reached it.
func (g *gathered) add(found ...findings) {
	for _, f := range found {
		merged := make(map[*Call]*Call, len(f.sites))
		for _, s := range f.sites {
			call := g.sites.merge(s)
			merged[s.call], merged[call] = call, call
		}
		for _, entry := range f.entries {
			for _, use := range entry.Uses {
				use.replaceCalls(merged)
			}
		}
		g.entries, g.gaps = append(g.entries, f.entries...), append(g.gaps, f.gaps...)
	}
}

func (u *Use) replaceCalls(with map[*Call]*Call) {
	u.Call = with[u.Call]
	for _, bindings := range [][]Binding{u.Filters, u.Values} {
		for i, b := range bindings {
			if b.After != nil {
				bindings[i].After = with[b.After]
			}
		}
	}
}
