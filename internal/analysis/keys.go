package analysis

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/baseline"
	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/secrets"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/tsscan"
)

// schemaKey stands for all that a project's catalog and access model are made from.
func schemaKey(tree *source.Tree, p *project.Project) cache.Key {
	parts := []string{p.Dir, fmt.Sprint(p.Declarative)}
	for _, file := range []string{p.Config.Path, p.Settings.Path, p.RolesFile} {
		if parts = append(parts, file); file != "" {
			parts = append(parts, tree.Digest(file))
		}
	}
	for _, m := range p.Migrations {
		parts = append(parts, m.Path, m.Version, fmt.Sprint(m.Up.Start, m.Up.End), tree.Digest(m.Path))
	}
	return cache.KeyOf(parts...)
}

// A codeState is all that the analysis of code can depend on.
type codeState struct {
	// frame stands for the names of all files but SQL, and the content of those
	// that are settings. whole adds the content of the code.
	frame, whole   cache.Key
	files, digests []string
}

func codeStateOf(tree *source.Tree, projects []*project.Project) codeState {
	var s codeState
	var frame []string
	for _, p := range projects {
		frame = append(frame, p.Dir)
	}
	for _, file := range tree.Paths() {
		switch {
		case strings.EqualFold(path.Ext(file), ".sql") || file == baseline.FileName:
		case tsscan.Handles(file):
			frame, s.files, s.digests = append(frame, file), append(s.files, file), append(s.digests, tree.Digest(file))
		case Relevant(file):
			frame = append(frame, file, tree.Digest(file))
		default:
			frame = append(frame, file)
		}
	}
	for _, file := range tree.Ignored {
		if secrets.IsSettings(file) {
			frame = append(frame, "ignored", file, tree.Digest(file))
		}
	}
	s.frame = cache.KeyOf(frame...)
	s.whole = s.frame.With(s.digests...)
	return s
}

// A builtModel is the last model that was built in a frame.
type builtModel struct {
	model   *app.Model
	digests []string
}

// buildModel reuses an earlier model unless a file that it rests on has changed.
func (s codeState) buildModel(ctx context.Context, in app.Input) (*app.Model, error) {
	store := in.Tree.Cache
	if store == nil {
		return app.Build(ctx, in)
	}
	latestKey := s.frame.With("latest model", in.Config.Path).With(in.Sources...)
	exactKey := latestKey.With(s.whole.String())
	if built, found := cache.Get[builtModel](store, exactKey); found {
		return built.model.Attach(in), nil
	}
	if key, found := cache.Get[cache.Key](store, latestKey); found {
		if built, found := cache.Get[builtModel](store, key); found && s.spares(built, in) {
			return built.model.Attach(in), nil
		}
	}
	model, err := app.Build(ctx, in)
	if err == nil {
		bare := *model
		bare.Files, bare.Modules = nil, nil // they would keep this tree alive in a server
		cache.Put(store, exactKey, builtModel{&bare, s.digests})
		cache.Put(store, latestKey, exactKey)
	}
	return model, err
}

func (s codeState) spares(built builtModel, in app.Input) bool {
	for i, file := range s.files {
		if s.digests[i] == built.digests[i] {
			continue
		}
		_, checked := slices.BinarySearch(in.Sources, file)
		steersImports := strings.Contains(path.Base(file), ".config.")
		if steersImports || slices.Contains(built.model.Basis.Parsed, file) || checked && !built.model.Basis.Survives(in.Tree, file) {
			return false
		}
	}
	return true
}
