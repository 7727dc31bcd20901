package app

import (
	"fmt"
	"path"
	"strings"

	"github.com/rlsvet/rlsvet/internal/modules"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
)

// maxImportDepth bounds a chain of re-exports, and of declarations that need each other.
const maxImportDepth = 200

// A module is one source file. Its declarations run when they are first needed.
type module struct {
	*outline
	// bindings has each name that has been looked up, with nil for one that is not declared.
	bindings map[string]*binding
	targets  map[string]modules.Target
	// linked maps an imported name to the declaration behind it, once that has been found.
	linked map[string]*binding
	// globals holds the names that were found to be the platform's.
	globals map[string]value
	// started says that its statements, other than declarations, have begun to run.
	started bool
	// seeking holds the exports being looked for, so that a cycle ends.
	seeking map[string]bool
}

// A binding is a top-level name.
type binding struct {
	cell
	declaration *script.Node
	started     bool
}

// module returns nil for a file that is not code or cannot be read.
func (m *machine) module(path string) *module {
	if mod, known := m.modules[path]; known {
		return mod
	}
	m.reading.Note(askCode, path, basicPart)
	parsed := m.program.files.parse(path)
	m.gaps = append(m.gaps, parsed.gaps(path)...)
	if parsed.file == nil {
		m.modules[path] = nil
		return nil
	}
	m.modules[path] = &module{
		outline: parsed.outline(), bindings: map[string]*binding{}, targets: map[string]modules.Target{},
		seeking: map[string]bool{}, linked: map[string]*binding{}, globals: map[string]value{},
	}
	return m.modules[path]
}

// declared returns the binding of a name that a module declares, or nil.
func (m *machine) declared(mod *module, name string) *binding {
	b, known := mod.bindings[name]
	if !known {
		m.readPart(mod, namePart(name))
		if n := mod.declarations[name]; n != nil {
			b = &binding{cell: cell{initial: unknown}, declaration: n}
		}
		mod.bindings[name] = b
	}
	return b
}

// importOf returns the import that gives a module a name, or nil.
func (m *machine) importOf(mod *module, name string) *script.Import {
	if m.declared(mod, name) != nil {
		return nil
	}
	return mod.imports[name]
}

// topLevel returns the value of a name that a module declares or imports, or nil.
func (m *machine) topLevel(mod *module, name string) value {
	if b := m.declared(mod, name); b != nil {
		m.force(mod, b)
		m.lastBinding = b
		return m.get(&b.cell)
	}
	if imported := mod.imports[name]; imported != nil {
		if b := mod.linked[name]; b != nil {
			return m.get(&b.cell)
		}
		m.lastBinding = nil
		v := m.imported(mod, imported.Specifier, imported.Name)
		if b := m.lastBinding; b != nil && len(v) > 0 && len(b.initial) > 0 && &v[0] == &b.initial[0] {
			mod.linked[name] = b
		}
		return v
	}
	return nil
}

func (m *machine) force(mod *module, b *binding) {
	// A function is the same whatever the module's statements do.
	if !mod.started && !b.declaration.Kids[1].Is(script.Function) {
		m.start(mod, false)
	}
	if b.started || m.depth() > maxImportDepth {
		return
	}
	pattern := b.declaration.Kids[0]
	for _, name := range pattern.Bound() {
		m.declared(mod, name).started = true
	}
	m.isolated(mod, func() {
		v := m.named(pattern, m.eval(b.declaration.Kids[1]))
		if m.dead {
			m.state, v = state{}, unknown
		}
		m.bind(pattern, v, func(name string, v value) {
			if b := m.declared(mod, name); b != nil {
				b.initial = v
			}
		})
		m.commit()
	})
}

// start runs a module's statements, and with declarations those too, in order.
func (m *machine) start(mod *module, declarations bool) {
	ran := mod.started
	mod.started = true
	if m.readPart(mod, statementsPart); declarations {
		m.readPart(mod, orderPart)
	}
	for _, n := range mod.file.Body {
		switch {
		case n.Is(script.Declare):
			if names := n.Kids[0].Bound(); declarations && len(names) > 0 && !isInert(n) {
				m.force(mod, m.declared(mod, names[0]))
			}
		case !ran && n.End > mod.file.Frontmatter.End:
			m.isolated(mod, func() {
				m.exec(n)
				m.commit()
			})
		}
	}
}

// isInert reports whether a declaration is the same whenever it runs, and does
// nothing else. So adding one to a file repeats no job that does not use it.
func isInert(statement *script.Node) bool {
	if !statement.Is(script.Declare) || !statement.Kids[0].Is(script.Name) {
		return false
	}
	value := statement.Kids[1]
	return value.Is(script.Function) || value.Is(script.String) || value.Is(script.Literal)
}

func (m *machine) imported(from *module, specifier, name string) value {
	target := m.resolve(from, specifier)
	if target.File == "" {
		if modules.LeavesTree(from.file.Path, specifier) {
			m.gap(source.Span{File: from.file.Path}, fmt.Sprintf("the import %q leads outside the project, and is not followed", specifier))
		}
		pkg := m.packageNamed(target.Package, specifier)
		if name == script.Default || name == script.Namespace {
			return one(pkg)
		}
		return m.memberOfSymbol(pkg, name)
	}
	mod := m.module(target.File)
	switch {
	case mod == nil && path.Ext(target.File) == ".json":
		return one(computed)
	case mod == nil:
		return one(m.packageNamed("", specifier).member(name))
	case name == script.Namespace:
		return one(mod)
	}
	if v := m.export(mod, name); v != nil {
		return v
	}
	if name == script.Default {
		return one(mod)
	}
	return one(m.packageNamed("", specifier).member(name))
}

// unresolvedMark starts the module name of an import that could not be found.
const unresolvedMark = "?"

func (m *machine) packageNamed(name, specifier string) *symbol {
	if name == "" {
		name = unresolvedMark + specifier
	}
	if m.packages[name] == nil {
		m.packages[name] = newSymbol(root{provenance: fromPackage, module: name})
	}
	return m.packages[name]
}

func (m *machine) require(n *script.Node) value {
	v := m.imported(m.scope.module, n.Text, script.Namespace)
	if mod, ok := first[*module](v); ok && mod.file.CommonJS {
		return m.export(mod, script.Default)
	}
	return v
}

func (mod *module) member(m *machine, name string) value {
	if v := m.export(mod, name); v != nil {
		return v
	}
	return unknown
}

// export returns what a module exports under a name, or nil.
func (m *machine) export(mod *module, name string) value {
	if mod.seeking[name] || m.reexports > maxImportDepth {
		return nil
	}
	m.readPart(mod, exportPart(name))
	for _, e := range mod.file.Exports {
		if e.Name == name && e.Specifier == "" && m.declared(mod, e.Local) != nil {
			return m.topLevel(mod, e.Local)
		}
	}
	mod.seeking[name] = true
	m.reexports++
	defer func() { delete(mod.seeking, name); m.reexports-- }()
	for _, e := range mod.file.Exports {
		switch {
		case e.Name != name:
		case e.Specifier != "":
			return m.imported(mod, e.Specifier, e.Local)
		default:
			return m.topLevel(mod, e.Local)
		}
	}
	if mod.file.CommonJS && name != script.Default {
		return m.member(m.export(mod, script.Default), name)
	}
	return m.starExport(mod, name)
}

// starExport looks through `export *`, and parses only the files that may have the name.
func (m *machine) starExport(mod *module, name string) value {
	var fallback value
	for _, e := range mod.file.Exports {
		if e.Name != script.Namespace || name == script.Default {
			continue
		}
		target := m.resolve(mod, e.Specifier)
		if target.File == "" && fallback == nil {
			fallback = m.imported(mod, e.Specifier, name)
		}
		if target.File == "" || !m.mayExport(target.File, name) {
			continue
		}
		if inner := m.module(target.File); inner != nil {
			if v := m.export(inner, name); v != nil {
				return v
			}
		}
	}
	return fallback
}

func containsWord(text, word string) bool {
	for offset := 0; ; {
		i := strings.Index(text[offset:], word)
		if i < 0 || word == "" {
			return false
		}
		start := offset + i
		offset = start + len(word)
		if (start == 0 || !isWordByte(text[start-1])) && (offset == len(text) || !isWordByte(text[offset])) {
			return true
		}
	}
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// exported returns a module's export and the place that exports it, for a
// framework to run. The value is nil if there is none.
func (m *machine) exported(mod *module, name string) (v value, at script.Range) {
	if mod == nil {
		return nil, at
	}
	m.isolated(mod, func() { v = m.export(mod, name) })
	if s, ok := first[*symbol](v); len(v.present()) == 0 || ok && s.parent != nil && s.parent.parent == nil && !m.exports(mod, name) {
		return nil, at
	}
	for _, e := range mod.file.Exports {
		if e.Name == name || e.Name == script.Namespace && at.End == 0 {
			at = e.Range
		}
	}
	return v, at
}

func (m *machine) exports(mod *module, name string) bool {
	m.readPart(mod, exportPart(name))
	for _, e := range mod.file.Exports {
		if e.Name == name {
			return true
		}
	}
	return false
}

var codeExtensions = []string{".ts", ".js", ".tsx", ".jsx", ".mts", ".mjs"}

// moduleAt returns the first of some files that exists, given without extension.
func (m *machine) moduleAt(stems ...string) *module {
	for _, stem := range stems {
		for _, extension := range codeExtensions {
			if m.hasFile(stem + extension) {
				return m.module(stem + extension)
			}
		}
	}
	return nil
}

func stem(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }
