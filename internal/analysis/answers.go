package analysis

import (
	"fmt"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/access/watched"
	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/codec"
	"github.com/rlsvet/rlsvet/internal/memo"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/routine"
)

// The models whose answers are kept. Each has a graph of its own, since a graph serves one goroutine.
const (
	accessAnswers = "answers about "
	sqlAnswers    = "names in the SQL of "
)

// answers are those of the access model, as they stood for one schema.
type answers struct {
	graph memo.Saved
	// schema is a hash of its key, which opens other entries.
	schema cache.Key
}

// model gives the unit a catalog, and the models that answer questions about it.
func (u *Unit) model(c *catalog.Catalog, g *memo.Graph, sqlGraph func() *memo.Graph) {
	u.Catalog, u.Access = c, access.Resume(c, u.Project, g)
	u.Routines, u.SQL = routine.New(u.Access, u.Project), reference.NewSQLBinder(c, sqlGraph)
}

func (u *Unit) modelAfresh(c *catalog.Catalog) {
	u.model(c, &memo.Graph{}, func() *memo.Graph { return &memo.Graph{} })
}

// resume models the replayed catalog, with the answers of the project's last run.
func (u *Unit) resume() {
	c, store, dir := u.Replay.Catalog, u.Tree.Cache, u.Project.Dir
	if store == nil || len(u.Project.Migrations) == 0 {
		u.modelAfresh(c)
		return
	}
	key, links := u.frameKey(), u.linksTo(c)
	u.answersKey = key
	earlier, _ := cache.Kept[answers](store, accessAnswers+dir, key)
	u.AnswersLag = earlier.schema != u.SchemaKey.With()
	u.model(c, memo.Restore(earlier.graph, links), func() *memo.Graph {
		saved, _ := cache.Kept[memo.Saved](store, sqlAnswers+dir, key)
		return memo.Restore(saved, links)
	})
}

// linksTo spares a server hashing the same catalog after each edit to the code.
func (u *Unit) linksTo(c *catalog.Catalog) codec.Links {
	type linked struct {
		catalog *catalog.Catalog // held so that no other can have its address
		links   codec.Links
	}
	address := func() string { return fmt.Sprintf("%p", c) }
	return cache.Resident(u.Tree.Cache, "links", u.Project.Dir, address, func() linked { return linked{c, watched.Links(c)} }).links
}

// frameKey stands for all that an answer may read without the graph's noting it.
func (u *Unit) frameKey() cache.Key {
	p := u.Project.Frame()
	config := p.Config.Path
	if p.Config = nil; config != "" {
		config += u.Tree.Digest(config)
	}
	key := cache.KeyOf(config, codec.EncodeLinked(p, nil), codec.EncodeLinked(watched.FrameOf(u.Replay.Catalog), nil))
	if u.Tree.Cache.OnDisk() {
		// The key encrypts the answers, so it must take some of the project's text to know it.
		key = key.With(u.Tree.Digest(u.Project.Migrations[0].Path))
	}
	return key
}

// SaveAnswers keeps for the next run what the access model has been asked so far.
func (u *Unit) SaveAnswers() {
	if u.answersKey != (cache.Key{}) {
		cache.Keep(u.Tree.Cache, accessAnswers+u.Project.Dir, u.answersKey, answers{u.Access.Catalog().Graph.Save(), u.SchemaKey.With()})
	}
}

// SaveSQLNames keeps for the next run what function bodies and raw SQL were found to name.
func (u *Unit) SaveSQLNames() {
	if u.answersKey == (cache.Key{}) {
		return
	}
	if learned, isNew := u.SQL.Learned(); isNew {
		cache.Keep(u.Tree.Cache, sqlAnswers+u.Project.Dir, u.answersKey, learned)
	}
}
