package isolation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

const mostCalls = 4

var (
	parameterAffix = lazy.Compile(`^(p|v|in|arg|input|param|target|the|for|check|requested)?_|_(param|input|arg|in)$`)
	idSuffix       = lazy.Compile(`_?(id|ids|uuid|uid)$`)
	userParameter  = lazy.Compile(`user|member|owner|profile|author|customer|^u?id$|^target$|^who$`)
	equality       = lazy.Compile(`([\w$]+)\s*=\s*(?:\w+\.)*([\w$]+)`)
	// secretParameter matches what an outsider cannot be assumed to know.
	secretParameter = lazy.Compile(`token|secret|code|key|hash|password|nonce|invit|session|share_|link`)
)

// calls lists ways to call a function with side A's ids. The first goes by the parameters' names.
func (r *run) calls(f *catalog.Function, tables []*synth.Table) []call {
	calls := []call{{function: f}}
	for position, p := range f.Inputs() {
		choices := r.arguments(p, comparedColumns(f, position), tables)
		if p.Default != "" && p.Name != "" && choices[0].row == nil {
			continue
		}
		var grown []call
		for _, choice := range choices {
			for _, c := range calls {
				grown = append(grown, call{f, append(slices.Clone(c.arguments), choice)})
			}
		}
		calls = grown[:min(len(grown), mostCalls)]
	}
	return calls
}

// comparedColumns lists the names that a function's body sets equal to one of its inputs.
func comparedColumns(f *catalog.Function, position int) []string {
	isInput := func(word string) bool {
		return word == fmt.Sprintf("$%d", position+1) || word == strings.ToLower(f.Inputs()[position].Name)
	}
	var columns []string
	for _, match := range equality().FindAllStringSubmatch(strings.ToLower(strings.ReplaceAll(f.Body, `"`, "")), -1) {
		if isInput(match[1]) {
			columns = append(columns, match[2])
		} else if isInput(match[2]) {
			columns = append(columns, match[1])
		}
	}
	return columns
}

// arguments never returns an empty list.
func (r *run) arguments(p catalog.Parameter, compared []string, tables []*synth.Table) []argument {
	name := parameterAffix().ReplaceAllString(synth.Snake(p.Name), "")
	stem, kind := idSuffix().ReplaceAllString(name, ""), strings.TrimSuffix(p.Type, "[]")
	// A number is as often a quantity, so it is an id only by its name or its use.
	usedAsID := func(i id) bool {
		return strings.Contains(kind, "int") && slices.Contains(compared, strings.ToLower(cmp.Or(i.via, i.column)))
	}
	ids := r.ids(tables)
	if kind != "uuid" && !idSuffix.MatchString(name) && !slices.ContainsFunc(ids, usedAsID) || secretParameter.MatchString(name) {
		return r.constants(p, name)
	}
	var named, others []argument
	for _, id := range ids {
		a := argument{Parameter: p, value: id.row.Values[id.column], row: id.row}
		held := id.row.Table.Column(id.column).Type
		fits := held == kind || kind == "text" || strings.Contains(held, "int") && strings.Contains(kind, "int")
		known := func(other argument) bool { return other.value.Same(a.value) }
		switch match := id.isCalled(stem) || usedAsID(id) || id.isOwner && userParameter.MatchString(name); {
		case a.value.Null || !fits || slices.ContainsFunc(named, known):
		case match && id.isUser && kind == "uuid":
			named = append(named, a, argument{Parameter: p, value: a.value, caller: true})
		case match:
			named = append(named, a)
		case !slices.ContainsFunc(others, known):
			others = append(others, a)
		}
	}
	switch {
	case len(named) > 0:
		return named
	case len(others) > 0:
		return others
	}
	return r.constants(p, name)
}

// An id is a key of side A's that a function might take.
type id struct {
	row    *synth.Row
	column string
	// Either via, the column that refers to it, or the row's table gives it its name.
	via             string
	isUser, isOwner bool
}

func (i id) isCalled(stem string) bool {
	if i.via != "" {
		return idSuffix().ReplaceAllString(synth.Snake(i.via), "") == stem
	}
	return stem != "" && strings.Contains(synth.Snake(i.row.Table.Name.Name), strings.TrimSuffix(stem, "y"))
}

// ids lists the keys of the tables' plain rows, and those that the rows refer to.
func (r *run) ids(tables []*synth.Table) []id {
	var ids []id
	for _, t := range tables {
		rows := t.RowsOf(synth.A)
		if t.Origin != catalog.FromProject {
			ids = append(ids, id{row: r.Cast(synth.A).Author.Row(t), column: "id", isUser: true, isOwner: true})
			continue
		}
		if len(rows) == 0 {
			continue
		}
		if key := rows[0].KeyAmong(anyColumn); len(key) == 1 && !t.IsLink(key[0]) {
			ids = append(ids, id{row: rows[0], column: key[0]})
		}
		for _, l := range t.Links {
			if l.Kind == synth.ToScope && l.Parent != nil && len(l.Parent.RowsOf(synth.A)) > 0 && len(l.Columns) == 1 {
				ids = append(ids, id{row: l.Parent.RowsOf(synth.A)[0], column: l.RefColumns[0], via: l.Column()})
			} else if l.Kind != synth.ToShared {
				ids = append(ids, id{rows[0], l.Column(), l.Column(), l.Kind == synth.ToUser, l == t.Owner})
			}
		}
	}
	return ids
}

func (r *run) constants(p catalog.Parameter, name string) []argument {
	kind := strings.TrimSuffix(p.Type, "[]")
	texts := map[string][]string{
		"text": {"", "sample"}, "character varying": {"", "sample"}, "boolean": {"true"}, "jsonb": {"{}"}, "json": {"{}"}, "interval": {"100 years"},
		"integer": {"5"}, "bigint": {"5"}, "smallint": {"5"}, "numeric": {"5"}, "double precision": {"0"}, "real": {"0"},
		"uuid": {"00000000-0000-4000-8000-000000000001"},
	}[kind]
	schema, typeName, _ := strings.Cut(strings.ReplaceAll(kind, `"`, ""), ".")
	switch t := r.Catalog.Types[catalog.Name{Schema: schema, Name: typeName}]; {
	case t != nil && len(t.Labels) > 0:
		texts = slices.Compact([]string{t.Labels[0], t.Labels[len(t.Labels)-1]})
	case strings.Contains(kind, "int") && (strings.Contains(name, "offset") || name == "page"):
		texts = []string{"0"}
	case (kind == "date" || strings.HasPrefix(kind, "timestamp")) && (strings.Contains(name, "end") || strings.Contains(name, "to") || strings.Contains(name, "until")):
		texts = []string{"2100-01-01"}
	case kind == "date" || strings.HasPrefix(kind, "timestamp"):
		texts = []string{"1980-01-01"}
	}
	choices := []argument{{Parameter: p, value: synth.Null}}
	for i, text := range texts {
		choices = append(choices[:i], argument{Parameter: p, value: synth.Text(text)})
	}
	return choices
}
