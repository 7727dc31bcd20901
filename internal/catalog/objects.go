package catalog

import "github.com/rlsvet/rlsvet/internal/source"

// A Role is a database user or group.
type Role struct {
	Name      string
	Origin    Origin
	Superuser bool
	BypassRLS bool
	Inherit   bool
	Login     bool
	MemberOf  []string
	// Inherits overrides Inherit for single roles of MemberOf, as PostgreSQL 16 allows.
	Inherits map[string]bool
	// SearchPath is what its sessions start with, if that was set.
	SearchPath []string
	CreatedAt  source.Span
}

// A Schema is a namespace.
type Schema struct {
	ID        ID
	Name      string
	Origin    Origin
	Owner     string
	Comment   string
	ACL       ACL
	CreatedAt source.Span
}

// A Type is an enum, a domain, a composite or a range.
type Type struct {
	ID      ID
	Name    Name
	Kind    string // "enum", "domain", "composite", "range" or "base"
	Origin  Origin
	Owner   string
	Comment string
	// Extension is the extension that it belongs to, or "".
	Extension string

	Labels      []string      // of an enum, in order
	Attributes  []*Column     // of a composite
	BaseType    string        // of a domain
	NotNull     bool          // of a domain
	Constraints []*Constraint // of a domain
	CreatedAt   source.Span
}

// An Extension is an installed extension.
type Extension struct {
	Name      string
	Schema    string
	Origin    Origin
	CreatedAt source.Span
}

// An EventTrigger runs a function on DDL.
type EventTrigger struct {
	Name      string
	Event     string
	Tags      []string
	Function  Name
	Disabled  bool
	CreatedAt source.Span
}

// A Publication streams changes to tables.
type Publication struct {
	Name      string
	AllTables bool
	Tables    []Name
	Schemas   []string // all of whose tables it streams
	CreatedAt source.Span
}

// A Bucket is a row of storage.buckets.
type Bucket struct {
	ID     string
	Public bool
	// SetAt is the statement that last made it public or private.
	SetAt source.Span
}
