package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/scratch"
	"github.com/rlsvet/rlsvet/internal/verify"
)

// cleanUpTime is how long after an interruption further signals are ignored.
const cleanUpTime = 10 * time.Second

// A scratchServer is the flags that say where the scratch database goes.
type scratchServer struct {
	cmd  *cobra.Command
	opts verify.Options
}

func addScratchServer(cmd *cobra.Command) *scratchServer {
	s := &scratchServer{cmd: cmd}
	cmd.Flags().StringVar(&s.opts.ScratchURL, "scratch-url", "", "use the disposable server at `URL`, as a superuser, instead of starting one")
	cmd.Flags().BoolVar(&s.opts.AllowData, "scratch-has-data", false, "accept a --scratch-url server that holds other data")
	return s
}

// use runs work with a progress line on a terminal.
func (s *scratchServer) use(ctx context.Context, work func(context.Context, verify.Options) error) error {
	if s.cmd.Flags().Changed("scratch-url") && s.opts.ScratchURL == "" {
		return errors.New("--scratch-url is empty; is its variable set?")
	}
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && os.Getenv("TERM") != "dumb" {
		const clearLine = "\r\x1b[K"
		s.opts.Progress = func(status string) {
			fmt.Fprintf(os.Stderr, "%s%.*s", clearLine, max(width-1, 20), report.Line(status))
		}
		defer fmt.Fprint(os.Stderr, clearLine)
	}
	ctx, release := holdSignals(ctx)
	defer release()
	err := work(ctx, s.opts)
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if errors.Is(err, scratch.ErrNotEmpty) {
		return fmt.Errorf("%w; if it is disposable all the same, add --scratch-has-data", err)
	}
	return err
}

// holdSignals keeps the process alive while it cleans the server. One Ctrl-C
// often arrives twice, from the terminal and from a launcher such as npm.
func holdSignals(ctx context.Context) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, release := signal.NotifyContext(ctx, signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(cleanUpTime, release) })
	return ctx, release
}
