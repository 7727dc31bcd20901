package lsp

import (
	"errors"
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/sourcegraph/jsonrpc2"
	"pgregory.net/rapid"

	"github.com/rlsvet/rlsvet/internal/source"
)

func TestLifecycle(t *testing.T) {
	c := connect(t, newFolder(t, "-- a.ts --\n"))
	for _, step := range []struct {
		method string
		params any
		want   int
	}{
		{"textDocument/hover", object{}, codeNotInitialized},
		{"initialize", object{"rootUri": c.uri("missing")}, jsonrpc2.CodeInvalidParams},
		{"initialize", object{"rootUri": c.uri(".")}, 0},
		{"initialize", object{}, jsonrpc2.CodeInvalidRequest},
		{"textDocument/rename", object{}, jsonrpc2.CodeMethodNotFound},
		{"textDocument/hover", nil, jsonrpc2.CodeInvalidParams},
		{"textDocument/hover", object{"position": "top"}, jsonrpc2.CodeInvalidParams},
		{"textDocument/hover", object{"textDocument": object{"uri": "untitled:1"}}, 0},
		{"textDocument/hover", object{"textDocument": object{"uri": c.uri("a.ts")}, "position": position{-1, 1 << 30}}, 0},
		{"shutdown", nil, 0},
		{"textDocument/hover", object{}, jsonrpc2.CodeInvalidRequest},
	} {
		if got := c.call(step.method, step.params, nil); got != step.want {
			t.Errorf("%s %v: got code %d, want %d", step.method, step.params, got, step.want)
		}
	}
	c.notify("exit", nil)
	if err := <-c.done; err != nil {
		t.Error(err)
	}
}

func TestExitWithoutShutdown(t *testing.T) {
	c := start(t, newFolder(t, "-- a.ts --\n"))
	c.notify("exit", nil)
	if err := <-c.done; !errors.Is(err, ErrExitWithoutShutdown) {
		t.Errorf("got %v", err)
	}
}

func TestMalformedMessagesAreAnswered(t *testing.T) {
	c := start(t, newFolder(t, "-- a.ts --\n"))
	framed := func(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }
	for frame, want := range map[string]int{
		framed(`{"id": 1, "meth`):                    jsonrpc2.CodeParseError,
		"Content-Type: text\r\n\r\n{}":               jsonrpc2.CodeParseError,
		"Content-Length: many\r\n\r\n":               jsonrpc2.CodeParseError,
		"Content-Length: 99999999999\r\n\r\n":        jsonrpc2.CodeParseError,
		framed(`[]`):                                 jsonrpc2.CodeInvalidRequest,
		framed(`null`):                               jsonrpc2.CodeInvalidRequest,
		framed(`{"id": 1}`):                          jsonrpc2.CodeInvalidRequest,
		framed(`{"id": 1, "method": 5}`):             jsonrpc2.CodeInvalidRequest,
		framed(`{"id": -5, "method": "shutdown"}`):   jsonrpc2.CodeInvalidRequest,
		framed(`{"id": {}, "method": "initialize"}`): jsonrpc2.CodeInvalidRequest,
	} {
		c.raw(frame)
		if got := c.response(nil); got != want {
			t.Errorf("%q: got code %d, want %d", frame, got, want)
		}
		c.settle()
	}
}

func TestOffsetOfUndoesPosition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		part := rapid.StringMatching("(a|é|😀|\n|\r\n|\ra){0,12}")
		before, after := part.Draw(t, "before"), part.Draw(t, "after")
		at := source.NewTree(fstest.MapFS{}, nil).With(map[string]string{"f": before + after}).Position("f", len(before))
		if got := offsetOf(before+after, position{at.Line - 1, at.UTF16Column - 1}); got != len(before) {
			t.Fatalf("got %d, want %d", got, len(before))
		}
	})
}
