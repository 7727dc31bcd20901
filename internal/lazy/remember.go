package lazy

import (
	"hash/maphash"
	"sync"
)

// mostNames is how many answers are remembered before all are forgotten.
const mostNames = 1 << 15

var seed = maphash.MakeSeed()

// Remember returns a test that runs once for each text. It is safe for concurrent use.
func Remember(test func(string) bool) func(string) bool {
	return (&answers{test: test}).about
}

type answers struct {
	test func(string) bool
	mu   sync.RWMutex
	// known goes by hash, so that it holds no file's text and gives the garbage collector no work.
	known map[uint64]bool
}

func (a *answers) about(text string) bool {
	key := maphash.String(seed, text)
	a.mu.RLock()
	passes, known := a.known[key]
	a.mu.RUnlock()
	if known {
		return passes
	}
	passes = a.test(text)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.known == nil || len(a.known) >= mostNames {
		a.known = map[uint64]bool{}
	}
	a.known[key] = passes
	return passes
}
