package app

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/dlclark/regexp2"

	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/modules"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
)

// allFrameworks lists the frameworks. Each has a file of its own.
func allFrameworks() []framework {
	return []framework{
		nextFramework(), edgeFramework(), svelteKitFramework(), remixFramework(), tanStackFramework(),
		nuxtFramework(), astroFramework(), expressFramework(), honoFramework(), vercelFramework(),
	}
}

// Build reads the code. It fails only when ctx ends.
func Build(ctx context.Context, in Input) (*Model, error) {
	m := newMachine(ctx, in)
	m.survey()

	// The files with call sites are all needed, so other cores parse them meanwhile.
	var parsing sync.WaitGroup
	defer parsing.Wait()
	parsing.Go(func() {
		inParallel(m.Sources, func(_ int, file string) {
			if m.marks[file].calls && ctx.Err() == nil {
				m.files.Load(file)
			}
		})
	})
	for _, f := range m.frameworks {
		f.discover(m)
	}
	m.findCalls()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return m.model(), nil
}

func newMachine(ctx context.Context, in Input) *machine {
	in.Config = cmp.Or(in.Config, &config.Config{})
	m := &machine{
		Input: in, ctx: ctx, frameworks: allFrameworks(), library: library{},
		files: &files{tree: in.Tree}, resolver: newResolver(in), marks: map[string]marks{}, modules: map[string]*module{},
		sought: map[string]bool{}, passedOver: map[string]bool{}, consulted: map[string]bool{},
		packages: map[string]*symbol{}, variables: map[string]*symbol{},
		packageOfGlobals: newSymbol(root{provenance: fromPackage}), globalThis: &object{},
		strings: map[string]value{}, literals: map[string]value{}, regexes: map[regex]*regexp2.Regexp{}, statements: map[string]sqlShape{},
		summaries: map[*script.Node]*summary{}, layouts: map[string]Guard{}, mounted: map[string]*Entry{},
		sites: &sites{byKey: map[siteKey]*Call{}, at: map[source.Span][]*Call{}},
	}
	for _, add := range []func(library){addGlobals, addSupabase, addVerifiers, addReact} {
		add(m.library)
	}
	for _, f := range m.frameworks {
		f.library(m.library)
	}
	return m
}

func newResolver(in Input) *modules.Resolver {
	importMaps := map[string]string{}
	for _, p := range in.Projects {
		for name, function := range p.Settings.Functions {
			if function.ImportMap != "" {
				importMaps[path.Join(p.Dir, "functions", name)] = function.ImportMap
			}
		}
	}
	return modules.New(in.Tree, importMaps)
}

func (m *machine) model() *Model {
	calls, gaps := m.sites.calls()
	gaps = slices.Concat(gaps, m.gaps, m.unreadGaps())
	slices.SortFunc(gaps, func(a, b finding.Gap) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Reason, b.Reason)) })
	slices.SortStableFunc(m.entries, func(a, b *Entry) int { return a.At.Compare(b.At) })
	return &Model{Entries: m.entries, Calls: calls, Gaps: slices.Compact(gaps), Files: m.files, Modules: m.resolver, Basis: m.basis()}
}

// unreadGaps reports once each data layer whose queries are not read.
func (m *machine) unreadGaps() (gaps []finding.Gap) {
	seen := map[string]bool{}
	for _, file := range m.Sources {
		for _, layer := range m.marks[file].layers {
			if !seen[layer.name] {
				seen[layer.name] = true
				at := source.Span{File: file, Start: layer.offset, End: layer.offset + len(layer.name)}
				gaps = append(gaps, finding.Gap{At: at, Reason: fmt.Sprintf("queries built with %s are not read, other than raw SQL", layer.name)})
			}
		}
	}
	return gaps
}
