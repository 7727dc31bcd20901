package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/workspace"
)

type object = map[string]any

// A client is an editor at the other end of a server's pipes.
type client struct {
	t        testing.TB
	root     string
	stream   *stream
	received chan message
	done     chan error
	// shown holds the latest diagnostics, by URI.
	shown  map[string][]diagnostic
	lastID int
}

type message struct {
	ID     *int
	Method string
	Params publishParams
	Result json.RawMessage
	Error  *struct{ Code int }
}

// newFolder writes the files of a txtar archive, under a name that a URI must escape.
func newFolder(t testing.TB, files string) string {
	root := filepath.Join(t.TempDir(), "my app")
	if err := txtar.Write(txtar.Parse([]byte(files)), root); err != nil {
		t.Fatal(err)
	}
	return root
}

func connect(t testing.TB, root string) *client {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	c := &client{
		t: t, root: root, stream: &stream{in: bufio.NewReader(clientIn), out: clientOut},
		received: make(chan message, 1<<12), done: make(chan error, 1), shown: map[string][]diagnostic{},
	}
	open := func(dir string) (*workspace.Workspace, analysis.Options, error) {
		w, err := workspace.Find(dir)
		var opts analysis.Options
		if err == nil {
			w.Cache, opts.Start = cache.InMemory(), w.Start
		}
		return w, opts, err
	}
	go func() {
		defer close(c.done)
		c.done <- Serve(context.Background(), serverIn, serverOut, Options{Open: open, Log: log.New(io.Discard, "", 0)})
		serverOut.Close()
	}()
	go func() {
		for {
			var m message
			if c.stream.ReadObject(&m) != nil {
				return
			}
			c.received <- m
		}
	}()
	t.Cleanup(func() {
		clientOut.Close()
		<-c.done
	})
	return c
}

func start(t testing.TB, root string) *client {
	c := connect(t, root)
	c.call("initialize", object{
		"rootUri":      uriOf(root),
		"capabilities": object{"workspace": object{"workspaceEdit": object{"resourceOperations": []string{"create"}}}},
	}, nil)
	c.notify("initialized", object{})
	return c
}

func (c *client) uri(file string) string { return uriOf(filepath.Join(c.root, file)) }

func (c *client) send(m object) {
	m["jsonrpc"] = "2.0"
	if err := c.stream.WriteObject(m); err != nil {
		c.t.Fatal(err)
	}
}

func (c *client) notify(method string, params any) {
	c.send(object{"method": method, "params": params})
}

func (c *client) next() message {
	c.t.Helper()
	select {
	case m := <-c.received:
		if m.Method == "textDocument/publishDiagnostics" {
			c.shown[m.Params.URI] = m.Params.Diagnostics
		}
		return m
	case <-time.After(5 * time.Minute):
		c.t.Fatal("the server is silent")
		return message{}
	}
}

// response returns the error code of the next response, or 0.
func (c *client) response(result any) int {
	c.t.Helper()
	m := c.next()
	for m.Method != "" {
		m = c.next()
	}
	if m.Error != nil {
		return m.Error.Code
	}
	if result != nil {
		if err := json.Unmarshal(m.Result, result); err != nil {
			c.t.Fatal(err)
		}
	}
	return 0
}

func (c *client) call(method string, params, result any) int {
	c.t.Helper()
	c.lastID++
	c.send(object{"id": c.lastID, "method": method, "params": params})
	return c.response(result)
}

// settle returns once everything sent so far has been analysed, as it is before any hover.
func (c *client) settle() { c.ask("hover", "none", position{}, nil) }

func (c *client) ask(question, file string, at position, result any) {
	c.t.Helper()
	params := object{"textDocument": object{"uri": c.uri(file)}, "position": at, "range": textRange{at, at}}
	if code := c.call("textDocument/"+question, params, result); code != 0 {
		c.t.Fatalf("%s failed with %d", question, code)
	}
}

func (c *client) open(file, text string) {
	c.notify("textDocument/didOpen", object{"textDocument": object{"uri": c.uri(file), "text": text}})
}

func (c *client) edit(file string, at *textRange, text string) {
	c.notify("textDocument/didChange", object{"textDocument": object{"uri": c.uri(file)}, "contentChanges": []object{{"range": at, "text": text}}})
}

// has reports whether a file shows a diagnostic whose code or message holds a text.
func (c *client) has(file, text string) bool {
	return slices.ContainsFunc(c.shown[c.uri(file)], func(d diagnostic) bool { return strings.Contains(d.Code+" "+d.Message, text) })
}

func (c *client) expect(file, text string, want bool) {
	c.t.Helper()
	if c.settle(); c.has(file, text) != want {
		c.t.Fatalf("%s: want %q shown = %v; got %+v", file, text, want, c.shown)
	}
}

func (c *client) raw(text string) { fmt.Fprint(c.stream.out, text) }

func git(t testing.TB, dir string, args ...string) {
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
