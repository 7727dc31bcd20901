package app

import (
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/source"
)

// A Basis is what a model was built from, beyond the list of files, the config
// and the files that are not code.
type Basis struct {
	// Parsed lists the files whose code was read, sorted.
	Parsed []string
	// The other files were only searched. They were left out for having no call
	// site, no framework's marker, and none of these names among their imports or exports.
	sought, passedOver []string
	// clientOnly and withClients list those whose other marks were relied on.
	clientOnly, withClients []string
}

func (m *machine) basis() Basis {
	b := Basis{
		Parsed: slices.Sorted(maps.Keys(m.modules)),
		sought: slices.Sorted(maps.Keys(m.sought)), passedOver: slices.Sorted(maps.Keys(m.passedOver)),
	}
	for _, file := range m.Sources {
		if _, parsed := m.modules[file]; parsed {
			continue
		}
		if m.marks[file].clientOnly {
			b.clientOnly = append(b.clientOnly, file)
		}
		if m.marks[file].clients {
			b.withClients = append(b.withClients, file)
		}
		if len(m.marks[file].layers) > 0 || m.marks[file].unreadable || m.consulted[file] {
			b.Parsed = append(b.Parsed, file)
		}
	}
	slices.Sort(b.Parsed)
	return b
}

// Survives reports whether the model is the same with the content that a source
// file has in tree, whatever it had when the model was built.
func (b Basis) Survives(tree *source.Tree, file string) bool {
	listed := func(sorted []string, name string) bool {
		_, found := slices.BinarySearch(sorted, name)
		return found
	}
	now, err := markFile(tree, file, markerWords(allFrameworks()))
	if err != nil || listed(b.Parsed, file) || now.calls || len(now.words)+len(now.layers) > 0 {
		return false
	}
	if now.clientOnly != slices.Contains(b.clientOnly, file) || now.clients != slices.Contains(b.withClients, file) {
		return false
	}
	return !strings.Contains(now.exported, "*") &&
		len(namesAmong(now.imported, func(name string) bool { return listed(b.sought, name) })) == 0 &&
		len(namesAmong(now.exported, func(name string) bool { return listed(b.passedOver, name) })) == 0
}

// Attach gives a model that came from a cache the means to read the tree.
func (m *Model) Attach(in Input) *Model {
	attached := *m
	attached.Files, attached.Modules = &files{tree: in.Tree}, newResolver(in)
	return &attached
}
