package hooks

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/index"

	"github.com/rlsvet/rlsvet/internal/snapshot"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A nativeRepository reads git's files in process.
type nativeRepository struct {
	root string
	repo *git.Repository
}

func openNative(root string) *nativeRepository {
	// go-git ignores these, and would read another repository than git means.
	if os.Getenv("GIT_DIR") != "" || os.Getenv("GIT_OBJECT_DIRECTORY") != "" {
		return nil
	}
	repo, err := git.PlainOpenWithOptions(root, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	if err != nil {
		return nil
	}
	return &nativeRepository{root, repo}
}

func (n *nativeRepository) index() ([]snapshot.Entry, error) {
	decoded, err := n.decodeIndex()
	if err != nil {
		return nil, err
	}
	entries := make([]snapshot.Entry, 0, len(decoded.Entries))
	for _, e := range decoded.Entries {
		if e.Stage != 0 {
			err = errUnmerged
		}
		if !e.IntentToAdd {
			entries = append(entries, snapshot.Entry{Path: e.Name, Mode: uint32(e.Mode), Hash: e.Hash.String()})
		}
	}
	return entries, err
}

// decodeIndex reads the index that git means: under "commit -a" and
// "commit PATH" that is a temporary one, which go-git would not look at.
func (n *nativeRepository) decodeIndex() (*index.Index, error) {
	name := os.Getenv("GIT_INDEX_FILE")
	if name == "" {
		return n.repo.Storer.Index()
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(n.root, name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoded := &index.Index{}
	return decoded, index.NewDecoder(bufio.NewReader(file)).Decode(decoded)
}

// head lists HEAD's files. A folder that hashes the same in the index is
// copied from there, so a small commit reads few trees.
func (n *nativeRepository) head(staged *snapshot.FS) ([]snapshot.Entry, error) {
	ref, err := n.repo.Head()
	if err != nil {
		return nil, err
	}
	commit, err := n.repo.CommitObject(ref.Hash())
	if err != nil {
		return nil, err
	}
	stagedTrees := map[string]plumbing.Hash{}
	hashTrees(".", staged.Under("."), stagedTrees)

	var entries []snapshot.Entry
	var visit func(dir string, hash plumbing.Hash) error
	visit = func(dir string, hash plumbing.Hash) error {
		if stagedTrees[dir] == hash {
			entries = append(entries, staged.Under(dir)...)
			return nil
		}
		tree, err := n.repo.TreeObject(hash)
		if err != nil {
			return err
		}
		for _, e := range tree.Entries {
			if e.Mode != filemode.Dir {
				entries = append(entries, snapshot.Entry{Path: path.Join(dir, e.Name), Mode: uint32(e.Mode), Hash: e.Hash.String()})
			} else if err := visit(path.Join(dir, e.Name), e.Hash); err != nil {
				return err
			}
		}
		return nil
	}
	err = visit(".", commit.TreeHash)
	return entries, err
}

// hashTrees records the hash that git would give dir and each folder below it.
// Entries in index order are in tree order too.
func hashTrees(dir string, entries []snapshot.Entry, hashes map[string]plumbing.Hash) {
	var object []byte
	for len(entries) > 0 {
		e, count := entries[0], 1
		name, _, deeper := strings.Cut(strings.TrimPrefix(e.Path, dir+"/"), "/")
		if deeper {
			child := path.Join(dir, name)
			for count < len(entries) && source.Within(entries[count].Path, child) {
				count++
			}
			hashTrees(child, entries[:count], hashes)
			e = snapshot.Entry{Mode: uint32(filemode.Dir), Hash: hashes[child].String()}
		}
		object, _ = hex.AppendDecode(fmt.Appendf(object, "%o %s\x00", e.Mode, name), []byte(e.Hash))
		entries = entries[count:]
	}
	hashes[dir] = plumbing.ComputeHash(plumbing.TreeObject, object)
}

func (n *nativeRepository) blob(hash string) ([]byte, error) {
	blob, err := n.repo.BlobObject(plumbing.NewHash(hash))
	if err != nil {
		return nil, err
	}
	reader, err := blob.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	data := make([]byte, blob.Size)
	_, err = io.ReadFull(reader, data)
	return data, err
}
