package setup

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/hooks"
	"github.com/rlsvet/rlsvet/internal/project"
)

const (
	husky     = "husky"
	lefthook  = "lefthook"
	preCommit = "pre-commit"
	plainGit  = "git"

	// hookID is the id in .pre-commit-hooks.yaml.
	hookID = "git_precommit_check"
)

func (s *Survey) findHookManager() {
	var lefthookFiles []string
	for _, extension := range []string{".yml", ".yaml", ".toml", ".json", ".jsonc"} {
		lefthookFiles = append(lefthookFiles, "lefthook"+extension, ".lefthook"+extension, ".config/lefthook"+extension)
	}
	paths := s.result.Tree.Paths()
	nested := slices.IndexFunc(paths, func(file string) bool {
		return path.Base(path.Dir(file)) == ".husky" && !project.IsAuxiliary(path.Join(path.Dir(path.Dir(file)), "file"))
	})
	// husky comes first: it sets core.hooksPath, which switches the others off.
	switch {
	case s.first(".husky") != "":
		s.HookManager, s.managerFile = husky, ".husky/pre-commit"
	case s.first(lefthookFiles...) != "":
		s.HookManager, s.managerFile = lefthook, s.first(lefthookFiles...)
	case s.first(".pre-commit-config.yaml") != "":
		s.HookManager, s.managerFile = preCommit, ".pre-commit-config.yaml"
	case nested >= 0 && s.dependencies[husky]:
		s.HookManager, s.managerFile = husky, path.Join(path.Dir(paths[nested]), "pre-commit")
	case s.dependencies[lefthook]:
		s.HookManager, s.managerFile = lefthook, "lefthook.yml"
	default:
		s.HookManager = plainGit
	}
}

func (p *planner) hook() error {
	if !p.workspace.InGit {
		return errors.New(`a hook needs a git repository; run "git init" first`)
	}
	active, installed, err := hooks.Status(p.ctx, p.workspace.Root)
	if err != nil {
		return err
	}
	if p.HookManager == plainGit {
		p.plainHook(active, installed)
		return nil
	}
	perm := os.FileMode(0o644)
	if p.HookManager == husky {
		perm = 0o755
	}
	if err := p.edit(p.managerFile, perm, p.addToManager); err != nil {
		return err
	}
	script, _ := os.ReadFile(active) // no hook is an inactive one
	switch {
	case p.HookManager == husky && active != p.workspace.Abs(p.managerFile):
		p.note("husky is not active in this clone until you install the project's packages.")
	case p.HookManager != husky && !strings.Contains(string(script), p.HookManager):
		p.note(`Run "%s install" to activate it in this clone.`, p.HookManager)
	}
	p.noteMissingProgram()
	return nil
}

func (p *planner) plainHook(file string, installed bool) {
	action := Update
	if _, err := os.Lstat(file); err != nil {
		action = Create
	} else if installed {
		action = Keep
	}
	if relative, err := filepath.Rel(p.workspace.Root, file); err == nil {
		file = filepath.ToSlash(relative)
	}
	p.add(file, action, func() error {
		_, _, err := hooks.Install(p.ctx, p.workspace.Root)
		return err
	})
	if p.dependencies["simple-git-hooks"] {
		p.note(`simple-git-hooks rewrites this file; add "%s check --staged" to its pre-commit setting.`, p.program())
	} else if action != Keep && strings.Contains("/"+file, "/.git/") {
		p.note(`git does not share hooks, so each teammate runs "rlsvet hook install".`)
	}
}

func (p *planner) addToManager(text string) (string, error) {
	if hooks.RunsCheck(text) || p.HookManager == preCommit && strings.Contains(text, "id: "+hookID) {
		return text, nil
	}
	command := shellWord(p.program()) + " check --staged"
	switch {
	case p.HookManager == husky:
		// The added lines look in the top node_modules only.
		return strings.Replace(hooks.AddTo(text), "-v node_modules/.bin/rlsvet", "-v "+shellWord(p.localProgram()), 1), nil
	case p.HookManager == preCommit:
		return addToYAML(text, []string{"repos"}, fmt.Sprintf(localHook, hookID, yamlScalar(command)))
	case strings.HasSuffix(p.managerFile, ".toml"):
		return appendTOML(text, fmt.Sprintf("[pre-commit.commands.rlsvet]\nrun = %q\n", command))
	case strings.Contains(p.managerFile, ".json"):
		return setInJSON(text, []string{"pre-commit", "commands", "rlsvet"}, map[string]string{"run": command})
	case hasYAML(text, "pre-commit", "jobs"):
		return addToYAML(text, []string{"pre-commit", "jobs"}, "- name: rlsvet\n  run: "+yamlScalar(command)+"\n")
	}
	return addToYAML(text, []string{"pre-commit", "commands"}, "rlsvet:\n  run: "+yamlScalar(command)+"\n")
}

func (s *Survey) localProgram() string {
	if s.modules == "" {
		return "node_modules/.bin/rlsvet"
	}
	return s.program()
}

const localHook = `- repo: local
  hooks:
    - id: %s
      name: rlsvet
      entry: %s
      language: system
      pass_filenames: false
      always_run: true
`

// noteMissingProgram warns of a shared file that names a program which is not there.
func (p *planner) noteMissingProgram() {
	if _, err := exec.LookPath("rlsvet"); err != nil && p.modules == "" {
		p.note("It needs rlsvet on PATH, where it is not yet.")
	}
}

func shellWord(word string) string {
	if !strings.ContainsAny(word, " \t\n'\"$`\\&|;<>()*?[]#~!{}") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
