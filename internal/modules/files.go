package modules

import (
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/jsonc"
)

var (
	scriptExtensions = []string{".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs"}
	// Svelte and Vue set-ups let these be left out too; React Native picks a platform's file.
	otherExtensions = []string{".vue", ".svelte", ".web.ts", ".web.tsx", ".native.ts", ".native.tsx", ".ios.tsx", ".json", ".d.ts"}
	extensions      = slices.Concat(scriptExtensions, otherExtensions)

	outputFolders = []string{"dist", "build", "lib", "out", "esm", "cjs", "es", "types"}
)

// file returns the file that an import of a path loads, or "".
func (r *Resolver) file(name string) string {
	if r.tree.Has(name) {
		return name
	}
	// TypeScript has imports name the output: "./a.js" is a.ts.
	for _, stem := range []string{name, withoutExtension(name), path.Join(name, "index")} {
		for _, extension := range extensions {
			if r.tree.Has(stem + extension) {
				return stem + extension
			}
		}
	}
	return ""
}

// built is file for a path that may lie in the build output of the package in
// dir. It prefers the source, which is what people change.
func (r *Resolver) built(dir, name string) string {
	stem := withoutExtension(path.Clean(name))
	for {
		folder, rest, ok := strings.Cut(stem, "/")
		if !ok || !slices.Contains(outputFolders, folder) {
			return r.file(path.Join(dir, name))
		}
		// "lib" and "types" are as often source folders.
		if file := r.file(path.Join(dir, name)); isTypeScriptSource(file) {
			return file
		}
		stem = rest
		for _, root := range []string{"src", "src/lib", "source", "lib", "."} {
			if file := r.file(path.Join(dir, root, stem)); file != "" {
				return file
			}
		}
	}
}

func isTypeScriptSource(file string) bool {
	return strings.Contains(path.Ext(file), "ts") && !strings.HasSuffix(strings.TrimSuffix(file, path.Ext(file)), ".d")
}

func withoutExtension(name string) string {
	if extension := path.Ext(name); slices.Contains(scriptExtensions, extension) {
		return strings.TrimSuffix(strings.TrimSuffix(name, extension), ".d")
	}
	return name
}

// readJSON decodes a file that may have comments and trailing commas. Fields of
// an unexpected type are left empty, so that one does not hide the others.
func (r *Resolver) readJSON(name string, into any) bool {
	if !r.tree.Has(name) {
		return false
	}
	text, err := r.tree.Text(name)
	if err == nil {
		err = jsonc.Unmarshal(text, into)
	}
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mistyped
}
