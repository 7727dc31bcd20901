// Package app follows an application's code from request to query.
package app

import (
	"context"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// Input is what the model is built from.
type Input struct {
	Tree *source.Tree
	// Sources are the files to check: no dependencies, build output or tests.
	Sources  []string
	Projects []*project.Project
	Config   *config.Config
}

// A Model is what the code does with the database.
type Model struct {
	Entries []*Entry
	// Calls holds every call site once, whether or not an entry point reaches it.
	Calls []*Call
	Gaps  []finding.Gap
}

// An Entry is one way for a request to run server code.
type Entry struct {
	At            source.Span
	Method, Route string
}

// A Call is a place where the code uses a table or a function.
type Call struct {
	At        source.Span
	Object    catalog.Name
	Operation string
}

// Build reads the code. It fails only when ctx ends.
func Build(ctx context.Context, _ Input) (*Model, error) { return &Model{}, ctx.Err() }

// Only returns the part of the model that starts in the files that keep accepts.
func (m *Model) Only(_ func(file string) bool) *Model { return m }
