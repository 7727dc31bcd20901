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
	for _, r := range c.Relations {
		objects.addRelation(r)
	}
	for _, f := range c.SortedFunctions() {
		if f.Origin == catalog.FromProject {
			name := fmt.Sprintf("%s(%s)", f.Name, f.Signature())
			objects.add(f.Kind, name, f.Parameters, f.Returns, f.SecurityDefiner, f.Volatility, f.Owner, f.Settings, f.Body)
			objects.addGrants(name, f.ACL)
		}
	}
	for name, t := range c.Types {
		if t.Origin == catalog.FromProject {
			objects.add(t.Kind, name.String(), t.Labels)
		}
	}
	for id, bucket := range c.Buckets {
		objects.add("bucket", id, bucket.Public)
	}
	return objects
}

func (objects inventory) add(kind, name string, definition ...any) {
	objects[kind+" "+name] = fmt.Sprintln(definition...)
}

func (objects inventory) addRelation(r *catalog.Relation) {
	on := func(part string) string { return fmt.Sprintf("%q on %s", part, r.Name) }
	for _, p := range r.Policies {
		objects.add("policy", on(p.Name), p.Commands, p.Permissive, p.Roles, sqlOf(p.Using), sqlOf(p.WithCheck))
	}
	for _, t := range r.Triggers {
		objects.add("trigger", on(t.Name), t.Timing, t.Events, t.Columns, t.Function, t.Disabled, sqlOf(t.When))
	}
	if r.Origin != catalog.FromProject || r.Kind == catalog.Sequence {
		return
	}
	objects.add(string(r.Kind), r.Name.String(), r.RLS, r.RLSForced, r.SecurityInvoker, r.Owner, sqlOf(r.Query))
	objects.addGrants(r.Name.String(), r.ACL)
	for _, c := range r.Columns {
		objects.add("column", r.Name.String()+"."+c.Name, c.Type, c.NotNull, sqlOf(c.Default))
		objects.addGrants(r.Name.String()+"."+c.Name, c.ACL)
	}
	for _, index := range r.Indexes {
		objects.add("index", on(index.Name), index.Unique, index.Method, index.Columns, sqlOf(index.Where))
	}
	for _, c := range r.Constraints {
		delete(objects, "index "+on(c.Name)) // it is the constraint's
		objects.add("constraint", on(c.Name), c.Kind, c.Columns, sqlOf(c.Check), c.References, c.RefColumns, c.OnDelete)
	}
}

// addGrants goes by what each role holds, whichever statements gave it.
func (objects inventory) addGrants(name string, acl catalog.ACL) {
	held := map[string]catalog.Privilege{}
	for _, g := range acl {
		held[g.Grantee] |= g.Privileges
	}
	if len(held) > 0 {
		objects.add("grants on", name, held)
	}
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
