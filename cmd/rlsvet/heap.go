package main

// ballast counts as live heap but is never touched, so it takes no memory. It
// spares a short run the collections that a heap would need while it is small.
var ballast []byte

func raiseHeapFloor() { ballast = make([]byte, 24<<20) }
