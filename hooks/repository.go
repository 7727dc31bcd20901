package hooks

import (
	"context"
	"errors"
	"sync"

	"github.com/rlsvet/rlsvet/internal/snapshot"
)

// A repository asks go-git first and the git command second.
type repository struct {
	native *nativeRepository // nil when go-git cannot open it
	git    *gitCommand
	// Neither go-git's storage nor one cat-file process takes concurrent readers.
	reading sync.Mutex
}

func open(ctx context.Context, root string) *repository {
	return &repository{native: openNative(root), git: &gitCommand{ctx: ctx, root: root}}
}

func (r *repository) index() ([]snapshot.Entry, error) {
	if r.native != nil {
		if entries, err := r.native.index(); err == nil || errors.Is(err, errUnmerged) {
			return entries, err
		}
	}
	return r.git.index()
}

func (r *repository) head(index *snapshot.FS) ([]snapshot.Entry, error) {
	if r.native != nil {
		if entries, err := r.native.head(index); err == nil {
			return entries, nil
		}
	}
	return r.git.head()
}

func (r *repository) blob(hash string) ([]byte, error) {
	r.reading.Lock()
	defer r.reading.Unlock()
	if r.native != nil {
		if data, err := r.native.blob(hash); err == nil {
			return data, nil
		}
	}
	return r.git.blob(hash)
}
