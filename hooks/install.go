package hooks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rlsvet/rlsvet/internal/atomicfile"
	"github.com/rlsvet/rlsvet/internal/source"
)

// Install makes git run "rlsvet check --staged" before each commit, and keeps
// any hook that is there. It returns the hook's file, and whether it changed.
func Install(ctx context.Context, root string) (file string, changed bool, err error) {
	hook, err := findHook(ctx, root)
	if err != nil {
		return "", false, err
	}
	script := withoutBlock(hook.script)
	if hook.exists && !hook.husky && (!hook.runs || hook.linked || !isShell(script)) {
		if script, err = hook.moveAside(); err != nil {
			return "", false, err
		}
	}
	if !hook.exists && !hook.husky {
		script = shebang
	}
	if script = withBlock(script, hook.fallbackProgram(root)); script == hook.script {
		return hook.file, false, nil
	}
	return hook.file, true, atomicfile.Write(hook.file, []byte(script), 0o755)
}

// Uninstall undoes Install. It returns the hook's file, and whether it changed.
func Uninstall(ctx context.Context, root string) (file string, changed bool, err error) {
	hook, err := findHook(ctx, root)
	if err != nil {
		return "", false, err
	}
	switch script := withoutBlock(hook.script); script {
	case hook.script:
		return hook.file, false, nil
	case shebang + runEarlierHook:
		err = os.Rename(hook.file+earlierSuffix, hook.file)
	case shebang, "":
		err = os.Remove(hook.file)
	default:
		err = atomicfile.Write(hook.file, []byte(script), 0o755)
	}
	return hook.file, true, err
}

// A hook is the pre-commit file as it stands.
type hook struct {
	file, script         string
	exists, runs, linked bool
	husky                bool
}

func findHook(ctx context.Context, root string) (*hook, error) {
	// This follows core.hooksPath, and leads from a linked worktree to the main one.
	dir, err := (&gitCommand{ctx: ctx, root: root}).output("rev-parse", "--git-path", "hooks")
	if err != nil {
		return nil, err
	}
	if dir = filepath.FromSlash(dir); !filepath.IsAbs(dir) {
		dir = filepath.Join(root, dir)
	}
	h := &hook{}
	// husky regenerates .husky/_, whose scripts call those in the folder above.
	if filepath.Base(dir) == "_" && filepath.Base(filepath.Dir(dir)) == ".husky" {
		dir, h.husky = filepath.Dir(dir), true
	}
	h.file = filepath.Join(dir, "pre-commit")
	link, err := os.Lstat(h.file)
	if errors.Is(err, fs.ErrNotExist) {
		return h, nil
	}
	data, err := os.ReadFile(h.file)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", h.file, source.Cause(err))
	}
	h.exists, h.script, h.linked = true, string(data), link.Mode()&fs.ModeSymlink != 0
	h.runs = link.Mode()&0o111 != 0 || filepath.Separator == '\\' // Windows has no such bit
	return h, nil
}

// moveAside keeps a hook that cannot take our lines: one in another language,
// a link to a shared file, or one that is switched off. It returns a script that calls it.
func (h *hook) moveAside() (string, error) {
	aside := h.file + earlierSuffix
	if _, err := os.Lstat(aside); err == nil {
		return "", fmt.Errorf("cannot keep the present hook, because %s exists; add \"rlsvet check --staged\" to %s by hand", aside, h.file)
	}
	return shebang + runEarlierHook, os.Rename(h.file, aside)
}

// fallbackProgram returns this binary's path, for a hook that runs where PATH
// lacks it, as under a desktop git client. A hook that others share gets none.
func (h *hook) fallbackProgram(root string) string {
	program, err := os.Executable()
	inWorkingTree := strings.HasPrefix(h.file, root+string(filepath.Separator))
	if err != nil || inWorkingTree && !strings.HasPrefix(h.file, filepath.Join(root, ".git")+string(filepath.Separator)) {
		return ""
	}
	return filepath.ToSlash(program)
}
