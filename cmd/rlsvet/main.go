// Command rlsvet stops one customer's rows from reaching another in Supabase
// and Postgres applications.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/heap"
	"github.com/rlsvet/rlsvet/internal/report"
)

// The exit codes.
const (
	exitOK       = 0
	exitFindings = 1
	exitFailed   = 2
)

// errFindings ends a command that did its job and found something.
var errFindings = errors.New("findings at or above --fail-on")

// version is set by the linker in a release build.
var version string

func main() {
	heap.CollectLessOften()
	os.Exit(run())
}

func run() (code int) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)                            // a second Ctrl-C ends the process at once
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // so that a closed pipe fails the write, with exit 2
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "rlsvet: internal error, please report it: %v\n%s", cause, debug.Stack())
			code = exitFailed
		}
	}()

	err := newRootCommand().ExecuteContext(ctx)
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errFindings):
		return exitFindings
	case ctx.Err() != nil:
		err = errors.New("interrupted")
	}
	fmt.Fprintln(os.Stderr, "rlsvet:", report.Block(err.Error()))
	return exitFailed
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "rlsvet",
		Short: "Stop one customer's rows from reaching another",
		Long: `rlsvet replays your migrations offline, works out who can reach which rows,
and follows the code that calls them. Start with "rlsvet check".

Exit codes: 0 nothing at or above --fail-on, 1 findings, 2 could not do the job.`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("rlsvet {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see \"%s --help\")", err, cmd.CommandPath())
	})
	s := newSession(root)
	cobra.OnFinalize(s.close)
	cobra.EnableCommandSorting = false
	addGroup(root, "Find leaks:", checkCommand(s), verifyCommand(s), auditCommand(s))
	addGroup(root, "Look around:", schemaCommand(s), accessCommand(s), diffCommand(s), usageCommand(s), routesCommand(s), rulesCommand(s), explainCommand(s))
	addGroup(root, "Set up and mend:", initCommand(s), hookCommand(s), baselineCommand(s), fixCommand(s), seedCommand(s))
	addGroup(root, "Use a live database, read-only:", connectCommand(s), pingCommand(s), driftCommand(s))
	addGroup(root, "Serve editors and agents:", lspCommand(s), mcpCommand(s), agentHookCommand(s))
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "devel")
	}
	return cmp.Or(version, "devel")
}
