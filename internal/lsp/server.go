// Package lsp serves editors over the Language Server Protocol: diagnostics for
// the whole project from unsaved buffers, hover, definitions and code actions.
//
// One goroutine does all the work. It takes every message that is waiting
// before it analyses, so a flood of edits costs one analysis and not one each.
package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"runtime/debug"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/heap"
	"github.com/rlsvet/rlsvet/internal/workspace"
)

// Options says how to serve.
type Options struct {
	// Open finds the workspace around the editor's folder, which is "" if it named none.
	Open    func(dir string) (*workspace.Workspace, analysis.Options, error)
	Version string
	Log     *log.Logger
}

// ErrExitWithoutShutdown is returned when the client breaks off, for which the protocol demands exit code 1.
var ErrExitWithoutShutdown = errors.New("the editor sent exit before shutdown")

const (
	queueLength = 4096
	// gitInterval is how often to look for a branch switch, which not every editor reports.
	gitInterval = time.Second
)

type server struct {
	Options
	conn  *jsonrpc2.Conn
	queue chan *jsonrpc2.Request
	// view is nil until the client has initialised.
	view *view
	// published holds, by URI, the diagnostics that the editor shows.
	published map[string][]diagnostic
	// complaint is the last failure that the user was shown.
	complaint string

	watchesFiles, createsFiles bool
	shutDown, exited           bool
}

// Serve answers one editor until it exits or closes in.
func Serve(ctx context.Context, in io.Reader, out io.Writer, opts Options) error {
	heap.PreferLatency()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{Options: opts, queue: make(chan *jsonrpc2.Request, queueLength), published: map[string][]diagnostic{}}
	messages := &stream{in: bufio.NewReader(in), out: out}
	s.conn = jsonrpc2.NewConn(ctx, lingering{messages, ctx, s.queue}, s, jsonrpc2.SetLogger(opts.Log))
	ticker := time.NewTicker(gitInterval)
	defer ticker.Stop()
	for !s.exited {
		select {
		case <-ctx.Done():
			return nil
		case <-s.conn.DisconnectNotify():
			return nil
		case first, open := <-s.queue:
			if !open {
				return nil
			}
			s.handleWaiting(ctx, first)
		case <-ticker.C:
			if s.view != nil {
				s.view.noticeGit()
			}
		}
		if s.view != nil && !s.shutDown && !s.exited {
			s.refresh(ctx)
		}
	}
	if !s.shutDown {
		return ErrExitWithoutShutdown
	}
	return nil
}

// A lingering stream keeps the connection open after the input ends, so that
// the requests in the queue still get their answers.
type lingering struct {
	*stream
	ctx   context.Context
	queue chan *jsonrpc2.Request
}

func (l lingering) ReadObject(message any) error {
	if err := l.stream.ReadObject(message); err == nil {
		return nil
	}
	close(l.queue)
	<-l.ctx.Done()
	return io.EOF
}

// Handle implements jsonrpc2.Handler.
func (s *server) Handle(ctx context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	select {
	case s.queue <- request:
	case <-ctx.Done():
	}
}

func (s *server) handleWaiting(ctx context.Context, first *jsonrpc2.Request) {
	batch := []*jsonrpc2.Request{first}
	for range len(s.queue) {
		batch = append(batch, <-s.queue)
	}
	cancelled := map[jsonrpc2.ID]bool{}
	for _, request := range batch {
		var params struct{ ID jsonrpc2.ID }
		if request.Method == "$/cancelRequest" && decode(request, &params) == nil {
			cancelled[params.ID] = true
		}
	}
	for _, request := range batch {
		var result any
		failure := &jsonrpc2.Error{Code: codeCancelled, Message: "cancelled"}
		if request.Notif || !cancelled[request.ID] {
			result, failure = s.handle(ctx, request)
		}
		s.reply(ctx, request, result, failure)
	}
}

// reply drops a failure to write: the editor has gone, and the input will end too.
func (s *server) reply(ctx context.Context, request *jsonrpc2.Request, result any, failure *jsonrpc2.Error) {
	switch {
	case request.Notif && failure != nil && failure.Code != jsonrpc2.CodeMethodNotFound:
		s.Log.Printf("%s: %s", request.Method, failure.Message)
	case request.Notif:
	case failure != nil:
		_ = s.conn.ReplyWithError(ctx, request.ID, failure)
	default:
		_ = s.conn.Reply(ctx, request.ID, result)
	}
}

func (s *server) handle(ctx context.Context, request *jsonrpc2.Request) (result any, failure *jsonrpc2.Error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Log.Printf("internal error, please report it: %v\n%s", cause, debug.Stack())
			failure = &jsonrpc2.Error{Code: jsonrpc2.CodeInternalError, Message: fmt.Sprint(cause)}
		}
	}()
	switch method := request.Method; {
	case method == "exit":
		s.exited = true
	case s.shutDown || method == "initialize" && s.view != nil:
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: method + " is not allowed at this point"}
	case method == "initialize":
		return s.initialize(ctx, request)
	case s.view == nil:
		return nil, &jsonrpc2.Error{Code: codeNotInitialized, Message: "initialize must come first"}
	case method == "initialized":
		s.watchFiles(ctx)
	case method == "shutdown":
		s.shutDown = true
	case method == "workspace/didChangeWatchedFiles":
		s.view.diskChanged()
	default:
		return s.handleDocument(ctx, request)
	}
	return nil, nil
}

var (
	notifications = map[string]func(v *view, file string, params documentParams){
		"textDocument/didOpen":   (*view).open,
		"textDocument/didChange": (*view).change,
		"textDocument/didSave":   func(v *view, _ string, _ documentParams) { v.diskChanged() },
		"textDocument/didClose":  (*view).close,
	}
	questions = map[string]func(s *server, file string, params documentParams) any{
		"textDocument/hover":      (*server).hover,
		"textDocument/definition": (*server).definition,
		"textDocument/codeAction": (*server).codeActions,
	}
)

func (s *server) handleDocument(ctx context.Context, request *jsonrpc2.Request) (any, *jsonrpc2.Error) {
	notify, ask := notifications[request.Method], questions[request.Method]
	if notify == nil && ask == nil {
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "unknown method " + request.Method}
	}
	var params documentParams
	if failure := decode(request, &params); failure != nil {
		return nil, failure
	}
	if params.TextDocument.URI == "" {
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: "textDocument.uri is missing"}
	}
	file, inside := s.view.path(params.TextDocument.URI)
	switch {
	case !inside:
	case notify != nil:
		notify(s.view, file, params)
	default:
		if s.refresh(ctx); s.view.failure == nil {
			return ask(s, file, params), nil
		}
	}
	return nil, nil
}

func decode(request *jsonrpc2.Request, params any) *jsonrpc2.Error {
	if request.Params == nil {
		return nil
	}
	if err := json.Unmarshal(*request.Params, params); err != nil {
		return &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: err.Error()}
	}
	return nil
}
