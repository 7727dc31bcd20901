// Package heap paces the garbage collector for the whole process.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// The heap may grow to a floor before it is collected. The floor starts where a
// hook's run stays small, and rises with each collection of a longer run.
const (
	firstHeapFloor = 40 << 20
	heapFloorStep  = 12 << 20
	lastHeapFloor  = 140 << 20
)

// serverHeap is as far as PreferLatency goes.
const serverHeap = 256 << 20

// CollectLessOften spares a small heap the collections that Go would start each time it doubles.
func CollectLessOften() {
	if os.Getenv("GOGC") == "" {
		keepHeapFloor(firstHeapFloor)
	}
}

var prefersLatency atomic.Bool

// PreferLatency lets a heap of middling size grow fourfold, where Go lets it double. A collection delays the keystroke that it meets.
func PreferLatency() { prefersLatency.Store(true) }

func keepHeapFloor(floor uint64) {
	const smallestHeap = 4 << 20 // Go's own floor
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live, goal := max(sample[0].Value.Uint64(), smallestHeap), floor
	if prefersLatency.Load() {
		goal = max(floor, min(4*live, serverHeap))
	}
	debug.SetGCPercent(max(100, int(100*goal/live)-100))
	runtime.AddCleanup(new([64]byte), keepHeapFloor, min(floor+heapFloorStep, lastHeapFloor))
}
