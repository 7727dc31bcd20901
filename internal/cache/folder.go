package cache

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

// DirVariable names the environment variable that moves the cache.
const DirVariable = "RLSVET_CACHE_DIR"

// The least recently used files go when there are more than these.
const (
	mostBytes = 256 << 20
	mostFiles = 500
)

// A folder holds one file for each value or pack.
type folder struct {
	dir string
	// build and root are hashes of this program and of the repository's path.
	build, root Key
	grew        atomic.Bool
}

func openFolder(root string) *folder {
	dir, err := os.Getenv(DirVariable), error(nil)
	if dir == "" {
		dir, err = os.UserCacheDir()
		dir = filepath.Join(dir, "rlsvet")
	}
	build, buildErr := buildKey()
	if err != nil || buildErr != nil {
		return nil
	}
	return &folder{dir: dir, build: build, root: build.With(root)}
}

// buildKey hashes the start of the program, where the linker puts the build id.
func buildKey() (Key, error) {
	name, err := os.Executable()
	if err != nil {
		return Key{}, err
	}
	program, err := os.Open(name)
	if err != nil {
		return Key{}, err
	}
	defer program.Close()
	head := make([]byte, 32<<10)
	_, err = io.ReadFull(program, head)
	size, seekErr := program.Seek(0, io.SeekEnd)
	return KeyOf(string(head), fmt.Sprint(size)), errors.Join(err, seekErr)
}

func (f *folder) path(key Key) string {
	name := key.id()
	return filepath.Join(f.dir, hex.EncodeToString(name[:]))
}

// ownName keeps trim from other files, should the user name a folder that has some.
var ownName = lazy.Compile(`^[0-9a-f]{32}(\.\d+)?$`)

// open returns nil for a file that is missing or cannot be ours.
func (f *folder) open(name string) (*os.File, int64) {
	info, err := os.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > mostBytes {
		return nil, 0
	}
	if now := time.Now(); now.Sub(info.ModTime()) > time.Minute {
		_ = os.Chtimes(name, now, now) // without it the file only goes sooner
	}
	file, _ := os.Open(name)
	return file, info.Size()
}

func (f *folder) read(key Key) ([]byte, bool) {
	key = f.build.With(key.String())
	file, size := f.open(f.path(key))
	if file == nil {
		return nil, false
	}
	defer file.Close()
	sealed := make([]byte, size)
	if _, err := io.ReadFull(file, sealed); err != nil {
		return nil, false
	}
	return key.open(sealed)
}

func (f *folder) write(key Key, data []byte) {
	key = f.build.With(key.String())
	f.replace(f.path(key), func(w io.Writer) error {
		_, err := w.Write(key.seal(data))
		return err
	})
}

// replace does not wait for the disk: what a crash leaves fails to decrypt.
func (f *folder) replace(name string, write func(io.Writer) error) {
	if os.MkdirAll(f.dir, 0o700) != nil {
		return
	}
	draft, err := os.CreateTemp(f.dir, filepath.Base(name)+".*")
	if err != nil {
		return
	}
	f.grew.Store(true)
	if errors.Join(write(draft), draft.Close()) != nil || os.Rename(draft.Name(), name) != nil {
		_ = os.Remove(draft.Name()) // or else trim will
	}
}

func (f *folder) trim() {
	if !f.grew.Swap(false) {
		return
	}
	entries, _ := os.ReadDir(f.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && ownName.MatchString(entry.Name()) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for i, info := range files {
		if total += info.Size(); total > mostBytes || i >= mostFiles {
			_ = os.Remove(filepath.Join(f.dir, info.Name())) // another run may have been first
		}
	}
}
