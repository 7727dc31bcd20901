package lazy

import (
	"strconv"
	"strings"
	"testing"
)

func TestRememberAsksOnceAndStaysBounded(t *testing.T) {
	asked := 0
	a := &answers{test: func(name string) bool {
		asked++
		return strings.HasSuffix(name, "7")
	}}
	for i := range mostNames + 10 {
		for range 2 {
			if got := a.about(strconv.Itoa(i)); got != (i%10 == 7) {
				t.Fatalf("%d gives %v", i, got)
			}
		}
	}
	if asked != mostNames+10 || len(a.known) > mostNames {
		t.Errorf("it asked %d times, and holds %d answers", asked, len(a.known))
	}
}
