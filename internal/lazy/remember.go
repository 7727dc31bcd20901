package lazy

import (
	"hash/maphash"
	"sync"
)

// Answers are remembered for texts as short as a name or a path, and all
// forgotten when there are too many.
const (
	longestName = 160
	mostNames   = 1 << 15
)

var seed = maphash.MakeSeed()

// Remember returns a test that runs once for each name. It is safe for concurrent use.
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
	if len(text) > longestName {
		return a.test(text)
	}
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
