package app

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/ledger"
	"github.com/rlsvet/rlsvet/internal/modules"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A job's result is reused until something that it read changes, so it must
// learn of the project only through this file, and through module.go's lookups.

// The questions that a job may ask.
const (
	askCode = iota
	askLinks
	askTraits
	askExports
	askFile
	askFolder
	askImporters
)

func (p *program) questions() []ledger.Question {
	return []ledger.Question{
		askCode:      {Version: p.tree.Digest, Parts: p.codeParts},
		askLinks:     {Version: func(file string) string { return p.tree.Digest(file) + p.layout }, Parts: p.linkParts},
		askTraits:    {Version: func(file string) string { return p.marks[file].String() }},
		askExports:   {Version: func(file string) string { return p.marks[file].exported }},
		askFile:      {Version: func(file string) string { return fmt.Sprint(p.tree.Has(file)) }},
		askFolder:    {Version: func(dir string) string { return strings.Join(p.tree.Under(dir), "\x00") }},
		askImporters: {Version: func(name string) string { return strings.Join(p.importersOf(name), "\x00") }},
	}
}

// linkParts has a part for each specifier in a file, which changes with what it leads to.
func (p *program) linkParts(file string) (parts []ledger.Part) {
	specifiers, _ := source.Fact(p.tree, "specifiers", file, func(string) []string { return specifiersOf(p.files.Load(file)) })
	for _, specifier := range specifiers {
		hash, target := fnv.New64a(), p.resolver.Resolve(file, specifier)
		hash.Write([]byte(target.File + "\x00" + target.Package + "\x00" + target.Subpath))
		parts = append(parts, ledger.Part{Name: specifier, Hash: hash.Sum64()})
	}
	return parts
}

func specifiersOf(file *script.File) (specifiers []string) {
	if file == nil {
		return nil
	}
	for _, imported := range file.Imports {
		specifiers = append(specifiers, imported.Specifier)
	}
	for _, e := range file.Exports {
		specifiers = append(specifiers, e.Specifier)
	}
	slices.Sort(specifiers)
	return slices.Compact(specifiers)
}

func (m *machine) readPart(mod *module, part string) { m.reading.Note(askCode, mod.file.Path, part) }

// wholeModule is module for a job that may look at any of its code.
func (m *machine) wholeModule(file string) *module {
	m.reading.Note(askCode, file, wholePart)
	return m.module(file)
}

// bodyOf returns the body of a function. Other than in a whole module, nothing else may look at one.
func (m *machine) bodyOf(c *closure) *script.Node {
	if mod := c.scope.module; m.reading != nil && !m.entered[c.node] {
		m.entered[c.node] = true
		if part, outermost := mod.bodies()[c.node]; outermost {
			m.readPart(mod, part)
		}
	}
	return c.node.Kids[0]
}

func (m *machine) resolve(from *module, specifier string) modules.Target {
	target, known := from.targets[specifier]
	if !known {
		m.reading.Note(askLinks, from.file.Path, specifier)
		target = m.program.resolver.Resolve(from.file.Path, specifier)
		from.targets[specifier] = target
	}
	return target
}

func (m *machine) traitsOf(file string) traits {
	m.reading.Note(askTraits, file, "")
	return m.program.marks[file].traits
}

// mayExport tells without parsing a file.
func (m *machine) mayExport(file, name string) bool {
	m.reading.Note(askExports, file, "")
	exported := m.program.marks[file].exported
	return !m.traitsOf(file).isSource || strings.Contains(exported, "*") || containsWord(exported, name)
}

func (m *machine) hasFile(file string) bool {
	m.reading.Note(askFile, file, "")
	return m.program.tree.Has(file)
}

func (m *machine) filesUnder(dir string) []string {
	m.reading.Note(askFolder, dir, "")
	return m.program.tree.Under(dir)
}

func (m *machine) importersOf(name string) []string {
	m.reading.Note(askImporters, name, "")
	return m.program.importersOf(name)
}
