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
	migrations, calls := unit.Project.Migrations, unit.App.Calls
	for _, edited := range []struct{ name, file, line string }{
		{"source", calls[len(calls)/2].At.File, "\nconst edit%d = 1;"},
		{"newest migration", migrations[len(migrations)-1].Path, "\ncreate table edit%d ();"},
		{"older migration", migrations[(len(migrations)-1)/2].Path, "\ncreate table edit%d ();"},
	} {
		b.Run(edited.name, func(b *testing.B) {
			c := start(b, w.Abs(w.Start))
			c.root = w.Root
			text, _ := tree.Text(edited.file)
			c.open(edited.file, text)
			for i := range 3 { // until both generations of the cache are full
				c.edit(edited.file, nil, text+strings.Repeat("\n", i))
				c.settle()
			}
			before := heapMB()
			var times, cpuTimes []time.Duration
			for b.Loop() {
				began, used := time.Now(), cpuTime(b)
				c.edit(edited.file, nil, text+fmt.Sprintf(edited.line, len(times)))
				c.settle()
				times, cpuTimes = append(times, time.Since(began)), append(cpuTimes, cpuTime(b)-used)
			}
			b.ReportMetric(p95(times), "p95-ms")
			b.ReportMetric(p95(cpuTimes), "p95-cpu-ms")
			b.ReportMetric(heapMB()-before, "MB-grown")
		})
	}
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
