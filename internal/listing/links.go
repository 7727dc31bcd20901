package listing

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
)

const maxLinkHops = 40 // as on Linux

// followLinks adds the files that symbolic links stand for, and returns where
// each really is. Links are resolved here, and not by the OS, so that the
// working tree and the index give the same answer.
func (w *walker) followLinks() map[string]string {
	targets := map[string]string{}
	regular := source.NewTree(w.fsys, w.paths)
	for _, link := range w.links {
		target, info, err := w.resolve(link)
		switch {
		case err != nil && path.Ext(link) == "" && (inSupabaseFolder(link) || !errors.Is(err, fs.ErrNotExist) && !isNoCode.MatchString(link)):
			w.unlisted[link] = fmt.Errorf("cannot follow this link: %w", err)
		case err != nil:
			w.refused[link] = err
			w.paths = append(w.paths, link)
		case !info.IsDir():
			targets[link] = target
			w.add(link, info.Mode().Type())
		case inSupabaseFolder(link) && !source.Within(link, target):
			// Elsewhere a linked folder would only repeat files that are listed already.
			for _, file := range regular.Under(target) {
				alias := link + strings.TrimPrefix(file, target)
				targets[alias] = file
				w.paths = append(w.paths, alias)
			}
		case !source.Within(link, target) && !strings.Contains("/"+link, "/.") && slices.ContainsFunc(regular.Under(target), isCode):
			w.unlisted[link] = fmt.Errorf("this link is not followed, so the code in %s is checked, but not as routes or imports that lie here", target)
		}
	}
	return targets
}

// isNoCode matches the names without an extension that are no folders of code: a licence, a program, or the output of Nix or Bazel.
var isNoCode = lazy.Compile(`(^|/)([A-Z_-]+|[A-Z]\w*file|bin/[^/]+|result(-\w+)?|bazel-[^/]+)$`)

func isCode(file string) bool {
	return slices.Contains([]string{".ts", ".tsx", ".js", ".jsx"}, path.Ext(file))
}

func inSupabaseFolder(name string) bool {
	return slices.Contains(strings.Split(path.Dir(name), "/"), "supabase")
}

func (w *walker) resolve(name string) (string, fs.FileInfo, error) {
	for range maxLinkHops {
		info, err := fs.Lstat(w.fsys, name)
		if err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return name, info, source.Cause(err)
		}
		target, err := fs.ReadLink(w.fsys, name)
		if err != nil {
			return "", nil, source.Cause(err)
		}
		name = path.Join(path.Dir(name), filepath.ToSlash(target))
		if filepath.IsAbs(target) || !fs.ValidPath(name) {
			return "", nil, errors.New("a symbolic link that leads outside the project")
		}
	}
	return "", nil, errors.New("a loop of symbolic links")
}

// A linkedFS opens listed paths where they really are.
type linkedFS struct {
	fsys    fs.FS
	targets map[string]string
	refused map[string]error
}

func (l linkedFS) follow(name string) string {
	if target, ok := l.targets[name]; ok && l.refused[name] == nil {
		return target
	}
	return name
}

// Digest implements source.Digester.
func (l linkedFS) Digest(name string) string {
	name = l.follow(name)
	if digester, ok := l.fsys.(source.Digester); ok && l.refused[name] == nil {
		return digester.Digest(name)
	}
	return ""
}

func (l linkedFS) Open(name string) (fs.File, error) {
	name = l.follow(name)
	if err := l.refused[name]; err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return l.fsys.Open(name)
}
