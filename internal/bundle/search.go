package bundle

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/modules"
	"github.com/rlsvet/rlsvet/internal/script"
)

// A search says what a walk looks for, so that it need parse only the files on the way.
type search struct {
	roots []root
	stop  func(*linkedFile) bool
	// marked accepts the files that may hold it.
	marked func(*linkedFile) bool
	// inCode or inImport, if set, finds it in a marked file. Files that import only
	// its other exports are then left out.
	inCode   func(at visit, code *script.Node) bool
	inImport func(at visit, imp script.Import, target modules.Target) bool
}

// leadingTo returns the files that lie on a path from a root to what is searched for.
func (a *Analysis) leadingTo(s search) map[string]bool {
	reached := a.reached(s.roots, s.stop)
	importersOf := func(f *file) []importer {
		if s.stop(f.linkedFile) {
			return nil
		}
		return lists.Filter(f.importers, func(i importer) bool { return reached[i.file.index] })
	}
	leading, passed := map[string]bool{}, map[*file]bool{}
	var queue []importer
	for _, f := range a.files {
		if reached[f.index] && s.marked(f.linkedFile) {
			leading[f.path] = true
			queue = append(queue, a.wanting(f.path, importersOf(f), s)...)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if f := queue[0].file; !passed[f] {
			leading[f.path], passed[f] = true, true
			queue = append(queue, importersOf(f)...)
		}
	}
	return leading
}

// wanting keeps the importers of a marked file that may take along what is searched for.
func (a *Analysis) wanting(file string, importers []importer, s search) []importer {
	if s.inCode == nil && s.inImport == nil || len(importers) == 0 {
		return importers
	}
	facts := a.in.Files.Load(file)
	if facts == nil || facts.CommonJS {
		return importers
	}
	holding := slices.DeleteFunc(slices.Clone(facts.Exports), func(export script.Export) bool {
		found := false
		w := walk{Analysis: a, root: root{site: a.siteOf(file)}, browser: true, within: map[string]bool{file: true}}
		w.onCode = func(at visit, code *script.Node) { found = found || s.inCode != nil && s.inCode(at, code) }
		w.onImport = func(at visit, imp script.Import, target modules.Target) {
			found = found || s.inImport != nil && s.inImport(at, imp, target)
		}
		w.from(file, export.Name)
		return !found
	})
	return slices.DeleteFunc(importers, func(i importer) bool {
		return i.names != "" && !slices.ContainsFunc(holding, func(export script.Export) bool {
			return export.Name == script.Namespace || strings.Contains(i.names, export.Name)
		})
	})
}
