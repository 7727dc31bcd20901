package connection

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// Ask reads a URL from a terminal without echo, or else takes the first line of in.
func Ask(ctx context.Context, in *os.File, prompt io.Writer) (string, error) {
	read := func() (string, error) { return bufio.NewReader(in).ReadString('\n') }
	if fd := int(in.Fd()); term.IsTerminal(fd) {
		state, err := term.GetState(fd)
		if err != nil {
			return "", err
		}
		defer func() {
			_ = term.Restore(fd, state) // after Ctrl-C nothing else would bring the echo back
			fmt.Fprintln(prompt)
		}()
		fmt.Fprint(prompt, "Database URL (not shown): ")
		read = func() (string, error) {
			line, err := term.ReadPassword(fd)
			return string(line), err
		}
	}
	line, err := untilDone(ctx, read)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	if line = strings.TrimSpace(line); line == "" {
		return "", errors.New("no URL was given")
	}
	return line, nil
}

// untilDone gives up on a call that waits for a person when ctx ends.
func untilDone(ctx context.Context, call func() (string, error)) (string, error) {
	var value string
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = call()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		return value, err
	}
}
