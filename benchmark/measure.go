//go:build unix

package main

import (
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A cost is the median time and the peak memory of a command.
type cost struct {
	wall, cpu time.Duration
	megabytes int64
}

// measure calls prepare, if there is one, before each run.
func measure(dir string, prepare func(run int) error, args ...string) (cost, error) {
	var walls, cpus []time.Duration
	var peak int64
	for run := range *runs {
		if prepare != nil {
			if err := prepare(run); err != nil {
				return cost{}, err
			}
		}
		c, err := measureOnce(dir, args...)
		if err != nil {
			return cost{}, err
		}
		walls, cpus, peak = append(walls, c.wall), append(cpus, c.cpu), max(peak, c.megabytes)
	}
	return cost{median(walls), median(cpus), peak}, nil
}

func measureOnce(dir string, args ...string) (cost, error) {
	var stderr strings.Builder
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 { // both exit 1 on findings
		return cost{}, fmt.Errorf("%s: %w\n%s", args[0], err, &stderr)
	}
	wall, peak := time.Since(start), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" { // it counts bytes, and the others kilobytes
		peak >>= 10
	}
	return cost{wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peak >> 10}, nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

const header = "%-52s %9s %9s %7s %9s\n"

func (c cost) print(name, ratio string) {
	fmt.Printf("%-52s %6d ms %6d ms %4d MB %s\n", name, c.wall.Milliseconds(), c.cpu.Milliseconds(), c.megabytes, ratio)
}
