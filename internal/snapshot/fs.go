package snapshot

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// Open implements fs.FS. A symbolic link opens as the text of its target.
func (s *FS) Open(name string) (fs.File, error) {
	info, err := s.lstat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return &folder{info, s.children(name)}, nil
	}
	data, err := s.readBlob(info.hash)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return &file{bytes.NewReader(data), info}, nil
}

// Lstat implements fs.ReadLinkFS.
func (s *FS) Lstat(name string) (fs.FileInfo, error) { return s.lstat(name) }

// ReadLink implements fs.ReadLinkFS.
func (s *FS) ReadLink(name string) (string, error) {
	target, err := fs.ReadFile(s, name)
	return string(target), err
}

func (s *FS) lstat(name string) (fileInfo, error) {
	if i, found := s.search(name); found {
		return s.describe(s.entries[i]), nil
	}
	if !fs.ValidPath(name) || name != "." && len(s.Under(name)) == 0 {
		return fileInfo{}, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return fileInfo{name: path.Base(name), mode: fs.ModeDir | 0o555}, nil
}

func (s *FS) describe(e Entry) fileInfo {
	info := fileInfo{name: path.Base(e.Path), mode: 0o444, hash: e.Hash, owner: s}
	switch e.Mode {
	case ModeSymlink:
		info.mode |= fs.ModeSymlink
	case ModeSubmodule: // its files are in another repository
		info = fileInfo{name: info.name, mode: fs.ModeDir | 0o555}
	}
	return info
}

func (s *FS) children(dir string) []fs.DirEntry {
	var children []fs.DirEntry
	prefix := strings.TrimPrefix(dir+"/", "./")
	for entries := s.Under(dir); len(entries) > 0; {
		if name, _, deeper := strings.Cut(entries[0].Path[len(prefix):], "/"); deeper {
			children, entries = append(children, &fileInfo{name: name, mode: fs.ModeDir | 0o555}), entries[len(s.Under(prefix+name)):]
		} else {
			children, entries = append(children, new(s.describe(entries[0]))), entries[1:]
		}
	}
	slices.SortFunc(children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return children
}

type fileInfo struct {
	name  string
	mode  fs.FileMode
	hash  string
	owner *FS
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Mode() fs.FileMode  { return i.mode }
func (i fileInfo) ModTime() time.Time { return time.Time{} }
func (i fileInfo) IsDir() bool        { return i.mode.IsDir() }
func (i fileInfo) Sys() any           { return nil }

// A fileInfo is its own fs.DirEntry.
func (i fileInfo) Type() fs.FileMode          { return i.mode.Type() }
func (i fileInfo) Info() (fs.FileInfo, error) { return i, nil }

// Size reads the blob, because a tree does not record sizes.
func (i fileInfo) Size() int64 {
	if i.IsDir() {
		return 0
	}
	data, _ := i.owner.readBlob(i.hash) // Open reports the error
	return int64(len(data))
}

type file struct {
	*bytes.Reader
	info fileInfo
}

// An openInfo knows its size without a second read.
type openInfo struct {
	fileInfo
	size int64
}

func (i openInfo) Size() int64 { return i.size }

func (f *file) Stat() (fs.FileInfo, error) { return openInfo{f.info, f.Size()}, nil }
func (f *file) Close() error               { return nil }

type folder struct {
	info   fileInfo
	unread []fs.DirEntry
}

func (d *folder) Stat() (fs.FileInfo, error) { return d.info, nil }
func (d *folder) Close() error               { return nil }

func (d *folder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: d.info.name, Err: fs.ErrInvalid}
}

func (d *folder) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(d.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(d.unread) {
		n = len(d.unread)
	}
	next := d.unread[:n]
	d.unread = d.unread[n:]
	return next, nil
}
