package lsp

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// A symbol is a mention of a relation or of a function's overloads.
type symbol struct {
	at        source.Span
	unit      *analysis.Unit
	relation  *catalog.Relation
	functions []*catalog.Function
}

// unitOf returns the project that a file belongs to or, for a seed or a test, lies nearest to.
func (v *view) unitOf(file string) *analysis.Unit {
	var all []*project.Project
	for _, unit := range v.result.Units {
		if slices.Contains(unit.Files(), file) {
			return unit
		}
		all = append(all, unit.Project)
	}
	if near := project.Nearest(all, file); len(near) > 0 {
		return v.result.Units[slices.Index(all, near[0])]
	}
	return nil
}

// symbolAt returns nil if there is no known object at a position.
func (v *view) symbolAt(file string, at position) *symbol {
	unit := v.unitOf(file)
	text, err := v.result.Tree.Text(file)
	if unit == nil || err != nil {
		return nil
	}
	offset := offsetOf(text, at)
	if source.IsSQL(file) {
		return symbolInSQL(unit, source.Span{File: file, End: len(text)}, text, offset)
	}
	cursor := source.Span{File: file, Start: offset}
	for _, call := range unit.App.Calls {
		switch {
		case call.NameAt.Contains(cursor) && (call.Kind == app.TableCall || call.Kind == app.RPCCall):
			return resolve(unit, call.NameAt, call.Object, call.Kind == app.RPCCall)
		case call.SQL != nil && call.SQL.At.Contains(cursor):
			inside := call.SQL.At
			inside.Start++ // past the quote of the host language
			return symbolInSQL(unit, inside, text, offset)
		}
	}
	return nil
}

// symbolInSQL goes by tokens, so it works in a statement that is half typed.
func symbolInSQL(unit *analysis.Unit, within source.Span, text string, offset int) *symbol {
	text = text[:min(within.End, len(text))]
	var beforeLast, last sqllex.Token
	token := sqllex.Next(text, within.Start)
	for token.Kind != sqllex.EOF && token.End() <= offset {
		beforeLast, last, token = last, token, sqllex.Next(text, token.End())
	}
	if token.Kind == sqllex.EOF || token.Start > offset {
		return nil
	}
	if token.Kind == sqllex.DollarString { // a function's body
		within.Start, within.End = token.Start+strings.IndexByte(token.Text[1:], '$')+2, token.End()
		return symbolInSQL(unit, within, text, offset)
	}
	at, name := source.Span{File: within.File, Start: token.Start, End: token.End()}, catalog.Name{Name: identifier(token)}
	next := sqllex.Next(text, token.End())
	if last.Is(".") {
		name.Schema = identifier(beforeLast)
	} else if next.Is(".") && unit.Catalog.Schemas[name.Name] != nil {
		token = sqllex.Next(text, next.End())
		name, at.End, next = catalog.Name{Schema: name.Name, Name: identifier(token)}, token.End(), sqllex.Next(text, token.End())
	}
	if found := resolve(unit, at, name, false); found != nil || !next.Is("(") {
		return found
	}
	return resolve(unit, at, name, true)
}

func identifier(token sqllex.Token) string {
	switch token.Kind {
	case sqllex.Word:
		return strings.ToLower(token.Text)
	case sqllex.QuotedName:
		return strings.ReplaceAll(strings.Trim(token.Text, `"`), `""`, `"`)
	}
	return ""
}

func resolve(unit *analysis.Unit, at source.Span, name catalog.Name, function bool) *symbol {
	found, searchPath := &symbol{at: at, unit: unit}, []string{"public"}
	if function {
		found.functions = unit.Catalog.FindFunctions(name.Schema, name.Name, searchPath)
	} else if r := unit.Catalog.FindRelation(name.Schema, name.Name, searchPath); r != nil && r.Kind != catalog.Sequence {
		found.relation = r
	}
	if found.relation == nil && len(found.functions) == 0 {
		return nil
	}
	return found
}

func (s *server) definition(file string, params documentParams) any {
	found := s.view.symbolAt(file, params.Position)
	if found == nil {
		return nil
	}
	var spans []source.Span
	if found.relation != nil {
		spans = append(spans, found.relation.CreatedAt)
	}
	for _, f := range found.functions {
		spans = append(spans, f.DefinedAt)
	}
	locations := []location{}
	for _, span := range spans {
		if span.IsValid() {
			locations = append(locations, s.view.locate(span))
		}
	}
	return locations
}
