package agents

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rlsvet/rlsvet/internal/source"
)

func TestHugeScriptIsAGapIfItNamesAnAgent(t *testing.T) {
	filler := strings.Repeat("true\n", maxScript)
	files := fstest.MapFS{"agent.sh": {Data: []byte("claude\n" + filler)}, "other.sh": {Data: []byte(filler)}}
	if gaps := Read(source.NewTree(files, []string{"agent.sh", "other.sh"})).Gaps; len(gaps) != 1 || gaps[0].At.File != "agent.sh" {
		t.Errorf("gaps %v", gaps)
	}
}
