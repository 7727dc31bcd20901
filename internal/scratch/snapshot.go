package scratch

import (
	"context"
	"fmt"
	"maps"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/live"
)

// Snapshot reads the database, leaving out the sandbox.
func (db *Database) Snapshot(ctx context.Context) (*live.Snapshot, error) {
	conn, err := db.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	snapshot, err := live.ReadConn(ctx, conn)
	if err != nil {
		return nil, fmt.Errorf("reading the scratch database: %w", err)
	}
	c := snapshot.Catalog
	delete(c.Schemas, SandboxSchema)
	delete(c.Roles, ownName)
	delete(c.EventTriggers, guardName)
	maps.DeleteFunc(c.Relations, func(name catalog.Name, _ *catalog.Relation) bool { return name.Schema == SandboxSchema })
	maps.DeleteFunc(c.Functions, func(name catalog.Name, _ []*catalog.Function) bool { return name.Schema == SandboxSchema })
	return snapshot, nil
}
