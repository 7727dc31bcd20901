package analysis

import (
	"fmt"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/access/watched"
	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/codec"
	"github.com/rlsvet/rlsvet/internal/memo"
	"github.com/rlsvet/rlsvet/internal/routine"
)

// model gives the unit a catalog, and the models that answer questions about it.
func (u *Unit) model(c *catalog.Catalog, g *memo.Graph) {
	u.Catalog, u.Access = c, access.Resume(c, u.Project, g)
	u.Routines = routine.New(u.Access, u.Project)
}

// resume models the replayed catalog, with the answers of the project's last run.
func (u *Unit) resume() {
	c := u.Replay.Catalog
	if u.Tree.Cache == nil || len(u.Project.Migrations) == 0 {
		u.model(c, &memo.Graph{})
		return
	}
	u.answersKey = u.frameKey()
	saved, _ := cache.Kept[memo.Saved](u.Tree.Cache, u.answersName(), u.answersKey)
	u.model(c, memo.Restore(saved, u.linksTo(c)))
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

func (u *Unit) answersName() string { return "answers about " + u.Project.Dir }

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

// SaveAnswers keeps for the next run what the models have been asked so far.
func (u *Unit) SaveAnswers() {
	if u.answersKey != (cache.Key{}) {
		cache.Keep(u.Tree.Cache, u.answersName(), u.answersKey, u.Access.Catalog().Graph.Save())
	}
}
