package bundle

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/modules"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
)

// An Exposure says how close a service key comes to the browser.
type Exposure uint8

// The exposures.
const (
	// Shipped means that the key's value is sent to the browser.
	Shipped Exposure = iota
	// Public means that it would be, as soon as browser code read the variable.
	Public
	// Imported means that browser code takes along code that reads the key, which
	// finds the variable empty there.
	Imported
)

// A Key is a service key in or near browser code.
type Key struct {
	Exposure Exposure
	// At is the place to change.
	At source.Span
	// Name is the variable, or "" for a key that is written in the source.
	Name string
	// Cause completes "because": "Vite inlines variables that start with VITE_".
	Cause string
	// Path leads to the browser code that reads the key. It is the zero Path if none does.
	Path Path
}

// Keys lists the service keys that reach the browser, or nearly do.
func (a *Analysis) Keys() []Key {
	settings := a.readSettings()
	var exposed, imported []Key
	within := a.leadingTo(search{
		roots: a.roots(), stop: a.isEndpoint,
		marked: func(f *linkedFile) bool { return f.holdsKey || len(f.keyNames) > 0 },
		inCode: func(at visit, code *script.Node) bool { return len(a.keyReads(at.File, code)) > 0 },
	})
	for _, r := range a.roots() {
		walk{Analysis: a, root: r, browser: true, within: within, onCode: func(at visit, code *script.Node) {
			for _, read := range a.keyReads(at.File, code) {
				key := settings.judge(r.site, read)
				key.Path = at.path(r, read.Range)
				switch {
				case key.Cause != "" && at.used:
					key.At = cmp.Or(key.At, key.Path.End)
					exposed = append(exposed, key)
				case read.name != "" && (at.Path == r.file && read.fromEnv || a.feedsClient(at, code)):
					imported = append(imported, Key{Exposure: Imported, At: key.Path.Blame, Name: read.name, Path: key.Path})
				}
			}
		}}.start()
	}
	slices.SortStableFunc(exposed, func(a, b Key) int { return len(a.Path.Steps) - len(b.Path.Steps) })
	exposed = distinct(slices.Concat(exposed, settings.keys, a.keysInResponses(), a.publicVariables(settings)))
	imported = slices.DeleteFunc(imported, func(k Key) bool {
		// A public variable is reported as that.
		public := settings.judge(a.siteOf(k.Path.Root), keyRead{name: k.Name, fromEnv: true}).Cause != ""
		return slices.ContainsFunc(exposed, func(e Key) bool { return e.Path.End.File == k.Path.End.File || public && e.Name == k.Name })
	})
	// A file that reads the key twice is still one cause.
	first := map[string]source.Span{}
	for i, k := range imported {
		first[k.Path.End.File] = cmp.Or(first[k.Path.End.File], k.Path.End)
		imported[i].Path.End = first[k.Path.End.File]
	}
	return append(exposed, shortestPaths(imported, func(k Key) Path { return k.Path })...)
}

// distinct keeps one shipped key for each file and variable, and one public key
// for each variable that is not shipped.
func distinct(keys []Key) []Key {
	slices.SortStableFunc(keys, func(a, b Key) int { return cmp.Compare(a.Exposure, b.Exposure) })
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(keys, func(k Key) bool {
		here, anywhere := [2]string{k.Name, k.At.File}, [2]string{k.Name}
		repeated := seen[here] || k.Exposure == Public && seen[anywhere]
		seen[here], seen[anywhere] = true, true
		return repeated
	})
}

// A keyRead is an expression whose value is a service key.
type keyRead struct {
	script.Range
	// name is "" for a literal.
	name string
	// fromEnv tells an environment variable from a property that is named like one.
	fromEnv bool
}

func (a *Analysis) keyReads(file *script.File, code *script.Node) []keyRead {
	var reads []keyRead
	for _, read := range code.EnvReads() {
		if a.namesKey(read.Name) {
			reads = append(reads, keyRead{read.Range, read.Name, true})
		}
	}
	code.Walk(func(n *script.Node) bool {
		switch {
		case n.Is(script.String) && a.linked(file.Path).holdsKey && holdsKey(n.Text):
			reads = append(reads, keyRead{Range: n.Range})
		case n.Is(script.Member) && a.namesKey(n.Text) && !slices.ContainsFunc(reads, func(r keyRead) bool { return r.Range == n.Range }):
			reads = append(reads, keyRead{n.Range, n.Text, importOfEnv(file, n.Kids[0].Dotted()) != nil})
		case n.Is(script.Call) && len(n.Kids) > 1 && n.Kids[1].Is(script.String) && a.namesKey(n.Kids[1].Text):
			// A helper such as requireEnv.
			if callee := n.Kids[0].Dotted(); strings.Contains(strings.ToLower(callee), "env") && callee != "Deno.env.get" {
				reads = append(reads, keyRead{n.Range, n.Kids[1].Text, true})
			}
		case n.Is(script.Name):
			if imp := importOfEnv(file, n.Text); imp != nil && a.namesKey(imp.Name) {
				reads = append(reads, keyRead{n.Range, imp.Name, true})
			}
		}
		return true
	})
	return reads
}

// importOfEnv returns the import that binds a name, if it is from one of the
// modules through which frameworks give out environment variables.
func importOfEnv(file *script.File, local string) *script.Import {
	for i, imp := range file.Imports {
		if imp.Local == local && local != "" && hasAnyPrefix(imp.Specifier, "$env/", "$app/env/", "astro:env/", "@env") != "" {
			return &file.Imports[i]
		}
	}
	return nil
}

// hasAnyPrefix returns the first prefix that a text has, or "".
func hasAnyPrefix(text string, prefixes ...string) string {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return prefix
		}
	}
	return ""
}

// feedsClient tells code that reads a key for a client from a module that only
// lists settings, of which the browser wants others.
func (a *Analysis) feedsClient(at visit, code *script.Node) bool {
	isKeyAlone := code.Is(script.Declare) && !code.Kids[1].Is(script.Object) && !hasEffect(code)
	return a.makesClients(at.Path) || isKeyAlone && at.trail != nil && a.makesClients(at.trail.At.File)
}

func (a *Analysis) makesClients(file string) bool {
	return slices.ContainsFunc(a.linked(file).targets, func(target modules.Target) bool { return strings.HasPrefix(target.Package, "@supabase/") })
}

// publicVariables finds the key variables with a public name, wherever they are read.
func (a *Analysis) publicVariables(settings *settings) []Key {
	var keys []Key
	for _, file := range a.in.Sources {
		// Edge functions get their variables from the platform, whatever folder they are in.
		if len(a.linked(file).keyNames) == 0 || strings.Contains(file, "supabase/functions/") {
			continue
		}
		s, isPublic := a.siteOf(file), false
		for _, app := range settings.apps {
			// A package that is no app may be imported by any.
			inlines := func(name string) bool { return settings.judge(app, keyRead{name: name, fromEnv: true}).Cause != "" }
			if (s == app || s.framework == library) && slices.ContainsFunc(a.linked(file).keyNames, inlines) {
				s, isPublic = app, true
			}
		}
		if !isPublic {
			continue
		}
		facts := a.in.Files.Load(file)
		a.walkFile(file, func(code *script.Node) bool {
			for _, read := range a.keyReads(facts, code) {
				if key := settings.judge(s, read); key.Cause != "" && read.name != "" {
					key.Exposure, key.At = Public, cmp.Or(key.At, facts.Span(read.Range))
					keys = append(keys, key)
				}
			}
			return false
		})
	}
	return keys
}
