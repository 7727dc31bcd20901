package drift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/phrase"
	"github.com/rlsvet/rlsvet/internal/secrets"
	"github.com/rlsvet/rlsvet/internal/sqlequal"
)

// guardedTables are the platform's tables on which projects put policies and triggers.
var guardedTables = []string{"auth.users", "storage.buckets", "storage.objects", "realtime.messages"}

var kindNames = map[catalog.RelationKind]string{
	catalog.PartitionedTable: "partitioned table", catalog.MaterializedView: "materialized view", catalog.ForeignTable: "foreign table",
}

func kindName(r *catalog.Relation) string { return cmp.Or(kindNames[r.Kind], string(r.Kind)) }

func relationSubject(t pair[*catalog.Relation]) subject {
	r := either(t)
	s := subject{label: kindName(r) + " " + r.Name.String()}
	s.Object = r.Name.String()
	if t.want != nil {
		s.id, s.at = t.want.ID, t.want.CreatedAt
	} else {
		s.name, s.madeBy = r.Name.Name, statementFor(r)
	}
	return s
}

func (c *comparer) relations() {
	for _, t := range match(c.want.Catalog.SortedRelations(), c.have.Catalog.SortedRelations(), relationKey) {
		r, s := either(t), relationSubject(t)
		switch {
		case r.Kind == catalog.Sequence:
		case r.Origin == catalog.FromElsewhere:
			c.madeElsewhere(t, s)
		case r.Origin != catalog.FromProject:
			if t.want != nil && t.have != nil {
				c.platformRelation(t, s)
			}
		case t.have == nil:
			c.report(s, difference{aspect: catalog.AspectDefinition, detail: "missing", text: missing, openness: notWider,
				fold: "relations are missing from the live database"})
		case t.want == nil:
			c.report(s, difference{aspect: catalog.AspectDefinition, detail: "extra", text: onlyLive, openness: notWider,
				fold: "relations exist only in the live database"}.because(cmp.Or(c.widerReach(r.Name, anyPolicy), c.newDefect(s))))
		case t.want.Kind != t.have.Kind:
			c.report(s, difference{aspect: catalog.AspectDefinition, detail: "kind",
				text: "is a " + kindName(t.have) + " in the live database"}.because(c.widerReach(r.Name, anyPolicy)))
		default:
			c.relation(t, s)
		}
	}
}

// madeElsewhere compares what the migrations did to a table that none of them creates.
func (c *comparer) madeElsewhere(t pair[*catalog.Relation], s subject) {
	c.gaps = append(c.gaps, finding.Gap{At: s.at, Reason: fmt.Sprintf("no migration creates %s, so only the RLS and policies that they gave it are compared", s.Object)})
	if t.have == nil {
		return
	}
	if t.want.RLSSetAt.IsValid() {
		c.rowSecurity(t, s)
	}
	c.policies(t, s)
}

// platformRelation compares only what a project can do to one: the rest changes with the platform's version.
func (c *comparer) platformRelation(t pair[*catalog.Relation], s subject) {
	if slices.Contains(guardedTables, s.Object) {
		// Older platforms have no RLS on tables that no request may touch.
		isGranted := func(role string) bool { return c.have.Catalog.RelationPrivileges(role, t.have) != 0 }
		if t.want.RLS && slices.ContainsFunc(c.have.Project.Settings.APIRoles(), isGranted) {
			c.rowSecurity(t, s)
		}
		if d, differs := c.grants(pair[catalog.ACL]{t.want.ACL, t.have.ACL}, t.want.Owner, t.have.Owner); differs && d.openness == wider {
			c.report(s, d)
		}
	}
	if slices.Contains(guardedTables, s.Object) || len(t.want.Policies) > 0 {
		c.policies(t, s)
	}
	c.triggers(t, s)
}

func (c *comparer) relation(t pair[*catalog.Relation], s subject) {
	c.owner(s, t.want.Owner, t.have.Owner)
	if d, differs := c.grants(pair[catalog.ACL]{t.want.ACL, t.have.ACL}, t.want.Owner, t.have.Owner); differs {
		c.report(s, d)
	}
	if t.want.Query != nil && t.have.Query != nil {
		c.view(t, s)
	}
	for _, column := range match(t.want.Columns, t.have.Columns, columnKey) {
		c.column(t, s, column)
	}
	c.rowSecurity(t, s)
	c.policies(t, s)
	c.triggers(t, s)
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// guard compares a switch that narrows access when it is on.
func (c *comparer) guard(s subject, aspect catalog.Aspect, what string, want, have bool) {
	if want != have {
		c.report(s, difference{aspect: aspect, detail: what, text: versus(what, onOff(have), onOff(want)), openness: widerIf(want)})
	}
}

func (c *comparer) rowSecurity(t pair[*catalog.Relation], s subject) {
	s.at = cmp.Or(t.want.RLSSetAt, s.at)
	c.guard(s, catalog.AspectRLS, "row level security", t.want.RLS, t.have.RLS)
	c.guard(s, catalog.AspectRLS, "forced row level security", t.want.RLSForced, t.have.RLSForced)
}

func (c *comparer) view(t pair[*catalog.Relation], s subject) {
	c.guard(s, catalog.AspectDefinition, "security_invoker", t.want.SecurityInvoker, t.have.SecurityInvoker)
	c.guard(s, catalog.AspectDefinition, "security_barrier", t.want.SecurityBarrier, t.have.SecurityBarrier)
	c.guard(s, catalog.AspectDefinition, "its check option", t.want.CheckOption != "", t.have.CheckOption != "")
	want, have := sqlequal.Query(c.want.Catalog, t.want.Query.SQL), sqlequal.Query(c.have.Catalog, t.have.Query.SQL)
	if !c.differs(s, "query", sqlequal.Compare(want, have)) {
		return
	}
	d := difference{aspect: catalog.AspectDefinition, detail: "query", text: "has another query in the live database: " + quote(t.have.Query)}
	switch {
	case sqlequal.Implies(have, want):
		d.openness = notWider
	case sqlequal.Implies(want, have):
		d = d.because("it shows more rows")
	default:
		d = d.because(c.widerReach(t.have.Name, anyPolicy))
	}
	c.report(s, d)
}

func (c *comparer) column(t pair[*catalog.Relation], s subject, column pair[*catalog.Column]) {
	name := either(column).Name
	s.label, s.Detail = fmt.Sprintf("column %s.%s", s.Object, name), "column "+name
	d := difference{aspect: catalog.AspectDefinition, openness: notWider, fold: "columns differ in the live database"}
	report := func(detail, text string) {
		d.detail, d.text = detail, text
		c.report(s, d)
	}
	if column.want == nil {
		if s.at, s.name, s.madeBy = nowhere, name, &makesColumn; !t.want.ColumnsPartial {
			report("extra", onlyLive)
		}
		return
	}
	if s.at = cmp.Or(column.want.CreatedAt, s.at); column.have == nil {
		report("missing", missing)
		return
	}
	want, have := column.want, column.have
	if grants, differs := c.grants(pair[catalog.ACL]{want.ACL, have.ACL}, t.want.Owner, t.have.Owner); differs {
		c.report(s, grants)
	}
	// A view's columns follow from its query.
	if t.want.Query != nil {
		return
	}
	if want.Type != "" && !sqlequal.SameType(want.Type, have.Type) {
		report("type", versus("type", have.Type, want.Type))
	}
	if want.NotNull != have.NotNull {
		report("not null", versus("NOT NULL", onOff(have.NotNull), onOff(want.NotNull)))
	}
	if want.Identity != have.Identity {
		report("identity", versus("identity", cmp.Or(have.Identity, "none"), cmp.Or(want.Identity, "none")))
	}
	// A default can hand every new row a role, or make it public.
	d.openness = undecided
	if c.differs(s, "default", c.compareExprs(t, want.Default, have.Default)) {
		report("default", versus("default", quote(have.Default), quote(want.Default)))
	}
	if c.differs(s, "generation", c.compareExprs(t, want.Generated, have.Generated)) {
		report("generated", versus("generation", quote(have.Generated), quote(want.Generated)))
	}
}

// maxQuote keeps a message to a few lines.
const maxQuote = 300

// quote hides secrets first, since one that is cut short would not be recognised.
func quote(e *catalog.Expr) string {
	if e == nil {
		return "none"
	}
	return "`" + phrase.Shorten(strings.Join(strings.Fields(secrets.Redact(e.SQL)), " "), maxQuote) + "`"
}
