package cache

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func inFolder(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "cache")
	t.Setenv(DirVariable, dir)
	return dir
}

// run reads twenty values in both ways, and returns how many it had to compute.
func run(t *testing.T, c *Cache, version int) (computed int) {
	defer c.Flush()
	for i := range 10 {
		want := ""
		if i%2 == 0 {
			want = fmt.Sprint("secret ", i, version)
		}
		got, _ := PerFile(c, "kind", fmt.Sprint(i), fmt.Sprint(version), func() (string, error) {
			computed++
			return want, nil
		})
		key := KeyOf(fmt.Sprint(i), fmt.Sprint(version))
		whole, found := Get[string](c, key)
		if !found {
			computed, whole = computed+1, want
			Put(c, key, want)
		}
		if got != want || whole != want {
			t.Errorf("got %q and %q, want %q", got, whole, want)
		}
	}
	return computed
}

func eachFile(t *testing.T, dir string, visit func(name string, data []byte)) {
	names, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		visit(name, data)
	}
}

func TestRemembersAndHoldsNothingReadable(t *testing.T) {
	dir := inFolder(t)
	if cold, warm := run(t, Open("repo"), 1), run(t, Open("repo"), 1); cold != 20 || warm != 0 {
		t.Errorf("computed %d, then %d", cold, warm)
	}
	eachFile(t, dir, func(name string, data []byte) {
		if bytes.Contains(data, []byte("secret")) {
			t.Errorf("%s holds a value as it is", name)
		}
	})
	other := Open("repo")
	other.disk.build, other.disk.root = KeyOf("another build"), KeyOf("its root")
	if computed := run(t, other, 1); computed != 20 {
		t.Errorf("another build computed only %d", computed)
	}
}

func TestDamageAndParallelRunsCostOnlyTime(t *testing.T) {
	dir, r := inFolder(t), rand.New(rand.NewPCG(1, 2))
	for round := range 50 {
		var runs sync.WaitGroup
		for version := range 3 {
			runs.Go(func() { run(t, Open("repo"), version) })
		}
		runs.Wait()
		eachFile(t, dir, func(name string, data []byte) {
			if at := r.IntN(len(data) + 1); round%2 == 0 || at == len(data) {
				data = data[:at]
			} else {
				data[at] ^= 1 << r.IntN(8)
			}
			if err := os.WriteFile(name, data, 0o600); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestUnwritableFolder(t *testing.T) {
	t.Setenv(DirVariable, filepath.Join(os.DevNull, "cache"))
	if computed := run(t, Open("repo"), 1) + run(t, Open("repo"), 1); computed != 40 {
		t.Errorf("computed %d", computed)
	}
}

func TestSpoiledRunStoresNothing(t *testing.T) {
	inFolder(t)
	for _, c := range []*Cache{Open("repo"), InMemory()} {
		c.Spoil()
		if computed := run(t, c, 1) + run(t, c, 1) + run(t, c, 1); computed != 40 {
			t.Errorf("computed %d", computed)
		}
	}
}

func TestBounded(t *testing.T) {
	dir, memory := inFolder(t), InMemory()
	run(t, Open("repo"), 0)
	if err := os.WriteFile(filepath.Join(dir, "not ours"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for version := range mostFiles / 8 {
		run(t, Open("repo"), version)
		run(t, memory, version)
	}
	entries, _ := os.ReadDir(dir)
	if len(entries) != mostFiles+1 || entries[mostFiles].Name() != "not ours" || len(memory.older)+len(memory.latest) != 20 {
		t.Errorf("%d files and %d values in memory", len(entries), len(memory.older))
	}
}
