package pgcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

// BinVariable names the environment variable that chooses an installation.
const BinVariable = "RLSVET_PG_BIN"

// MinMajor is the oldest version that has security_invoker views.
const MinMajor = 15

// An Installation is a folder that holds initdb and postgres.
type Installation struct {
	Bin   string
	Major int
}

// Tool returns the path of one of the installation's programs.
func (i Installation) Tool(name string) string { return filepath.Join(i.Bin, name) }

// Find returns the installation that BinVariable names. Without it, Find prefers
// the given major version, and then the newest, on PATH or in the usual places.
func Find(ctx context.Context, preferredMajor int) (Installation, error) {
	if bin := os.Getenv(BinVariable); bin != "" {
		found, err := inspect(ctx, bin)
		if err != nil {
			return found, fmt.Errorf("%s=%s: %w", BinVariable, bin, err)
		}
		return found, nil
	}
	return choose(ctx, candidates(), preferredMajor)
}

func choose(ctx context.Context, bins []string, preferredMajor int) (Installation, error) {
	var best Installation
	for _, bin := range bins {
		found, err := inspect(ctx, bin)
		if err == nil && found.Major == preferredMajor {
			return found, nil
		}
		if err == nil && found.Major > best.Major {
			best = found
		}
	}
	if best.Bin == "" {
		return best, fmt.Errorf("no PostgreSQL %d or later is installed; install it with `%s`, or set %s to the folder that holds initdb",
			MinMajor, installCommand(), BinVariable)
	}
	return best, nil
}

func candidates() []string {
	var bins []string
	if initdb, err := exec.LookPath("initdb"); err == nil {
		bins = append(bins, filepath.Dir(initdb))
	}
	patterns := []string{
		"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/local/pgsql/bin",
		"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin", "/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin", "/opt/conda/bin",
	}
	for _, place := range [][2]string{
		{"CONDA_PREFIX", "bin"}, {"CONDA_PREFIX", "Library/bin"}, {"MAMBA_ROOT_PREFIX", "bin"},
		{"HOME", "mini*/bin"}, {"HOME", "anaconda3/bin"}, {"ProgramFiles", "PostgreSQL/*/bin"},
	} {
		if root := os.Getenv(place[0]); root != "" {
			patterns = append(patterns, filepath.Join(root, place[1]))
		}
	}
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern) // fails only on a malformed pattern
		bins = slices.Concat(bins, matches)
	}
	return bins
}

var versionPattern = lazy.Compile(`\(PostgreSQL\) (\d+)`)

func inspect(ctx context.Context, bin string) (Installation, error) {
	bin, err := filepath.Abs(bin)
	if err != nil {
		return Installation{}, err
	}
	found := Installation{Bin: bin}
	// Client packages ship initdb without the server, so ask the server.
	output, err := exec.CommandContext(ctx, found.Tool("postgres"), "--version").Output()
	match := versionPattern.FindStringSubmatch(string(output))
	if err != nil || match == nil {
		return found, errors.New("the folder holds no working postgres program")
	}
	found.Major, _ = strconv.Atoi(match[1])
	if found.Major < MinMajor {
		return found, fmt.Errorf("PostgreSQL %d is too old: %d or later is needed", found.Major, MinMajor)
	}
	return found, nil
}

func installCommand() string {
	switch runtime.GOOS {
	case "darwin":
		return "brew install postgresql@17"
	case "windows":
		return "winget install PostgreSQL.PostgreSQL.17"
	}
	return "sudo apt-get install postgresql"
}
