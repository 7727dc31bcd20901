package app

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"strconv"
	"sync"

	"github.com/rlsvet/rlsvet/internal/ledger"
	"github.com/rlsvet/rlsvet/internal/script"
)

// The parts of a file that a job can depend on. The bodies of its outermost
// functions are parts of their own, and are left out of the others but wholePart.
const (
	// basicPart is read by whoever loads the file.
	basicPart = ""
	wholePart = "whole"
	// statementsPart is the top-level code that declares nothing, and orderPart
	// how it lies among the declarations that are not inert.
	statementsPart = "statements"
	orderPart      = "order"
	// routerMakersPart lists the functions that make a router.
	routerMakersPart = "router makers"
)

func namePart(name string) string   { return "name " + name }
func exportPart(name string) string { return "export " + name }

// An outline indexes a file, for all the machines that load it.
type outline struct {
	file         *script.File
	declarations map[string]*script.Node
	imports      map[string]*script.Import
	// bodies names the part that holds the body of each outermost function.
	bodies       func() map[*script.Node]string
	routerMakers func() []*script.Node
}

func newOutline(file *script.File) *outline {
	o := &outline{file: file, declarations: map[string]*script.Node{}, imports: make(map[string]*script.Import, len(file.Imports))}
	for i, imported := range file.Imports {
		if imported.Local != "" {
			o.imports[imported.Local] = &file.Imports[i]
		}
	}
	for _, n := range file.Body {
		for _, name := range declaredBy(n) {
			o.declarations[name] = n
		}
	}
	o.bodies = sync.OnceValue(o.nameBodies)
	o.routerMakers = sync.OnceValue(func() []*script.Node { return routerMakers(file) })
	return o
}

func declaredBy(statement *script.Node) []string {
	if !statement.Is(script.Declare) {
		return nil
	}
	return statement.Kids[0].Bound()
}

func (o *outline) nameBodies() map[*script.Node]string {
	names, counts := map[*script.Node]string{}, map[string]int{}
	for _, statement := range o.file.Body {
		owner := fmt.Sprint(declaredBy(statement))
		var visit func(n *script.Node) bool
		visit = func(n *script.Node) bool {
			if !n.Is(script.Function) {
				return true
			}
			counts[owner]++
			names[n] = "body " + owner + strconv.Itoa(counts[owner])
			for _, param := range n.Kids[1:] {
				param.Walk(visit)
			}
			return false
		}
		statement.Walk(visit)
	}
	return names
}

func (p *program) codeParts(path string) []ledger.Part {
	parsed := p.files.parse(path)
	var d division
	d.part(wholePart).add(p.tree.Digest(path))
	basic := d.part(basicPart)
	for _, gap := range parsed.gaps(path) {
		basic.add(fmt.Sprint(gap))
		basic.pieces = append(basic.pieces, ledger.Piece{Start: int32(gap.At.Start), End: int32(gap.At.End)})
	}
	if parsed.file != nil {
		d.divide(parsed.outline())
	}
	return d.finish()
}

// A division gathers the parts of one file.
type division struct {
	names []string
	parts map[string]*draftPart
}

type draftPart struct {
	content []byte
	pieces  []ledger.Piece
}

func (d *division) part(name string) *draftPart {
	if d.parts[name] == nil {
		if d.parts == nil {
			d.parts = map[string]*draftPart{}
		}
		d.names, d.parts[name] = append(d.names, name), &draftPart{}
	}
	return d.parts[name]
}

func (d *division) finish() []ledger.Part {
	parts := make([]ledger.Part, len(d.names))
	for i, name := range d.names {
		hash := fnv.New64a()
		hash.Write(d.parts[name].content)
		parts[i] = ledger.Part{Name: name, Hash: hash.Sum64(), Pieces: d.parts[name].pieces}
	}
	return parts
}

func (d *division) divide(o *outline) {
	file := o.file
	d.part(basicPart).add(fmt.Sprint(file.Directives, file.CommonJS, file.Frontmatter))
	for _, imported := range file.Imports {
		if imported.Local != "" {
			d.part(namePart(imported.Local)).add(imported.Specifier, imported.Name)
		}
	}
	for _, e := range file.Exports {
		part := d.part(exportPart(e.Name))
		if e.Name == script.Namespace {
			part = d.part(basicPart)
		}
		part.add(e.Name, e.Local, e.Specifier)
		part.pieces = append(part.pieces, ledger.Piece{Start: e.Start, End: e.Start + 1}, ledger.Piece{Start: e.End - 1, End: e.End})
	}
	for _, n := range file.Body {
		names := declaredBy(n)
		if !isInert(n) {
			d.part(orderPart).add(fmt.Sprint(names))
		}
		for _, name := range names {
			d.part(namePart(name)).addCode(n, o.bodies())
		}
		if !n.Is(script.Declare) {
			d.part(statementsPart).addCode(n, o.bodies())
		}
	}
	for function, name := range o.bodies() {
		d.part(name).addCode(function.Kids[0], nil)
	}
	for _, n := range o.routerMakers() {
		d.part(routerMakersPart).add(n.Kids[0].Text)
	}
}

func (p *draftPart) add(texts ...string) {
	for _, text := range texts {
		p.content = append(binary.AppendUvarint(p.content, uint64(len(text))), text...)
	}
}

// addCode adds a tree but for the insides of some functions' bodies. Each
// stretch between two of them is a piece.
func (p *draftPart) addCode(top *script.Node, hollow map[*script.Node]string) {
	if top == nil {
		return
	}
	start := top.Start
	var visit func(n *script.Node)
	visit = func(n *script.Node) {
		if n == nil {
			p.content = append(p.content, 0)
			return
		}
		p.content = binary.AppendVarint(append(p.content, byte(n.Kind)+1, byte(n.Flags)), int64(n.Start-start))
		p.add(n.Text)
		_, isHollow := hollow[n]
		for i, kid := range n.Kids {
			if i > 0 || !isHollow {
				visit(kid)
			}
		}
		if isHollow && n.Kids[0] != nil {
			p.content = binary.AppendVarint(p.content, int64(n.Kids[0].Start-start))
			p.pieces, start = append(p.pieces, ledger.Piece{Start: start, End: n.Kids[0].Start + 1}), n.Kids[0].End-1
		}
		p.content = binary.AppendVarint(binary.AppendUvarint(p.content, uint64(len(n.Kids))), int64(n.End-start))
	}
	visit(top)
	p.pieces = append(p.pieces, ledger.Piece{Start: start, End: top.End})
}
