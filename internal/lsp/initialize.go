package lsp

import (
	"context"
	"slices"

	"github.com/sourcegraph/jsonrpc2"
)

const (
	syncIncremental = 2
	watchedFiles    = "**/{*.sql,*.ts,*.tsx,*.mts,*.cts,*.js,*.jsx,*.mjs,*.cjs,*.svelte,*.vue,*.astro,*.html,*.json,*.jsonc,*.toml,*.yml,*.yaml,*.sh,.env*,.gitignore}"
)

func (s *server) initialize(ctx context.Context, request *jsonrpc2.Request) (any, *jsonrpc2.Error) {
	var params initializeParams
	if failure := decode(request, &params); failure != nil {
		return nil, failure
	}
	if len(params.WorkspaceFolders) > 0 {
		params.RootURI = params.WorkspaceFolders[0].URI
	}
	dir := fileOf(params.RootURI)
	w, opts, err := s.Open(dir)
	if err != nil {
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: err.Error()}
	}
	s.view = newView(ctx, w, opts, dir)
	client := params.Capabilities.Workspace
	s.watchesFiles = client.DidChangeWatchedFiles.DynamicRegistration
	s.createsFiles = slices.Contains(client.WorkspaceEdit.ResourceOperations, "create")
	return map[string]any{
		"serverInfo": map[string]any{"name": "rlsvet", "version": s.Version},
		"capabilities": map[string]any{
			"positionEncoding":   "utf-16",
			"textDocumentSync":   map[string]any{"openClose": true, "change": syncIncremental, "save": true},
			"hoverProvider":      true,
			"definitionProvider": true,
			"codeActionProvider": map[string]any{"codeActionKinds": []string{quickFix}},
		},
	}, nil
}

// watchFiles asks to hear of what other programs write, such as a coding agent.
func (s *server) watchFiles(ctx context.Context) {
	if !s.watchesFiles {
		return
	}
	// The answer does not matter: without the watch, a save or a git command still refreshes.
	_, _ = s.conn.DispatchCall(ctx, "client/registerCapability", map[string]any{"registrations": []any{map[string]any{
		"id":              "files",
		"method":          "workspace/didChangeWatchedFiles",
		"registerOptions": map[string]any{"watchers": []any{map[string]any{"globPattern": watchedFiles}}},
	}}})
}
