package analysis

import (
	"context"
	"fmt"
	"path"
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
	parts := []string{p.Dir, fmt.Sprint(p.Declarative, p.ByHand)}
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
	// frame and layout are as in app.Input, and whole adds the content of the code.
	frame, layout, whole cache.Key
}

func codeStateOf(tree *source.Tree, projects []*project.Project) codeState {
	var frame, layout, code []string
	for _, p := range projects {
		frame = append(frame, p.Dir, p.Config.Path, tree.Digest(p.Config.Path), p.Settings.Path, tree.Digest(p.Settings.Path))
	}
	for _, file := range tree.Paths() {
		base := path.Base(file)
		switch {
		case source.IsSQL(file) || file == baseline.FileName:
		case base == "package.json":
			frame = append(frame, file, tree.Digest(file))
		case tsscan.Handles(file) && !strings.Contains(base, ".config."):
			layout, code = append(layout, file), append(code, tree.Digest(file))
		case Relevant(file):
			layout = append(layout, file, tree.Digest(file))
		default:
			layout = append(layout, file)
		}
	}
	for _, file := range tree.Ignored {
		if secrets.IsSettings(file) {
			code = append(code, file, tree.Digest(file))
		}
	}
	s := codeState{frame: cache.KeyOf(frame...)}
	s.layout = s.frame.With(layout...)
	s.whole = s.layout.With(code...)
	return s
}

// buildModel reuses the last model while no code changes.
func (s codeState) buildModel(ctx context.Context, in app.Input) (*app.Model, error) {
	in.Frame, in.Layout = s.frame, s.layout
	name, key := "model "+in.Config.Path, s.whole.With(in.Sources...)
	if model, found := cache.Kept[*app.Model](in.Tree.Cache, name, key); found {
		return model.Attach(in), nil
	}
	model, err := app.Build(ctx, in)
	if err == nil {
		bare := *model
		bare.Files, bare.Modules = nil, nil // they would keep this tree alive in a server
		cache.Keep(in.Tree.Cache, name, key, &bare)
	}
	return model, err
}
