package drift

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// nowhere is the place of what exists only in the database.
var nowhere source.Span

// history compares the versions that the Supabase CLI has recorded with the files.
// An empty record means that the CLI is not what applies them.
func (c *comparer) history() {
	migrations, applied := c.want.Project.Migrations, c.snapshot.Applied
	if len(applied) == 0 || c.want.Project.Declarative || migrations[0].Version == "" {
		return
	}
	migration := func(version string) subject {
		s := subject{label: "migration " + version}
		s.Detail = s.label
		return s
	}
	for _, version := range applied {
		if !slices.ContainsFunc(migrations, func(m project.Migration) bool { return m.Version == version }) {
			c.report(migration(version), difference{detail: "absent", text: "has run in the live database, but has no file"})
		}
	}
	for _, m := range migrations {
		if !slices.Contains(applied, m.Version) {
			c.pending = append(c.pending, m.Path)
			c.report(migration(m.Version), difference{detail: "pending", text: "is pending: the live database has not run it", at: source.Span{File: m.Path}})
		}
	}
}

// roles compares the API's roles and the project's. The server may hold others, for other databases.
func (c *comparer) roles() {
	for _, name := range slices.Sorted(maps.Keys(c.want.Catalog.Roles)) {
		want, have := c.want.Catalog.Roles[name], c.have.Catalog.Roles[name]
		if !want.CreatedAt.IsValid() && !slices.Contains(c.want.Project.Settings.APIRoles(), name) {
			continue
		}
		s := subject{label: "role " + name, at: want.CreatedAt}
		s.Detail = s.label
		if have == nil {
			c.report(s, difference{aspect: catalog.AspectDefinition, detail: "missing", text: missing, openness: notWider})
			continue
		}
		if bypasses := have.BypassRLS || have.Superuser; bypasses != (want.BypassRLS || want.Superuser) {
			c.report(s, difference{aspect: catalog.AspectGrants, detail: "bypassrls", text: versus("BYPASSRLS", onOff(bypasses), onOff(!bypasses)), openness: widerIf(bypasses)})
		}
		for _, parent := range have.MemberOf {
			if !slices.Contains(want.MemberOf, parent) {
				c.report(s, difference{aspect: catalog.AspectGrants, detail: "member of " + parent, openness: wider,
					text: fmt.Sprintf("is a member of %s only in the live database", parent)})
			}
		}
	}
}

// schemas compares who may use a schema. One that is extra or missing shows in its objects.
func (c *comparer) schemas() {
	for _, name := range slices.Sorted(maps.Keys(c.want.Catalog.Schemas)) {
		want, have := c.want.Catalog.Schemas[name], c.have.Catalog.Schemas[name]
		if have == nil || want.Origin != catalog.FromProject && name != "public" {
			continue
		}
		s := subject{label: "schema " + name, id: want.ID, at: want.CreatedAt}
		s.Detail = s.label
		if d, differs := c.grants(pair[catalog.ACL]{want.ACL, have.ACL}, want.Owner, have.Owner); differs {
			c.report(s, d)
		}
	}
}

// buckets compares those that migrations make. The dashboard and the storage API make others.
func (c *comparer) buckets() {
	for _, id := range slices.Sorted(maps.Keys(c.want.Catalog.Buckets)) {
		want, have := c.want.Catalog.Buckets[id], c.have.Catalog.Buckets[id]
		if have == nil || !want.SetAt.IsValid() || want.Public == have.Public {
			continue
		}
		s := subject{label: fmt.Sprintf("bucket %q", id), at: want.SetAt}
		s.Object, s.Detail = "storage.buckets", "bucket "+id
		c.report(s, difference{aspect: catalog.AspectDefinition, detail: "public", openness: widerIf(have.Public),
			text: versus("public access", onOff(have.Public), onOff(want.Public))})
	}
}
