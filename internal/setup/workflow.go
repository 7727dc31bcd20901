package setup

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

const workflowTemplate = `name: rlsvet

on:
  pull_request:
  push:
    branches: [%q]

permissions:
  contents: read

jobs:
  rlsvet:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read # the SARIF upload, in a private repository
      security-events: write # the SARIF upload
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # a pull request is compared with its base
          persist-credentials: false
%s`

// rlsvet has no published name, and whoever took the obvious one would get to
// run code in this job. So the user says where the source is.
const fetchedAction = `      - name: Fetch rlsvet
        env:
          SOURCE: ${{ vars.RLSVET_SOURCE }}
        run: git clone --depth 1 -- "${SOURCE:?set the repository variable RLSVET_SOURCE to the git URL of rlsvet}" .rlsvet-action
      - uses: ./.rlsvet-action
`

var (
	actionReference = lazy.Compile(`^([\w.-]+/[\w./-]+@[\w./-]+|\./[\w./-]*)$`)
	runsRlsvet      = lazy.Compile(`(?m)^[^#\n]*(uses:.*rlsvet|rlsvet\b.* check)`)
)

func (p *planner) workflow() error {
	for _, file := range p.result.Tree.Under(".github/workflows") {
		if text, _ := p.result.Tree.Text(file); runsRlsvet.MatchString(text) {
			p.add(file, Keep, nil)
			return nil
		}
	}
	steps := fetchedAction
	if p.Action != "" {
		if !actionReference.MatchString(p.Action) {
			return fmt.Errorf("--action %q is neither OWNER/REPOSITORY@REF nor ./FOLDER", p.Action)
		}
		steps = "      - uses: " + p.Action + "\n"
	}
	err := p.edit(".github/workflows/rlsvet.yml", 0o644, func(text string) (string, error) {
		return cmp.Or(text, fmt.Sprintf(workflowTemplate, p.defaultBranch(p.ctx), steps)), nil
	})
	if err == nil && p.Action == "" && p.changes[len(p.changes)-1].Action != Keep {
		p.note("On GitHub, set the repository variable RLSVET_SOURCE to the git URL of your copy of rlsvet.")
	}
	return err
}

func (s *Survey) onGitHub() bool {
	return s.first(".github") != "" || strings.Contains(s.workspace.Git(context.Background(), "remote", "-v"), "github")
}

func (s *Survey) defaultBranch(ctx context.Context) string {
	remote := strings.TrimPrefix(s.workspace.Git(ctx, "symbolic-ref", "--short", "refs/remotes/origin/HEAD"), "origin/")
	usual, _, _ := strings.Cut(s.workspace.Git(ctx, "branch", "--list", "--format=%(refname:short)", "main", "master"), "\n")
	return cmp.Or(remote, usual, s.workspace.Git(ctx, "branch", "--show-current"), "main")
}
