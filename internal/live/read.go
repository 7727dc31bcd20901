// Package live reads a running PostgreSQL database into a catalog.
//
// It sends the statements of queries.sql and nothing else, in one read-only
// transaction, so it works through a transaction pooler and as a role with no
// rights on any table. The only rows it reads outside the system catalogs are
// Supabase's lists of buckets and of applied migrations.
package live

import (
	"context"
	_ "embed" // for queries.sql
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// Queries is all the SQL that the package can send.
//
//go:embed queries.sql
var Queries string

// A Server describes a database and our session on it.
type Server struct {
	Version      string `json:"server_version"`
	MajorVersion int    `json:"major_version"`
	User         string `json:"user"`
	Database     string `json:"database"`
	// ProjectRef is the hosted Supabase project that the URL names, or "".
	ProjectRef string `json:"project_ref"`
	Supabase   bool   `json:"supabase"`
	// ReadOnly is the server's word on the transaction in which we read.
	ReadOnly bool `json:"read_only"`
	// RoleCanWrite says that outside it the user could change some table's rows.
	RoleCanWrite bool `json:"user_can_write"`
	TLS          bool `json:"tls"`
}

// A Snapshot is a database at one moment.
type Snapshot struct {
	Server  Server
	Catalog *catalog.Catalog
	// BucketsKnown is false when storage.buckets is absent or the role may not read it.
	BucketsKnown bool
	// Applied lists the versions in Supabase's migration history, if the role may read it.
	Applied []string
}

// ReadConn reads the database behind an open connection, which must not be in a transaction.
func ReadConn(ctx context.Context, conn *pgx.Conn) (*Snapshot, error) {
	r := &reader{ctx: ctx, conn: conn, Snapshot: Snapshot{Catalog: catalog.New()}}
	r.transact(r.readAll)
	if r.err != nil {
		return nil, r.err
	}
	return &r.Snapshot, nil
}

// A reader fills a snapshot. After its first error it sends nothing more.
type reader struct {
	Snapshot
	ctx  context.Context
	conn *pgx.Conn
	err  error

	// These hold what several kinds of object share, until each is read.
	ids         map[address]catalog.ID
	acls        map[address]catalog.ACL
	comments    map[address]string
	used        map[address][]address
	extensions  map[address]bool // the members of any extension
	exprs       map[address][]*catalog.Expr
	boundBodies map[address]*catalog.Function

	relations  map[uint32]*catalog.Relation
	types      map[uint32]*catalog.Type
	composites map[uint32]*catalog.Type // by the OID of the relation that holds their attributes
}

func (r *reader) transact(read func()) {
	if _, r.err = r.conn.Exec(r.ctx, statement("begin")); r.err == nil {
		for _, r.Server = range query[Server](r, "server") {
			read()
		}
	}
	if _, err := r.conn.Exec(r.ctx, statement("end")); r.err == nil {
		r.err = err
	}
}

func (r *reader) readAll() {
	if r.err = checkVersion(r.Server); r.err != nil {
		return
	}
	r.readShared()
	r.readRoles()
	r.readSchemas()
	r.readRelations()
	r.readTypes()
	r.readColumns()
	r.readFunctions()
	r.readConstraints()
	r.readIndexes()
	r.readTriggers()
	r.readPolicies()
	r.readDatabaseObjects()
	r.readDefaultPrivileges()
	r.readPlatformTables()
	r.bindExpressions()
}

func (r *reader) readPlatformTables() {
	type table struct{ Name string }
	readable := query[table](r, "readable platform tables")
	// Elsewhere, tables with these names would be the user's.
	if !r.Server.Supabase {
		return
	}
	if r.BucketsKnown = slices.Contains(readable, table{"buckets"}); r.BucketsKnown {
		for _, b := range query[catalog.Bucket](r, "buckets") {
			r.Catalog.Buckets[b.ID] = &b
		}
	}
	// The CLI creates its history table on the first push, so no table means no history to compare.
	if slices.Contains(readable, table{"schema_migrations"}) {
		for _, m := range query[struct{ Version string }](r, "applied migrations") {
			r.Applied = append(r.Applied, m.Version)
		}
	}
}

// query runs a statement of queries.sql and scans each column into the field of its name.
func query[Row any](r *reader, name string) []Row {
	if r.err != nil {
		return nil
	}
	// This mode prepares no named statement, which a transaction pooler would lose.
	rows, _ := r.conn.Query(r.ctx, statement(name), pgx.QueryExecModeExec) // CollectRows returns the error
	var all []Row
	all, r.err = pgx.CollectRows(rows, pgx.RowToStructByNameLax[Row])
	return all
}

func statement(name string) string {
	_, rest, _ := strings.Cut(Queries, "-- name: "+name+"\n")
	sql, _, _ := strings.Cut(rest, "\n-- name: ")
	return strings.TrimSpace(sql)
}
