// Package heap paces the garbage collector for the whole process.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The heap may grow to a floor before it is collected. The floor starts where a
// hook's run stays small, and rises with each collection of a longer run.
const (
	firstHeapFloor = 40 << 20
	heapFloorStep  = 12 << 20
	lastHeapFloor  = 140 << 20
)

// CollectLessOften spares a small heap the collections that Go would start each time it doubles.
func CollectLessOften() {
	if os.Getenv("GOGC") == "" {
		keepHeapFloor(firstHeapFloor)
	}
}

func keepHeapFloor(floor uint64) {
	const smallestHeap = 4 << 20 // Go's own floor
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(100, int(100*floor/max(live[0].Value.Uint64(), smallestHeap))-100))
	runtime.AddCleanup(new([64]byte), keepHeapFloor, min(floor+heapFloorStep, lastHeapFloor))
}
