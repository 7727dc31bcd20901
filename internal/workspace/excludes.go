package workspace

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
)

// outsideExcludes returns the ignore rules that git keeps outside the tree:
// the user's own, then the repository's info/exclude, which overrides them.
func outsideExcludes(root string) string {
	home, _ := os.UserHomeDir() // without one there are no rules of the user's
	userDir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	gitDir := commonGitDir(root)

	userRules := filepath.Join(userDir, "ignore")
	for _, name := range []string{filepath.Join(userDir, "config"), filepath.Join(home, ".gitconfig"), filepath.Join(gitDir, "config")} {
		settings := gitconfig.New()
		if gitconfig.NewDecoder(strings.NewReader(readIfPresent(name))).Decode(settings) == nil {
			userRules = cmp.Or(settings.Section("core").Option("excludesfile"), userRules)
		}
	}
	if rest, ok := strings.CutPrefix(userRules, "~/"); ok {
		userRules = filepath.Join(home, rest)
	}
	return readIfPresent(resolve(root, userRules)) + "\n" + readIfPresent(filepath.Join(gitDir, "info", "exclude"))
}

// commonGitDir follows the files that stand for .git in a linked worktree or a submodule.
func commonGitDir(root string) string {
	dir := filepath.Join(root, ".git")
	if target, ok := strings.CutPrefix(readIfPresent(dir), "gitdir:"); ok {
		dir = resolve(root, strings.TrimSpace(target))
	}
	return resolve(dir, strings.TrimSpace(readIfPresent(filepath.Join(dir, "commondir"))))
}

func resolve(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}
