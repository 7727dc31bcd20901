package hooks

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/snapshot"
)

// A gitCommand runs git. It always does so from the top of the working tree:
// with GIT_DIR set, as in a linked worktree's hook, git takes its folder for the top.
type gitCommand struct {
	ctx  context.Context
	root string

	// The two ends of "git cat-file --batch", once it is needed.
	requests io.Writer
	replies  *bufio.Reader
}

func (g *gitCommand) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(g.ctx, "git", args...)
	cmd.Dir = g.root
	return cmd
}

func (g *gitCommand) output(args ...string) (string, error) {
	out, err := g.command(args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		reason, _, _ := strings.Cut(strings.TrimSpace(string(exit.Stderr)), "\n")
		err = errors.New(reason)
	}
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// records splits the output of a command that was given -z.
func (g *gitCommand) records(args ...string) ([]string, error) {
	out, err := g.output(args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

func (g *gitCommand) index() ([]snapshot.Entry, error) {
	records, err := g.records("ls-files", "--stage", "-z")
	if err != nil {
		return nil, err
	}
	// ls-files shows a file from "git add -N" as empty, but a commit leaves it out.
	intended, err := g.records("diff-files", "--name-only", "--diff-filter=A", "-z")
	if err != nil {
		return nil, err
	}
	var entries []snapshot.Entry
	for _, record := range records {
		e, fields := parseRecord(record) // mode, hash, stage
		if e.Hash = fields[1]; fields[2] != "0" {
			err = errUnmerged
		}
		if !slices.Contains(intended, e.Path) {
			entries = append(entries, e)
		}
	}
	return entries, err
}

func (g *gitCommand) head() ([]snapshot.Entry, error) {
	commit, err := g.output("rev-parse", "--verify", "--quiet", "HEAD")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, nil // no commit yet
	}
	if err != nil {
		return nil, err
	}
	return g.tree(commit)
}

func (g *gitCommand) tree(commit string) ([]snapshot.Entry, error) {
	records, err := g.records("ls-tree", "-r", "-z", "--full-tree", commit)
	var entries []snapshot.Entry
	for _, record := range records {
		e, fields := parseRecord(record) // mode, type, hash
		e.Hash = fields[2]
		entries = append(entries, e)
	}
	return entries, err
}

func parseRecord(record string) (e snapshot.Entry, fields [3]string) {
	meta, name, _ := strings.Cut(record, "\t")
	copy(fields[:], strings.Fields(meta))
	mode, _ := strconv.ParseUint(fields[0], 8, 32)
	return snapshot.Entry{Path: name, Mode: uint32(mode)}, fields
}

func (g *gitCommand) blob(hash string) ([]byte, error) {
	if g.replies == nil {
		if err := g.startBatch(); err != nil {
			return nil, fmt.Errorf("git cat-file: %w", err)
		}
	}
	fmt.Fprintln(g.requests, hash) // a failed write shows as a failed read
	header, err := g.replies.ReadString('\n')
	var size int
	if _, scanErr := fmt.Sscanf(header, hash+" blob %d", &size); err != nil || scanErr != nil {
		return nil, fmt.Errorf("git cannot read object %s", hash)
	}
	data := make([]byte, size+1) // a newline follows the content
	_, err = io.ReadFull(g.replies, data)
	return data[:size], err
}

func (g *gitCommand) startBatch() error {
	cmd := g.command("cat-file", "--batch")
	requests, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	context.AfterFunc(g.ctx, func() { _ = cmd.Wait() }) // the context has killed it
	g.requests, g.replies = requests, bufio.NewReader(replies)
	return nil
}
