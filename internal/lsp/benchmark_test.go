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
	// Queries from all over the project are edited in turn. Each edit moves every line of its file too.
	var queries []spot
	for i := range queriesEdited {
		at := unit.App.Calls[(2*i+1)*len(unit.App.Calls)/(2*queriesEdited)].At
		queries = append(queries, spot{at.File, func(text string, n int) string {
			return fmt.Sprintf("// %d\n%s%s%s", n, text[:at.End], strings.Repeat(" ", n%burst+1), text[at.End:])
		}})
	}
	migrations := unit.Project.Migrations
	addTable := func(text string, n int) string { return fmt.Sprintf("%s\ncreate table edit%d ();", text, n) }
	b.Run("source", func(b *testing.B) { typeInto(b, w, tree, queries...) })
	b.Run("newest migration", func(b *testing.B) { typeInto(b, w, tree, spot{migrations[len(migrations)-1].Path, addTable}) })
	b.Run("older migration", func(b *testing.B) { typeInto(b, w, tree, spot{migrations[(len(migrations)-1)/2].Path, addTable}) })
}

// There are burst edits in one spot before the next.
const queriesEdited, burst = 40, 25

// A spot is a file, and what its text is after edit number n.
type spot struct {
	file string
	edit func(text string, n int) string
}

func typeInto(b *testing.B, w *workspace.Workspace, tree *source.Tree, spots ...spot) {
	c := start(b, w.Abs(w.Start))
	c.root = w.Root
	texts := map[string]string{}
	for _, s := range spots {
		texts[s.file], _ = tree.Text(s.file)
		c.open(s.file, texts[s.file])
	}
	for i := range 5 { // until the cache has settled
		c.edit(spots[0].file, nil, texts[spots[0].file]+strings.Repeat("\n", i))
		c.settle()
	}
	before := heapMB()
	var times, cpuTimes []time.Duration
	for b.Loop() {
		s := spots[len(times)/burst%len(spots)]
		began, used := time.Now(), cpuTime(b)
		c.edit(s.file, nil, s.edit(texts[s.file], len(times)))
		c.settle()
		times, cpuTimes = append(times, time.Since(began)), append(cpuTimes, cpuTime(b)-used)
	}
	b.ReportMetric(p95(times), "p95-ms")
	b.ReportMetric(p95(cpuTimes), "p95-cpu-ms")
	b.ReportMetric(heapMB()-before, "MB-grown")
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
