package app

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/tsscan"
)

// parsedFiles parses source files on demand, each at most once.
type parsedFiles struct {
	tree   *source.Tree
	parsed sync.Map // path to *parsedFile
}

type parsedFile struct {
	once    sync.Once
	file    *script.File
	err     error
	outline func() *outline
}

// scanned is what is cached of one file.
type scanned struct {
	file *script.File
	// refusal says why there is no file.
	refusal string
}

// Load implements script.Loader.
func (f *parsedFiles) Load(path string) *script.File { return f.parse(path).file }

func (f *parsedFiles) parse(path string) *parsedFile {
	entry, _ := f.parsed.LoadOrStore(path, &parsedFile{})
	p := entry.(*parsedFile)
	p.once.Do(func() {
		if !tsscan.Handles(path) {
			return
		}
		defer func() {
			if cause := recover(); cause != nil {
				p.err = fmt.Errorf("%s, please report it: %v", internalError, cause)
			}
		}()
		var fact scanned
		fact, p.err = source.Fact(f.tree, "script", path, func(text string) scanned {
			file, err := f.scan(path, text)
			if err != nil {
				return scanned{refusal: err.Error()}
			}
			return scanned{file: file}
		})
		p.outline = sync.OnceValue(func() *outline { return newOutline(fact.file) })
		if p.file = fact.file; fact.refusal != "" {
			p.err = errors.New(fact.refusal)
		}
	})
	return p
}

func (f *parsedFiles) scan(path, text string) (*script.File, error) {
	if !f.tree.IsBuffer(path) {
		return tsscan.Scan(path, text)
	}
	always := func() string { return "" }
	return cache.Resident(f.tree.Cache, "rescanner", "", always, func() *tsscan.Rescanner { return &tsscan.Rescanner{} }).Scan(path, text)
}

// gaps lists what could not be read of a file.
func (p *parsedFile) gaps(path string) []finding.Gap {
	switch {
	case p.err != nil:
		return []finding.Gap{{At: source.Span{File: path}, Reason: "this file was not read: " + p.err.Error()}}
	case p.file != nil && len(p.file.Broken) > 0:
		return []finding.Gap{{At: p.file.Span(p.file.Broken[0]), Reason: "this code does not parse or is nested too deeply; the rest of the file was read"}}
	}
	return nil
}

// inParallel calls work for each item, on every core.
func inParallel[T any](items []T, work func(i int, item T)) {
	var workers sync.WaitGroup
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		workers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(items); i = int(taken.Add(1)) - 1 {
				work(i, items[i])
			}
		})
	}
	workers.Wait()
}
