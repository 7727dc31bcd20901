package cache

import (
	"slices"
	"testing"
)

func TestIdleFactsArePackedAndComeBackWhole(t *testing.T) {
	c, computed, want := InMemory(), 0, []string{"a", "b"}
	read := func(path string) {
		got, _ := PerFile(c, "kind", path, "1", func() ([]string, error) {
			computed++
			return want, nil
		})
		if !slices.Equal(got, want) {
			t.Errorf("%s gives %v", path, got)
		}
	}
	isPacked := func(path string) bool {
		c.packing.Wait()
		_, ok := c.latest[Slot{"kind", path, true}].value.(packed)
		return ok
	}
	for range 2 {
		read("idle")
		for range idleRuns + 1 {
			read("busy")
			c.Flush()
		}
		if !isPacked("idle") || isPacked("busy") {
			t.Errorf("packed: the idle file %v, the busy one %v", isPacked("idle"), isPacked("busy"))
		}
	}
	if computed != 2 {
		t.Errorf("computed %d values for two files", computed)
	}
}
