//go:build unix

package lsp

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/heap"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/workspace"
)

// BenchmarkEdit measures the time from an edit to its diagnostics, and how the
// heap grows, in the project that RLSVET_BENCH_DIR names. It changes no file.
func BenchmarkEdit(b *testing.B) {
	heap.CollectLessOften() // as the command does
	w, err := workspace.Find(cmp.Or(os.Getenv("RLSVET_BENCH_DIR"), "../../examples/notes"))
	if err != nil {
		b.Fatal(err)
	}
	tree, err := w.WorkingTree(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	var opts analysis.Options
	opts.Start = w.Start
	result, err := analysis.Run(b.Context(), tree, opts)
	if err != nil {
		b.Fatal(err)
	}
	unit := slices.MaxFunc(result.Units, func(a, b *analysis.Unit) int { return len(a.Files()) - len(b.Files()) })
	var anywhere, atQueries []spot
	for i := range spotCount {
		file := unit.Sources[(2*i+1)*len(unit.Sources)/(2*spotCount)]
		text, _ := tree.Text(file)
		anywhere = append(anywhere, functionAround(unit, file, len(text)/2))
		call := unit.App.Calls[(2*i+1)*len(unit.App.Calls)/(2*spotCount)]
		atQueries = append(atQueries, functionAround(unit, call.At.File, call.At.Start))
	}
	endOf := func(m project.Migration) spot {
		text, _ := tree.Text(m.Path)
		return spot{m.Path, len(text), "\ncreate table edit%d (user_id uuid); alter table edit%[1]d enable row level security; " +
			"create policy own on edit%[1]d using (user_id = auth.uid());"}
	}
	migrations := unit.Project.Migrations
	b.Run("source", func(b *testing.B) { typeInto(b, w, tree, anywhere...) })
	b.Run("query", func(b *testing.B) { typeInto(b, w, tree, atQueries...) })
	b.Run("newest migration", func(b *testing.B) { typeInto(b, w, tree, endOf(migrations[len(migrations)-1])) })
	b.Run("older migration", func(b *testing.B) { typeInto(b, w, tree, endOf(migrations[(len(migrations)-1)/2])) })
}

// The spots in code are spread evenly over the files, or over the queries.
// Each gets a burst of edits before the next.
const spotCount, burst = 100, 10

// A spot is a place where a numbered statement is typed, and then typed over.
type spot struct {
	file      string
	offset    int
	statement string
}

// functionAround gives the start of the innermost function at an offset, or else of the file.
func functionAround(unit *analysis.Unit, file string, offset int) spot {
	s := spot{file, 0, "\nconsole.log(%d);"}
	if facts := unit.App.Files.Load(file); facts != nil {
		for _, statement := range facts.Body {
			statement.Walk(func(n *script.Node) bool {
				holds := int(n.Start) <= offset && offset < int(n.End)
				if holds && n.Is(script.Function) && n.Kids[0] != nil && strings.HasPrefix(unit.Tree.Slice(facts.Span(n.Kids[0].Range)), "{") {
					s.offset = int(n.Kids[0].Start) + 1
				}
				return holds
			})
		}
	}
	return s
}

func typeInto(b *testing.B, w *workspace.Workspace, tree *source.Tree, spots ...spot) {
	c := start(b, w.Abs(w.Start))
	c.root = w.Root
	typed := map[spot]string{}
	edit := func(s spot, n int) {
		at := tree.Position(s.file, s.offset)
		over := textRange{Start: position{at.Line - 1, at.UTF16Column - 1}}
		if over.End = over.Start; typed[s] != "" {
			over.End = position{at.Line, len(typed[s]) - 1}
		}
		// The spaces move all that follows.
		if typed[s] = ""; n >= 0 {
			typed[s] = fmt.Sprintf(s.statement, n) + strings.Repeat(" ", n%burst)
		}
		c.edit(s.file, &over, typed[s])
		c.settle()
	}
	for _, s := range spots {
		text, _ := tree.Text(s.file)
		c.open(s.file, text)
	}
	// The heap holds what the last few edits needed, so it is weighed after the same ones.
	settledHeap := func() float64 {
		for n := range 5 {
			edit(spots[0], n+1)
		}
		return heapMB()
	}
	before := settledHeap()
	var times, cpuTimes []time.Duration
	for b.Loop() {
		n := len(times)
		if n > 0 && n%burst == 0 && len(spots) > 1 {
			b.StopTimer()
			edit(spots[(n/burst-1)%len(spots)], -1) // the next spot may lie in the same file
			b.StartTimer()
		}
		began, used := time.Now(), cpuTime(b)
		edit(spots[n/burst%len(spots)], n)
		times, cpuTimes = append(times, time.Since(began)), append(cpuTimes, cpuTime(b)-used)
	}
	b.ReportMetric(p95(times), "p95-ms")
	b.ReportMetric(p95(cpuTimes), "p95-cpu-ms")
	edit(spots[(len(times)-1)/burst%len(spots)], -1)
	b.ReportMetric(settledHeap()-before, "MB-grown")
}

func p95(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)*95/100].Seconds() * 1000
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func heapMB() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}
