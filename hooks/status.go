package hooks

import (
	"context"
	"strings"
)

// Status returns the file that Install writes, and whether it runs rlsvet already.
func Status(ctx context.Context, root string) (file string, installed bool, err error) {
	hook, err := findHook(ctx, root)
	if err != nil {
		return "", false, err
	}
	return hook.file, (hook.runs || hook.husky) && RunsCheck(hook.script), nil
}

// RunsCheck reports whether a hook script, or a hook manager's config, has a
// line that runs "rlsvet check" and is not a comment.
func RunsCheck(text string) bool {
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		if _, rest, _ := strings.Cut(line, "rlsvet"); strings.Contains(rest, " check") {
			return true
		}
	}
	return block.MatchString(text)
}

// AddTo returns a shell script with the lines that Install adds and Uninstall removes.
func AddTo(script string) string { return withBlock(withoutBlock(script), "") }
