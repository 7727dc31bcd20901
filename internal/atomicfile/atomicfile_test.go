package atomicfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlsvet/rlsvet/internal/atomicfile"
)

func TestKeepsALinkAndItsTargetsMode(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(target, []byte("old"), 0o600), os.Symlink(target, link), atomicfile.Write(link, []byte("new"), 0o644)); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	if entries, _ := os.ReadDir(dir); string(data) != "new" || info.Mode() != 0o600 || len(entries) != 2 {
		t.Errorf("the target holds %q with mode %v, among %v", data, info.Mode(), entries)
	}
}

func TestFailureNamesTheFile(t *testing.T) {
	dir := t.TempDir()
	if err := atomicfile.Write(dir, nil, 0o644); err == nil || !strings.HasPrefix(err.Error(), "cannot write "+dir+": ") {
		t.Errorf("got %v", err)
	}
}
