package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/scripttest"
	"github.com/rlsvet/rlsvet/internal/source"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")
	commandLine = regexp.MustCompile(`(?m)(?:^|&& )(?:\./|npx )?rlsvet ([^#|>\n]*)`)
	docLink     = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// These need what a test of the docs does not have: a server, a person or another file.
	needsMore = regexp.MustCompile(`^(connect|ping|drift|lsp|mcp|agent-hook)\b|^init\s*$|--(live|db-env|scratch-url|advisors)|\$`)
)

func eachDoc(t *testing.T, test func(t *testing.T, file, text string)) {
	files, _ := filepath.Glob("../../docs/*.md")
	for _, file := range append(files, "../../README.md") {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			test(t, file, string(text))
		})
	}
}

// TestDocCommands runs each page's commands in order, on a clone of the example app.
func TestDocCommands(t *testing.T) {
	eachDoc(t, func(t *testing.T, _, text string) {
		var dir string
		for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
			for _, line := range commandLine.FindAllStringSubmatch(block[2], -1) {
				args := strings.Fields(strings.NewReplacer("-C examples/notes", "", `'`, "", `"`, "").Replace(line[1]))
				if block[1] != "sh" {
					continue
				}
				if dir == "" {
					dir = exampleClone(t)
				}
				if needsMore.MatchString(line[1]) {
					args = append(args, "--help") // which still refuses an unknown flag
				}
				if out, code := runIn(t, dir, "rlsvet", args...); code != exitOK && code != exitFindings {
					t.Errorf("rlsvet %s: %s", line[1], out)
				}
			}
		}
	})
}

func exampleClone(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "notes")
	if err := os.CopyFS(dir, os.DirFS("../../examples/notes")); err != nil {
		t.Fatal(err)
	}
	for _, args := range []string{"init", "add .", "commit -m first", "update-ref refs/remotes/origin/main HEAD"} {
		if out, code := runIn(t, dir, "git", strings.Fields(args)...); code != 0 {
			t.Fatal(out)
		}
	}
	return dir
}

func runIn(t *testing.T, dir, program string, args ...string) (string, int) {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	cmd.Env = append(scripttest.Environment(t), "PATH="+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func TestReadmeShowsWhatTheExamplePrints(t *testing.T) {
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	out, _ := runIn(t, exampleClone(t), "rlsvet", "check")
	i := slices.IndexFunc(codeBlock.FindAllStringSubmatch(string(readme), -1), func(block []string) bool {
		return block[1] == "text" && strings.Contains(out, block[2])
	})
	if i < 0 || !strings.Contains(out, "Found 3 errors") {
		t.Errorf("the README does not quote this, or it has other than three leaks:\n%s", out)
	}
}

func TestDocConfigsLoad(t *testing.T) {
	eachDoc(t, func(t *testing.T, _, text string) {
		for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
			// Other programs' settings name rlsvet as their command.
			if block[1] != "toml" || strings.Contains(block[2], "command = ") {
				continue
			}
			if _, err := config.Load(source.NewTree(fstest.MapFS{config.FileName: {Data: []byte(block[2])}}, nil), config.FileName); err != nil {
				t.Errorf("%v, in:\n%s", err, block[2])
			}
		}
	})
}

func TestDocLinks(t *testing.T) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	eachDoc(t, func(t *testing.T, file, text string) {
		for _, link := range docLink.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			target := file
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(file), link[1])
			}
			_, err := os.Stat(target)
			page, _ := os.ReadFile(target) // a folder has no headings
			named := func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == link[2]
			}
			if err != nil || link[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(page), -1), named) {
				t.Errorf("%s leads nowhere", link[0])
			}
		}
	})
}
