package analysis

import (
	"fmt"
	"runtime/debug"
)

// Recovered turns a panic in a stage's goroutine into an error, so that a bug
// of ours ends the run like any other failure and never takes a server down.
func Recovered(stage func() error) func() error {
	return func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error, please report it: %v\n%s", cause, debug.Stack())
			}
		}()
		return stage()
	}
}
