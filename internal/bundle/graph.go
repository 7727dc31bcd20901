package bundle

import (
	"iter"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/modules"
	"github.com/rlsvet/rlsvet/internal/script"
)

func (a *Analysis) imports(file string) iter.Seq2[modules.Target, link] {
	return func(yield func(modules.Target, link) bool) {
		for _, l := range a.outline(file).links {
			if !yield(a.in.Modules.Resolve(file, l.specifier), l) {
				return
			}
		}
	}
}

func (a *Analysis) importsAny(file string, accepts func(modules.Target) bool) bool {
	for target := range a.imports(file) {
		if accepts(target) {
			return true
		}
	}
	return false
}

// An importer is a file, and the link by which it imports another.
type importer struct {
	file string
	link
}

// importers follows imports from some files, except out of those that stop
// accepts, and returns for each file that it met the files that import it.
func (a *Analysis) importers(starts []string, stop func(file string) bool) map[string][]importer {
	importers := map[string][]importer{}
	for _, file := range starts {
		importers[file] = nil
	}
	for queue := slices.Clone(starts); len(queue) > 0; queue = queue[1:] {
		for target, l := range a.imports(queue[0]) {
			if target.File == "" || stop(target.File) {
				continue
			}
			if _, met := importers[target.File]; !met {
				queue = append(queue, target.File)
			}
			importers[target.File] = append(importers[target.File], importer{queue[0], l})
		}
	}
	return importers
}

// A search says what a walk looks for, so that it need parse only the files on the way.
type search struct {
	roots []root
	stop  func(file string) bool
	// marked accepts the files that may hold it.
	marked func(file string) bool
	// inCode or inImport, if set, finds it in a marked file. Files that import only
	// its other exports are then left out.
	inCode   func(at visit, code *script.Node) bool
	inImport func(at visit, imp script.Import, target modules.Target) bool
}

// leadingTo returns the files that lie on a path from a root to what is searched for.
func (a *Analysis) leadingTo(s search) map[string]bool {
	var starts []string
	for _, r := range s.roots {
		starts = append(starts, r.file)
	}
	importers := a.importers(starts, s.stop)
	leading, passed := map[string]bool{}, map[string]bool{}
	var queue []importer
	for file := range importers {
		if s.marked(file) {
			leading[file] = true
			queue = append(queue, a.wanting(file, importers[file], s)...)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if file := queue[0].file; !passed[file] {
			leading[file], passed[file] = true, true
			queue = append(queue, importers[file]...)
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
	return slices.DeleteFunc(slices.Clone(importers), func(i importer) bool {
		return i.names != "" && !slices.ContainsFunc(holding, func(export script.Export) bool {
			return export.Name == script.Namespace || strings.Contains(i.names, export.Name)
		})
	})
}
