package tsscan

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/script"
)

// A lowering turns one concrete tree into facts.
type lowering struct {
	file  *script.File
	depth int
	// spare is a block of nodes not yet used: one allocation serves many.
	spare []script.Node
}

func (l *lowering) node(s syntax, kind script.Kind, text string, kids ...*script.Node) *script.Node {
	if len(l.spare) == 0 {
		l.spare = make([]script.Node, 32)
	}
	n := &l.spare[0]
	l.spare = l.spare[1:]
	*n = script.Node{Range: s.span(), Kind: kind, Text: text, Kids: kids}
	return n
}

func (l *lowering) program(root syntax) {
	for s := range root.descendants() {
		if s.kind() == "ERROR" && !harmlessError(s) {
			l.broken(s)
		}
	}
	l.file.Directives = directives(root)
	l.topLevel(root)
}

// harmlessError recognises valid code that the grammar rejects without losing
// anything: a bare & in markup, and `export type *`.
func harmlessError(s syntax) bool {
	return strings.HasPrefix(s.text(), "&") && !strings.ContainsAny(s.text(), "{(") || s.text() == "type"
}

func (l *lowering) broken(s syntax) {
	if n := len(l.file.Broken); n == 0 || s.span().End > l.file.Broken[n-1].End || s.span().Start < l.file.Broken[n-1].Start {
		l.file.Broken = append(l.file.Broken, s.span())
	}
}

func directives(block syntax) []string {
	var found []string
	for s := range block.children() {
		if s.kind() == "hash_bang_line" {
			continue
		}
		if s.kind() != "expression_statement" || s.first().kind() != "string" {
			break
		}
		found = append(found, stringValue(s.first()))
	}
	return found
}

func (l *lowering) topLevel(parent syntax) {
	for s := range parent.children() {
		switch s.kind() {
		case "import_statement":
			l.importStatement(s)
		case "export_statement":
			l.exportStatement(s)
		case "ERROR":
			if l.descend(s) {
				l.topLevel(s)
				l.depth--
			}
		default:
			for _, n := range l.statements(nil, s) {
				l.file.Body = append(l.file.Body, l.commonJS(s, n))
			}
		}
	}
}

// descend reports whether there is room for one more level of nesting.
func (l *lowering) descend(s syntax) bool {
	if l.depth >= maxDepth {
		l.broken(s)
		return false
	}
	l.depth++
	return true
}

func (l *lowering) importStatement(s syntax) {
	if s.has("type") {
		return
	}
	specifier := stringValue(s.field("source"))
	add := func(at syntax, name, local string) {
		l.file.Imports = append(l.file.Imports, script.Import{Range: at.span(), Specifier: specifier, Name: name, Local: local})
	}
	if clause := s.find("import_require_clause"); clause.exists() {
		specifier = stringValue(clause.field("source"))
		add(s, script.Namespace, clause.first().text())
		return
	}
	if !s.has("import_clause") {
		add(s, "", "")
	}
	for part := range s.find("import_clause").children() {
		switch part.kind() {
		case "identifier":
			add(part, script.Default, part.text())
		case "namespace_import":
			add(part, script.Namespace, part.first().text())
		case "named_imports":
			for item := range part.children() {
				if name, alias, ok := specified(item); ok {
					add(item, name, alias)
				}
			}
		}
	}
}

// specified reads `name as alias`. It is false for a type.
func specified(item syntax) (name, alias string, ok bool) {
	name = keyText(item.field("name"))
	alias = name
	if item.field("alias").exists() {
		alias = keyText(item.field("alias"))
	}
	return name, alias, name != "" && !item.has("type")
}

func (l *lowering) exportStatement(s syntax) {
	if s.has("type") || s.find("ERROR").text() == "type" {
		return
	}
	specifier := stringValue(s.field("source"))
	add := func(at script.Range, name, local string) {
		l.file.Exports = append(l.file.Exports, script.Export{Range: at, Name: name, Local: local, Specifier: specifier})
	}
	switch {
	case s.field("declaration").exists():
		for _, n := range l.statements(nil, s.field("declaration")) {
			l.file.Body = append(l.file.Body, n)
			if !n.Is(script.Declare) {
				continue
			}
			for _, local := range n.Kids[0].Bound() {
				name := local
				if s.has("default") {
					name = script.Default
				}
				add(script.Range{Start: s.span().Start, End: n.End}, name, local)
			}
		}
	case s.has("default"), s.has("="):
		l.file.Body = append(l.file.Body, l.export(s, script.Default, script.Default, l.expression(s.last())))
	case s.has("namespace_export"):
		add(s.span(), keyText(s.find("namespace_export").last()), script.Namespace)
	case s.has("*"):
		add(s.span(), script.Namespace, script.Namespace)
	}
	for item := range s.find("export_clause").children() {
		if local, name, ok := specified(item); ok {
			add(item.span(), name, local)
		}
	}
}

// export declares a value that has no name of its own, and exports it.
func (l *lowering) export(s syntax, name, local string, value *script.Node) *script.Node {
	l.file.Exports = append(l.file.Exports, script.Export{Range: s.span(), Name: name, Local: local})
	return l.node(s, script.Declare, "const", l.node(s, script.Name, local), value)
}

// commonJS turns a top-level assignment to the module's exports into an export.
func (l *lowering) commonJS(s syntax, n *script.Node) *script.Node {
	if !n.Is(script.Assign) {
		return n
	}
	target := strings.TrimPrefix(n.Kids[0].Dotted(), "module.")
	if n.Kids[0].Dotted() == "module.exports" {
		l.file.CommonJS = true
		return l.export(s, script.Default, script.Default, n.Kids[1])
	}
	if name, ok := strings.CutPrefix(target, "exports."); ok && !strings.Contains(name, ".") {
		return l.export(s, name, target, n.Kids[1])
	}
	return n
}
