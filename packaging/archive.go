package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rlsvet/rlsvet/internal/atomicfile"
)

// documents go with the binary, from the top of the repository.
var documents = []string{"LICENSE", "README.md", "rlsvet.schema.json"}

// An entry is a file in an archive.
type entry struct {
	name string
	data []byte
	mode fs.FileMode
}

const (
	readable   = 0o644
	executable = 0o755
)

// packedAt is fixed so that the same input gives the same archive.
var packedAt = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

func (r release) read(names []string) ([]entry, error) {
	var entries []entry
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(r.source, name))
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{name, data, readable})
	}
	return entries, nil
}

func (r release) packArchive(p platform, binary []byte) error {
	entries, err := r.read(documents)
	if err != nil {
		return err
	}
	name, extension := fmt.Sprintf("rlsvet_%s_%s_%s", r.version, p.goos, p.goarch), ".tar.gz"
	if p.goos == "windows" {
		extension = ".zip"
	}
	return pack(filepath.Join(r.out, name+extension), name, append(entries, entry{p.program(), binary, executable}))
}

// pack writes an archive whose entries lie in one folder.
func pack(file, folder string, entries []entry) error {
	write := writeTar
	if strings.HasSuffix(file, ".zip") {
		write = writeZip
	}
	var archive bytes.Buffer
	if err := write(&archive, folder, entries); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return atomicfile.Write(file, archive.Bytes(), readable)
}

func writeTar(w io.Writer, folder string, entries []entry) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, e := range entries {
		header := &tar.Header{Name: path.Join(folder, e.name), Mode: int64(e.mode), Size: int64(len(e.data)), ModTime: packedAt}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(e.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func writeZip(w io.Writer, folder string, entries []entry) error {
	archive := zip.NewWriter(w)
	for _, e := range entries {
		header := &zip.FileHeader{Name: path.Join(folder, e.name), Method: zip.Deflate, Modified: packedAt}
		header.SetMode(e.mode)
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := file.Write(e.data); err != nil {
			return err
		}
	}
	return archive.Close()
}

// archives lists the names of the packages and archives in the output folder.
func (r release) archives() ([]string, error) {
	files, err := os.ReadDir(r.out)
	var names []string
	for _, file := range files {
		if strings.HasPrefix(file.Name(), "rlsvet") && slices.Contains([]string{".tgz", ".gz", ".zip"}, path.Ext(file.Name())) {
			names = append(names, file.Name())
		}
	}
	return names, err
}

// removeEarlier keeps "npm install dist/*.tgz" from meeting two versions.
func (r release) removeEarlier() error {
	names, err := r.archives()
	for _, name := range names {
		err = errors.Join(err, os.Remove(filepath.Join(r.out, name)))
	}
	return err
}

// writeChecksums writes what "sha256sum --check" reads, and prints it.
func (r release) writeChecksums() error {
	names, err := r.archives()
	if err != nil {
		return err
	}
	var sums []byte
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(r.out, name))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), name)
	}
	fmt.Print(string(sums))
	return atomicfile.Write(filepath.Join(r.out, "checksums.txt"), sums, readable)
}
