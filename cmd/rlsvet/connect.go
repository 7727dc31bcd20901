package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/rlsvet/rlsvet/internal/connection"
	"github.com/rlsvet/rlsvet/internal/deployed"
	"github.com/rlsvet/rlsvet/internal/live"
	"github.com/rlsvet/rlsvet/internal/source"
)

type connect struct {
	*database
	out *output
}

// connected is what connect did.
type connected struct {
	Version int    `json:"version"`
	Config  string `json:"config"`
	Env     string `json:"env,omitempty"`
	// Server is nil when the variable is set only elsewhere, as in CI.
	Server *live.Server `json:"server"`
}

func connectCommand(s *session) *cobra.Command {
	c := &connect{}
	cmd := &cobra.Command{
		Use:   "connect",
		Short: "Save the connection to a live database",
		Long: `Connect asks for the database URL without showing it, tests it, and stores it
in the OS keychain for this folder. rlsvet.toml gets only a reference to it.
With --db-env it records the name of a variable instead, for CI.`,
		Example: `  rlsvet connect
  rlsvet connect --db-env DATABASE_URL`,
		Args: noURLArgument,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) },
	}
	c.database, c.out = s.addDatabase(cmd), s.addOutput(cmd, "text", "json")
	return cmd
}

// noURLArgument is cobra.NoArgs, but does not repeat an argument that may hold a password.
func noURLArgument(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no arguments: give the URL to \"rlsvet connect\" when it asks, or name its variable with --db-env", cmd.Name())
	}
	return nil
}

func (c *connect) run(ctx context.Context) error {
	target, err := c.findTarget(ctx)
	if err != nil {
		return err
	}
	done := connected{Version: 1, Config: source.Relative(c.session.start(), target.ConfigPath()), Env: c.env}
	if c.env == "" {
		done.Server, err = saveURL(ctx, target)
	} else {
		done.Server, err = saveVariable(ctx, target)
	}
	if err != nil {
		return err
	}
	return c.out.show(done, done.describe)
}

func saveURL(ctx context.Context, target deployed.Target) (*live.Server, error) {
	if err := connection.CheckKeychain(ctx); err != nil {
		return nil, err
	}
	url, err := connection.Ask(ctx, os.Stdin, os.Stderr)
	if err != nil {
		return nil, err
	}
	server, err := live.Ping(ctx, url)
	if err != nil {
		return nil, err
	}
	return &server, target.Save(ctx, url)
}

func saveVariable(ctx context.Context, target deployed.Target) (*live.Server, error) {
	if os.Getenv(target.Env) == "" {
		return nil, target.SaveEnv()
	}
	server, err := target.Ping(ctx)
	if err != nil {
		return nil, err
	}
	return &server, target.SaveEnv()
}

func (c connected) describe(w io.Writer) {
	if c.Server != nil {
		describeServer(w, *c.Server)
	}
	switch {
	case c.Env == "":
		fmt.Fprintf(w, "Saved the URL in the OS keychain, and a reference to it in %s.\n", c.Config)
	case c.Server == nil:
		fmt.Fprintf(w, "Recorded the name %s in %s. The variable is not set here, so it was not tested.\n", c.Env, c.Config)
	default:
		fmt.Fprintf(w, "Recorded the name %s in %s.\n", c.Env, c.Config)
	}
}
