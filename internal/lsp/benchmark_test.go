package lsp

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/workspace"
)

// BenchmarkEdit measures the time from an edit to its diagnostics, and how the
// heap grows, in the project that RLSVET_BENCH_DIR names. It changes no file.
func BenchmarkEdit(b *testing.B) {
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
			c.settle()
			heap := heapMB()
			var times []time.Duration
			for b.Loop() {
				began := time.Now()
				c.edit(edited.file, nil, text+fmt.Sprintf(edited.line, len(times)))
				c.settle()
				times = append(times, time.Since(began))
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
			b.ReportMetric(heapMB()-heap, "MB-grown")
		})
	}
}

func heapMB() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}
