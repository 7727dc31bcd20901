package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
)

// A node is a table, or what stands at the top of the ownership graph. Each
// table hangs from its chief owner, which keeps a large graph free of crossings.
type node struct {
	Label string
	// Row is the table's place in the matrix, or -1.
	Row int
	Verdict
	// Role says what part it plays: "tenant", "membership" or "".
	Role string
	// Also lists its other ways to an owner.
	Also     []string
	Branches []*branch

	owner *node
}

// A branch holds the tables that hang from a node by a column of one name.
type branch struct {
	Column string
	// Leaves own nothing themselves, so many fit on a line.
	Leaves, Owners []*node
}

// graph returns the roots of the ownership graph.
func (r *Report) graph() []*node {
	users, tenants, nobody := &node{Label: "Users", Row: -1}, &node{Label: "Tenants", Row: -1}, &node{Label: "No owner", Row: -1}
	nodes := map[catalog.Name]*node{}
	var tables []catalog.Name
	for i, row := range r.Matrix {
		if name := row.relation.Name; row.relation.IsTable() {
			tables, nodes[name] = append(tables, name), &node{Label: r.shortName(name), Row: i, Verdict: row.Verdict}
		}
	}
	columns := map[*node]string{}
	for _, name := range tables {
		n, ownership := nodes[name], r.unit.Access.Ownership(name)
		links := linksOf(ownership)
		n.Role, n.owner = roleOf(ownership), nobody
		switch {
		case len(ownership.Members) > 0 && len(ownership.TenantColumns) == 0:
			n.owner = tenants
		case len(links) > 0:
			n.owner, columns[n] = nodes[links[0].Table], links[0].Column
			if n.owner == nil || n.owner.within(n) {
				if n.owner = users; len(ownership.TenantColumns) > 0 {
					n.owner = tenants
				}
			}
			links = links[1:]
		}
		for _, link := range links {
			n.Also = append(n.Also, link.Column+" → "+cmp.Or(link.Table.Name, "a user"))
		}
	}
	owns := map[*node]bool{}
	for _, n := range nodes {
		owns[n.owner] = true
	}
	for _, name := range tables {
		n := nodes[name]
		if b := n.owner.branch(columns[n]); owns[n] {
			b.Owners = append(b.Owners, n)
		} else {
			b.Leaves = append(b.Leaves, n)
		}
	}
	return slices.DeleteFunc([]*node{tenants, users, nobody}, func(root *node) bool { return !owns[root] })
}

// linksOf lists a table's ways to an owner, the chief one first.
func linksOf(o access.Ownership) []access.Link {
	links := slices.Clone(o.TenantColumns)
	if o.Parent != nil {
		links = append(links, *o.Parent)
	}
	for _, column := range o.UserColumns {
		links = append(links, column.Link)
	}
	return links
}

func roleOf(o access.Ownership) string {
	switch {
	case o.Membership != nil:
		return "membership"
	case len(o.Members) > 0:
		return "tenant"
	}
	return ""
}

// within reports whether n is other or hangs from it.
func (n *node) within(other *node) bool {
	return n != nil && (n == other || n.owner.within(other))
}

func (n *node) branch(column string) *branch {
	i, found := slices.BinarySearchFunc(n.Branches, column, func(b *branch, column string) int { return strings.Compare(b.Column, column) })
	if !found {
		n.Branches = slices.Insert(n.Branches, i, &branch{Column: column})
	}
	return n.Branches[i]
}

// shortName leaves out the schema when only one is audited.
func (r *Report) shortName(name catalog.Name) string {
	if len(r.Schemas) == 1 {
		return name.Name
	}
	return name.String()
}
