package mcpserver

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// An inventory maps each of a project's objects, as in "column public.notes.id",
// to a text that changes when its definition does.
type inventory map[string]string

func inventoryOf(c *catalog.Catalog) inventory {
	objects := inventory{}
	add := func(kind, name string, definition ...any) { objects[kind+" "+name] = fmt.Sprintln(definition...) }
	for name, r := range c.Relations {
		for _, p := range r.Policies {
			add("policy", fmt.Sprintf("%q on %s", p.Name, name), p.Commands, p.Permissive, p.Roles, sqlOf(p.Using), sqlOf(p.WithCheck))
		}
		for _, t := range r.Triggers {
			add("trigger", fmt.Sprintf("%q on %s", t.Name, name), t.Timing, t.Events, t.Columns, t.Function, t.Disabled, sqlOf(t.When))
		}
		if r.Origin != catalog.FromProject || r.Kind == catalog.Sequence {
			continue
		}
		add(string(r.Kind), name.String(), r.RLS, r.RLSForced, r.SecurityInvoker, sqlOf(r.Query))
		for _, column := range r.Columns {
			add("column", name.String()+"."+column.Name, column.Type, column.NotNull, sqlOf(column.Default))
		}
	}
	for _, f := range c.SortedFunctions() {
		if f.Origin == catalog.FromProject {
			add(f.Kind, fmt.Sprintf("%s(%s)", f.Name, f.Signature()), f.Parameters, f.Returns, f.SecurityDefiner, f.Settings, f.Body)
		}
	}
	for name, t := range c.Types {
		if t.Origin == catalog.FromProject {
			add(t.Kind, name.String(), t.Labels)
		}
	}
	return objects
}

func sqlOf(expr *catalog.Expr) string {
	if expr == nil {
		return ""
	}
	return expr.SQL
}

// changes lists the keys that differ, each after "added", "changed" or "removed".
func changes(before, after map[string]string) []string {
	all := maps.Clone(after)
	maps.Copy(all, before)
	list := []string{}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		switch {
		case before[key] == after[key]:
		case before[key] == "":
			list = append(list, "added "+key)
		case after[key] == "":
			list = append(list, "removed "+key)
		default:
			list = append(list, "changed "+key)
		}
	}
	return list
}
