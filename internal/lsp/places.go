package lsp

import (
	"net/url"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/workspace"
)

// fileOf returns the place on disk of a file URI, or "" for any other.
func fileOf(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return ""
	}
	if name := strings.TrimPrefix(parsed.Path, "/"); filepath.VolumeName(name) != "" {
		return filepath.FromSlash(name) // file:///C:/…
	}
	return filepath.FromSlash(parsed.Path)
}

func uriOf(file string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}).String()
}

// shownRoot keeps the editor's spelling of the root, or it would open a file a second time.
func shownRoot(w *workspace.Workspace, shownDir string) string {
	root := filepath.Join(shownDir, filepath.FromSlash(source.Relative(w.Start, ".")))
	if resolved, err := filepath.EvalSymlinks(root); shownDir == "" || err != nil || resolved != w.Root {
		return w.Root
	}
	return root
}

// path returns the path in the tree that a URI names.
func (v *view) path(uri string) (path string, inside bool) {
	file := fileOf(uri)
	if file == "" {
		return "", false
	}
	if relative, err := filepath.Rel(v.shownRoot, file); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative), true
	}
	path, err := v.workspace.Path(file)
	return path, err == nil
}

// uri prefers the spelling that the editor opened a file with, since editors escape differently.
func (v *view) uri(path string) string {
	if b, isOpen := v.buffers[path]; isOpen {
		return b.uri
	}
	return v.uris.get(path, func(path string) string { return uriOf(filepath.Join(v.shownRoot, filepath.FromSlash(path))) })
}

func (v *view) position(file string, offset int) position {
	at := v.result.Tree.Position(file, offset)
	return position{at.Line - 1, at.UTF16Column - 1}
}

func (v *view) rangeOf(span source.Span) textRange {
	return textRange{v.position(span.File, span.Start), v.position(span.File, max(span.Start, span.End))}
}

// locate covers the first line of a span: a whole CREATE TABLE underlined is hard to read.
func (v *view) locate(span source.Span) location {
	if end := strings.IndexAny(v.result.Tree.Slice(span), "\r\n"); end >= 0 {
		span.End = span.Start + end
	}
	return location{v.uri(span.File), v.rangeOf(span)}
}

// offsetOf finds a position in a text. One past the end of its line means that end.
func offsetOf(text string, at position) int {
	start := 0
	for range at.Line {
		end := strings.IndexAny(text[start:], "\r\n")
		if end < 0 {
			return len(text)
		}
		if start += end + 1; strings.HasPrefix(text[start-1:], "\r\n") {
			start++
		}
	}
	units := 0
	for i, r := range text[start:] {
		if units >= at.Character || r == '\r' || r == '\n' {
			return start + i
		}
		units += utf16.RuneLen(r)
	}
	return len(text)
}
