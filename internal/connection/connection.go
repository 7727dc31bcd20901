// Package connection finds and saves the URL of a project's live database.
//
// The URL lies in an environment variable or in the OS keychain. The config
// holds only the variable's name or a reference to the entry.
package connection

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/zalando/go-keyring"

	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

const service = "rlsvet"

// ErrNone says that the config refers to no database.
var ErrNone = errors.New(`no database is named: pass --db-env NAME, or run "rlsvet connect"`)

var variableName = lazy.Compile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// CheckVariable refuses what is not the name of a variable, without repeating it: it may be the URL itself.
func CheckVariable(name string) error {
	if !variableName.MatchString(name) {
		return errors.New("--db-env and live.env take the name of an environment variable, such as DATABASE_URL, and not its value")
	}
	return nil
}

// URL returns the URL that ref stands for in the project at dir. If ref has
// both a variable and an entry, the variable wins when it is set.
func URL(ctx context.Context, dir string, ref config.Live) (string, error) {
	if ref.Env != "" {
		if err := CheckVariable(ref.Env); err != nil {
			return "", err
		}
		if url := os.Getenv(ref.Env); url != "" {
			return url, nil
		}
		if ref.Connection == "" {
			return "", fmt.Errorf("the environment variable %s is not set: it should hold the database URL", ref.Env)
		}
	}
	if ref.Connection == "" {
		return "", ErrNone
	}
	return withKeychain(ctx, func() (string, error) { return keyring.Get(service, account(dir, ref.Connection)) })
}

// Save stores url in the keychain for the project at dir, and returns the
// reference to it. It keeps an earlier reference, which teammates share.
func Save(ctx context.Context, dir, earlier, url string) (string, error) {
	reference := earlier
	if reference == "" {
		reference = strings.ToLower(rand.Text())
	}
	return withKeychain(ctx, func() (string, error) { return reference, keyring.Set(service, account(dir, reference), url) })
}

// CheckKeychain fails if there is no keychain, so that nobody types a password for nothing.
func CheckKeychain(ctx context.Context) error {
	_, err := withKeychain(ctx, func() (string, error) {
		if _, err := keyring.Get(service, "probe"); !errors.Is(err, keyring.ErrNotFound) {
			return "", err
		}
		return "", nil
	})
	return err
}

// account names an entry. A config chooses the reference but not the folder,
// so a cloned one cannot reach what was saved for another project.
func account(dir, reference string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return fmt.Sprintf("%q %q", dir, reference)
}

// withKeychain gives up when ctx ends, since a locked keychain waits for its owner.
func withKeychain(ctx context.Context, use func() (string, error)) (string, error) {
	switch value, err := untilDone(ctx, use); {
	case err == nil || ctx.Err() != nil:
		return value, err
	case errors.Is(err, keyring.ErrNotFound):
		return "", errors.New(`no connection is saved for this folder on this machine: run "rlsvet connect", or pass --db-env NAME`)
	default:
		return "", fmt.Errorf("no OS keychain is available (%w): put the URL in an environment variable and pass --db-env NAME", err)
	}
}
