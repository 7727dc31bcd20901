package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/ledger"
	"github.com/rlsvet/rlsvet/internal/modules"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// allFrameworks lists the frameworks. Each has a file of its own.
func allFrameworks() []framework {
	return []framework{
		nextFramework(), edgeFramework(), svelteKitFramework(), remixFramework(), tanStackFramework(),
		nuxtFramework(), astroFramework(), expressFramework(), honoFramework(), vercelFramework(),
	}
}

// A setup is what every job may read freely, since Input.Frame stands for it.
type setup struct {
	ctx        context.Context
	config     *config.Config
	projects   []*project.Project
	manifests  manifests
	frameworks []framework
	library    library
	// regexes and statements remember what a text compiles to.
	regexes, statements sync.Map
}

// manifests answer from the package.json files alone.
type manifests interface {
	PackageOf(file string) *modules.Package
	DependsOn(file, name string) bool
}

// A program is the code of a project. It plans the jobs and gathers what they
// find. A job reads it only through the methods in reading.go.
type program struct {
	*setup
	tree     *source.Tree
	sources  []string
	files    *parsedFiles
	resolver *modules.Resolver
	// surveyed has the marks of each of the sources, and marks has them by path.
	surveyed  []marks
	marks     map[string]marks
	edgeFiles func() []string
	ledger    *ledger.Ledger
	layout    string

	// planned is what the jobs that planning needed have found, by their names.
	planned map[string]findings
}

// Build reads the code. It fails only when ctx ends.
func Build(ctx context.Context, in Input) (*Model, error) {
	p := newProgram(ctx, in)
	all := gathered{sites: newSites(), gaps: p.survey()}
	p.ledger = ledger.Open(in.Tree.Cache, "app "+p.config.Path, in.Frame, p.questions())

	var parsing sync.WaitGroup
	defer parsing.Wait()
	if p.ledger.IsEmpty() {
		parsing.Go(p.parseAhead)
	}
	var jobs []job
	for _, f := range p.frameworks {
		jobs = append(jobs, f.jobs(p)...)
	}
	for _, name := range slices.Sorted(maps.Keys(p.planned)) {
		all.add(p.planned[name])
	}
	all.add(p.runAll(jobs)...)
	p.findCalls(&all)
	p.findCallers(&all)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p.ledger.Close()
	return p.model(all), nil
}

func newProgram(ctx context.Context, in Input) *program {
	resolver := newResolver(in)
	p := &program{
		setup: &setup{
			ctx: ctx, config: cmp.Or(in.Config, &config.Config{}), projects: in.Projects, manifests: resolver,
			frameworks: allFrameworks(), library: library{},
		},
		tree: in.Tree, sources: in.Sources, files: &parsedFiles{tree: in.Tree}, resolver: resolver,
		layout: in.Layout.String(), planned: map[string]findings{},
	}
	p.edgeFiles = sync.OnceValue(p.findEdgeFiles)
	for _, add := range []func(library){addGlobals, addSupabase, addVerifiers, addReact} {
		add(p.library)
	}
	for _, f := range p.frameworks {
		f.library(p.library)
	}
	return p
}

func newResolver(in Input) *modules.Resolver {
	return cache.Resident(in.Tree.Cache, "resolver", "", in.Layout.String, func() *modules.Resolver {
		importMaps := map[string]string{}
		for _, p := range in.Projects {
			for name, function := range p.Settings.Functions {
				if function.ImportMap != "" {
					importMaps[path.Join(p.Dir, "functions", name)] = function.ImportMap
				}
			}
		}
		return modules.New(nil, importMaps) // a tree may be readable only during its own run
	}).On(in.Tree)
}

// parseAhead keeps a second core busy while jobs are planned: the files with call sites are all needed.
func (p *program) parseAhead() {
	for _, file := range p.sources {
		if p.marks[file].calls && p.ctx.Err() == nil {
			p.files.Load(file)
		}
	}
}

func (p *program) model(all gathered) *Model {
	calls, gaps := all.sites.calls()
	gaps = slices.Concat(gaps, all.gaps, p.unreadGaps())
	slices.SortFunc(gaps, func(a, b finding.Gap) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Reason, b.Reason)) })
	slices.SortStableFunc(all.entries, func(a, b *Entry) int { return a.At.Compare(b.At) })
	// Several pages may render the component that declares an action.
	entries := slices.CompactFunc(all.entries, func(a, b *Entry) bool { return a.Method == "ACTION" && a.At == b.At && a.Route == b.Route })
	return &Model{Entries: entries, Calls: calls, Shapes: shapesOf(calls), Gaps: slices.Compact(gaps), Files: p.files, Modules: p.resolver}
}

// unreadGaps reports once each data layer whose queries are not read.
func (p *program) unreadGaps() (gaps []finding.Gap) {
	seen := map[string]bool{}
	for i, file := range p.sources {
		for _, layer := range p.surveyed[i].layers {
			if !seen[layer.name] {
				seen[layer.name] = true
				at := source.Span{File: file, Start: layer.offset, End: layer.offset + len(layer.name)}
				gaps = append(gaps, finding.Gap{At: at, Reason: fmt.Sprintf("queries built with %s are not read, other than raw SQL", layer.name)})
			}
		}
	}
	return gaps
}

// Attach gives a model that came from a cache the means to read the tree.
func (m *Model) Attach(in Input) *Model {
	attached := *m
	attached.Files, attached.Modules = &parsedFiles{tree: in.Tree}, newResolver(in)
	return &attached
}
