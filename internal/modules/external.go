package modules

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

var (
	// packageName splits "@scope/name@version/subpath".
	packageName = lazy.Compile(`^((?:@[\w.~-]+/)?[\w$#][\w.:~-]*)(?:@[^/]*)?(?:/(.*))?$`)
	// cdnRoot matches what comes before the package's name in a CDN's URL.
	cdnRoot = lazy.Compile(`^https?://[^/]+/(?:(?:v\d+|stable|npm|jsr|x|pin|-)/|npm:|\*)*`)
	// ownAlias matches the prefixes that only ever name the project's files.
	ownAlias = lazy.Compile(`^(?:[$#]lib|#shared|#server)(?:/|$)`)
)

var nodeBuiltins = strings.Fields(`assert async_hooks buffer child_process cluster crypto dgram dns events fs
	http http2 https module net os path perf_hooks process querystring readline stream
	string_decoder timers tls tty url util v8 vm worker_threads zlib`)

func isNodeBuiltin(name string) bool { return slices.Contains(nodeBuiltins, name) }

func isURL(specifier string) bool {
	return strings.HasPrefix(specifier, "https://") || strings.HasPrefix(specifier, "http://")
}

// external names the package of a bare, npm:, jsr: or URL specifier. It returns
// the zero Target for one that no package could have.
func external(specifier string) Target {
	fromCDN := isURL(specifier)
	if fromCDN {
		specifier, _, _ = strings.Cut(cdnRoot().ReplaceAllString(specifier, ""), "?")
	}
	for _, registry := range []string{"npm:/", "npm:", "jsr:/", "jsr:"} {
		specifier = strings.TrimPrefix(specifier, registry)
	}
	parts := packageName.FindStringSubmatch(specifier)
	if parts == nil || ownAlias.MatchString(specifier) {
		return Target{}
	}
	target := Target{Package: parts[1], Subpath: withoutExtension(parts[2])}
	if !fromCDN {
		return target
	}
	if target.Package == "std" {
		// deno.land/std/http became jsr:@std/http.
		module, rest, _ := strings.Cut(target.Subpath, "/")
		target = Target{Package: "@std/" + module, Subpath: rest}
	}
	if isMainFile(target.Subpath) {
		target.Subpath = ""
	}
	return target
}

// isMainFile reports whether the path in a CDN's URL only spells out a
// package's main module.
func isMainFile(subpath string) bool {
	first, _, _ := strings.Cut(subpath, "/")
	return slices.Contains([]string{"mod", "index", "+esm", "dist", "deno", "denonext", "es2022"}, first)
}
