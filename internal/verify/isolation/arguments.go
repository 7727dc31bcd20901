package isolation

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

const mostCalls = 4

var (
	parameterAffix = regexp.MustCompile(`^(p|v|in|arg|input|param|target|the|for|check|requested)?_|_(param|input|arg|in)$`)
	idSuffix       = regexp.MustCompile(`_?(id|ids|uuid|uid)$`)
	userParameter  = regexp.MustCompile(`user|member|owner|profile|author|customer|^u?id$|^target$|^who$`)
	// secretParameter matches what an outsider cannot be assumed to know.
	secretParameter = regexp.MustCompile(`token|secret|code|key|hash|password|nonce|invit|session|share_|link`)
)

// calls lists ways to call a function with side A's ids. The first goes by the parameters' names.
func (r *run) calls(f *catalog.Function, tables []*synth.Table) []call {
	calls := []call{{function: f}}
	for _, p := range f.Inputs() {
		choices := r.arguments(p, tables)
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

// arguments never returns an empty list.
func (r *run) arguments(p catalog.Parameter, tables []*synth.Table) []argument {
	name := parameterAffix.ReplaceAllString(synth.Snake(p.Name), "")
	stem, kind := idSuffix.ReplaceAllString(name, ""), strings.TrimSuffix(p.Type, "[]")
	if kind != "uuid" && !idSuffix.MatchString(name) || secretParameter.MatchString(name) {
		return r.constants(p, name)
	}
	var named, others []argument
	add := func(match bool, row *synth.Row, column string, user bool) {
		a := argument{Parameter: p, value: row.Values[column], row: row}
		c := row.Table.Column(column)
		if a.value.Null || c.Type != kind && kind != "text" && !(strings.Contains(c.Type, "int") && strings.Contains(kind, "int")) {
			return
		}
		choices := &others
		if match {
			choices = &named
		}
		if !slices.ContainsFunc(*choices, func(other argument) bool { return other.value.Same(a.value) }) {
			if *choices = append(*choices, a); user && match && kind == "uuid" {
				*choices = append(*choices, argument{Parameter: p, value: a.value, caller: true})
			}
		}
	}
	for _, t := range tables {
		for _, row := range t.RowsOf(synth.A)[:min(len(t.RowsOf(synth.A)), 1)] {
			if key := row.KeyAmong(anyColumn); len(key) == 1 && !t.IsLink(key[0]) && t.Origin == catalog.FromProject {
				add(stem != "" && strings.Contains(synth.Snake(t.Name.Name), strings.TrimSuffix(stem, "y")), row, key[0], false)
			}
			for _, l := range t.Links {
				match := idSuffix.ReplaceAllString(synth.Snake(l.Column()), "") == stem || l == t.Owner && userParameter.MatchString(name)
				if l.Kind == synth.ToScope && l.Parent != nil && len(l.Parent.RowsOf(synth.A)) > 0 && len(l.Columns) == 1 {
					add(match, l.Parent.RowsOf(synth.A)[0], l.RefColumns[0], false)
				} else if l.Kind != synth.ToShared {
					add(match, row, l.Column(), l.Kind == synth.ToUser)
				}
			}
		}
		if author := r.Cast(synth.A).Author.Row(t); t.Origin != catalog.FromProject && author != nil {
			add(userParameter.MatchString(name), author, "id", true)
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
