package reference

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/postgrest"
	"github.com/rlsvet/rlsvet/internal/source"
)

var operationCommands = map[string]catalog.Privilege{
	"select": catalog.Select,
	"insert": catalog.Insert,
	"upsert": catalog.Insert | catalog.Update,
	"update": catalog.Update,
	"delete": catalog.Delete,
}

// OfCall lists what a call names. For a table or a function call, the table or
// function comes first.
func (b *Binder) OfCall(call *app.Call) []Ref {
	switch {
	case call.Kind == app.SQLCall && call.SQL != nil:
		return b.ofRawSQL(*call.SQL)
	case call.Object.Name == "":
		return nil
	case call.Kind == app.RPCCall:
		missing := len(b.catalog.Functions[call.Object]) == 0
		return []Ref{{Kind: Function, Name: call.Object, Command: catalog.Execute, At: nameSpan(call), Missing: missing}}
	case call.Kind == app.TableCall:
		return b.ofTableCall(call)
	}
	return nil
}

func (b *Binder) ofRawSQL(sql app.Text) []Ref {
	text, refs := fillHoles(sql.Value), slices.Clone(b.sql.ofText(sql.Value))
	in := b.locator(sql.At)
	var previous, placed source.Span
	for i, ref := range refs {
		if ref.At != previous {
			previous, placed = ref.At, in.next(text[ref.At.Start:ref.At.End])
		}
		refs[i].At = placed
	}
	return refs
}

func nameSpan(call *app.Call) source.Span {
	if call.NameAt.IsValid() {
		return call.NameAt
	}
	return call.At
}

func (b *Binder) ofTableCall(call *app.Call) []Ref {
	table, command := b.catalog.Relations[call.Object], operationCommands[call.Operation]
	r := request{Binder: b, table: table, embedsKnown: !call.Returns}
	if table == nil {
		r.table = assumed(call.Object)
	}
	if call.Select != nil {
		r.items, r.embedsKnown = b.parseSelect(call.Select.Value), !strings.Contains(call.Select.Value, app.Hole)
	}
	refs := make([]Ref, 1, 1+len(call.Columns)+countItems(r.items)+len(call.Filters))
	refs[0] = Ref{Kind: Relation, Name: call.Object, Command: command, At: nameSpan(call), Missing: table == nil}
	for _, key := range call.Columns {
		refs = append(refs, columnOf(b.catalog, r.table, key.Value, command, key.At))
	}
	if call.Select != nil {
		refs = b.addItems(refs, r.table, r.items, b.locator(call.Select.At))
	}
	for _, filter := range call.Filters {
		refs = r.addField(refs, postgrest.ParseField(filter.Value), filter.At)
	}
	for _, conditions := range call.Conditions {
		in := b.locator(conditions.At)
		for _, column := range postgrest.ParseConditions(conditions.Value) {
			refs = r.addField(refs, []string{column}, in.next(column))
		}
	}
	return refs
}

func (b *Binder) parseSelect(text string) []postgrest.Item {
	items, parsed := b.selects[text]
	if !parsed {
		items = postgrest.ParseSelect(text)
		b.selects[text] = items
	}
	return items
}

func countItems(items []postgrest.Item) int {
	count := len(items)
	for _, item := range items {
		count += countItems(item.Items)
	}
	return count
}

// assumed stands for a table of which only the name is known.
func assumed(name catalog.Name) *catalog.Relation {
	return &catalog.Relation{Name: name, Origin: catalog.FromElsewhere, ColumnsPartial: true}
}

func (b *Binder) addItems(refs []Ref, of *catalog.Relation, items []postgrest.Item, in *locator) []Ref {
	for _, item := range items {
		in.find(item.Alias)
		at := in.next(item.Name)
		if !item.IsEmbed {
			refs = append(refs, columnOf(b.catalog, of, item.Name, catalog.Select, at))
			continue
		}
		if f := postgrest.Computed(b.catalog, of, item.Name); f != nil {
			refs = append(refs, Ref{Kind: Function, Name: f.Name, Command: catalog.Execute, At: at})
		}
		embedding := b.api.Embed(of, item)
		ref := Ref{Kind: Relation, Command: catalog.Select, At: at, Embed: &Embed{From: of.Name, Hint: item.Hint, Inner: item.Inner, Unrelated: embedding.Unrelated}}
		if embedding.Target == nil && b.catalog.Relations[of.Name] == nil && item.Alias == "" {
			embedding.Target = assumed(catalog.Name{Schema: of.Name.Schema, Name: item.Name})
		}
		switch {
		case embedding.Target != nil:
			ref.Name = embedding.Target.Name
			refs = b.addItems(append(refs, ref), embedding.Target, item.Items, in)
		case embedding.Unrelated:
			ref.Name, ref.Missing = catalog.Name{Schema: of.Name.Schema, Name: item.Name}, true
			refs = append(refs, ref)
		}
	}
	return refs
}

// A request is the table and the embeds that a call's filters can name.
type request struct {
	*Binder
	table       *catalog.Relation
	items       []postgrest.Item
	embedsKnown bool
}

func (r request) addField(refs []Ref, path []string, at source.Span) []Ref {
	table, items := r.table, r.items
	for i, name := range path {
		embed := postgrest.FindEmbed(items, name)
		if last := i == len(path)-1; last && (embed == nil || table.Column(name) != nil) {
			// A filter may also test an embed for null.
			if ref := columnOf(r.catalog, table, name, catalog.Select, at); !ref.Missing || r.embedsKnown {
				refs = append(refs, ref)
			}
			break
		}
		if embed == nil {
			break
		}
		if table, items = r.api.Embed(table, *embed).Target, embed.Items; table == nil {
			break
		}
	}
	return refs
}

// A locator finds the names of a string's value in its source, where escapes
// and interpolations make the offsets differ.
type locator struct {
	at     source.Span
	text   string
	offset int
}

func (b *Binder) locator(at source.Span) *locator {
	if b.rough {
		return &locator{at: at}
	}
	return &locator{at: at, text: b.tree.Slice(at)}
}

// next returns the place of a name's next occurrence or, if there is none, of
// the whole expression.
func (l *locator) next(name string) source.Span {
	if !l.find(name) {
		return l.at
	}
	end := l.at.Start + l.offset
	return source.Span{File: l.at.File, Start: end - len(name), End: end}
}

// find moves past the next occurrence of a name as a whole word.
func (l *locator) find(name string) bool {
	for from := l.offset; name != ""; {
		i := strings.Index(l.text[from:], name)
		if i < 0 {
			break
		}
		start := from + i
		from = start + len(name)
		if !source.IsWordByte(l.text, start-1) && !source.IsWordByte(l.text, from) {
			l.offset = from
			return true
		}
	}
	return false
}
