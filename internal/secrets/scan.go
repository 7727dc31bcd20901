package secrets

import (
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Leak is a secret in a file that may open something.
type Leak struct {
	Secret
	At source.Span
}

// opaqueExtensions belong to files that hold no text, or that no person edits.
var opaqueExtensions = strings.Fields(`.png .jpg .jpeg .gif .webp .avif .ico .icns .svg .bmp .tiff .psd .pdf .mp3 .mp4 .mov .wav .ogg .webm
	.woff .woff2 .ttf .otf .eot .zip .gz .tgz .br .zst .7z .jar .apk .aab .ipa .wasm .exe .dll .so .dylib .bin .onnx .glb .lock .lockb .css .scss .less`)

// CanHold reports whether a file is of a kind that Scan reads.
func CanHold(file string) bool {
	base := path.Base(file)
	return !slices.Contains(opaqueExtensions, strings.ToLower(path.Ext(base))) && base != "package-lock.json" && base != "pnpm-lock.yaml"
}

// Scan lists the secrets in some files of a tree that are not Harmless, in the
// order of the files. It also returns the files that it could not read.
func Scan(tree *source.Tree, files []string) (leaks []Leak, unread map[string]error) {
	found, failures := make([][]Leak, len(files)), make([]error, len(files))
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() error {
			for i := worker; i < len(files); i += workers {
				found[i], failures[i] = scanFile(tree, files[i])
			}
			return nil
		})
	}
	_ = group.Wait() // no worker fails
	unread = map[string]error{}
	for i, err := range failures {
		if err != nil {
			unread[files[i]] = err
		}
	}
	return slices.Concat(found...), unread
}

func scanFile(tree *source.Tree, file string) ([]Leak, error) {
	if !CanHold(file) {
		return nil, nil
	}
	return source.Fact(tree, "secrets", file, func(text string) (leaks []Leak) {
		for _, secret := range Find(text) {
			if secret.Standing != Harmless {
				leaks = append(leaks, Leak{secret, source.Span{File: file, Start: secret.Start, End: secret.End}})
			}
		}
		return leaks
	})
}

var template = lazy.Compile(`(?i)(^|[/._-])(examples?|samples?|templates?|dist|defaults?|tests?|docs?)([/._-]|$)|\.(mdx?|rst|txt)$`)

// IsTemplate reports whether a file's name says that its values are made up.
func IsTemplate(file string) bool { return template.MatchString(file) }

var settings = lazy.Compile(`(?i)(^|/)(\.env[^/]*|\.dev\.vars|[^/]*\.(env|json|jsonc|toml|ya?ml|ini|sh|tfvars|local))$`)

// IsSettings reports whether a file is of a kind in which secrets are kept on purpose.
func IsSettings(file string) bool { return settings.MatchString(file) }
