package bundle

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/secrets"
	"github.com/rlsvet/rlsvet/internal/source"
)

// settings is what the apps' config files make public.
type settings struct {
	apps []site
	// keys are the service keys that a config names.
	keys []Key
	// openings holds, for each app's folder, the variables that its config inlines.
	openings map[string][]opening
}

// An opening makes every variable with a prefix public.
type opening struct {
	prefix string
	at     source.Span
	cause  string
}

// judge says whether a read in an app's browser code would get the key's value.
// If not, the Key has no Cause. Its At is set when a config is to blame.
func (s *settings) judge(app site, read keyRead) Key {
	key := Key{Name: read.name}
	if read.name == "" {
		key.Cause = "it is written in the source"
	}
	// A property with such a name is the variable, whichever object passed it on.
	if prefix := hasAnyPrefix(read.name, app.prefixes...); prefix != "" {
		key.Cause = fmt.Sprintf("%s inlines variables that start with %s", app.name, prefix)
		return key
	}
	for _, o := range s.openings[app.dir] {
		if read.fromEnv && strings.HasPrefix(read.name, o.prefix) {
			key.At, key.Cause = o.at, o.cause
		}
	}
	return key
}

var assignment = lazy.Compile(`(?m)^(?:export )?(\w+) *= *(\S+)`)

// A keyVariable is a line of a .env file whose value is a service key.
type keyVariable struct {
	name string
	at   source.Span
}

func keyVariables(tree *source.Tree) []keyVariable {
	var found []keyVariable
	for _, file := range slices.Concat(tree.Paths(), tree.Ignored) {
		if !secrets.IsEnvFile(file) {
			continue
		}
		text, _ := tree.Text(file) // secret-committed reports one that cannot be read
		for _, m := range assignment().FindAllStringSubmatchIndex(text[:min(len(text), secrets.MaxEnvSize)], -1) {
			if holdsKey(text[m[4]:m[5]]) {
				found = append(found, keyVariable{text[m[2]:m[3]], source.Span{File: file, Start: m[2], End: m[3]}})
			}
		}
	}
	return found
}

// isMisnamed reports whether the variable has a public name that does not say what it holds.
func (v keyVariable) isMisnamed() bool {
	return !secrets.NamesServiceKey(v.name) && slices.ContainsFunc(frameworks, func(f *framework) bool { return hasAnyPrefix(v.name, f.prefixes...) != "" })
}

// nuxtKeys finds a service key in the variable that Nuxt's Supabase module sends to every page.
func (a *Analysis) nuxtKeys() []Key {
	var keys []Key
	for _, v := range a.variables {
		if (v.name == "SUPABASE_KEY" || v.name == "NUXT_PUBLIC_SUPABASE_KEY") && a.in.Modules.PackageOf(v.at.File).DependsOn("@nuxtjs/supabase") {
			keys = append(keys, Key{Exposure: Shipped, At: v.at, Name: v.name, Cause: "the Nuxt module sends that variable with every page"})
		}
	}
	return keys
}

// A configReader reads one config file of an app.
type configReader struct {
	*Analysis
	*settings
	file *script.File
	dir  string
}

func (a *Analysis) readSettings() *settings {
	s := &settings{keys: a.nuxtKeys(), openings: map[string][]opening{}}
	for _, file := range a.in.Sources {
		if app := a.siteOf(file); app.framework != library && !slices.Contains(s.apps, app) {
			s.apps = append(s.apps, app)
		}
	}
	for _, app := range s.apps {
		for _, name := range []string{"next.config", "vite.config", "nuxt.config", "astro.config", "app.config", "src/env"} {
			file := a.in.Modules.Resolve(path.Join(app.dir, "package.json"), "./"+name).File
			if file == "" || name != "vite.config" && len(a.linked(file).keyNames) == 0 {
				continue
			}
			r := configReader{a, s, a.in.Files.Load(file), app.dir}
			a.walkFile(file, func(n *script.Node) bool {
				if n.Is(script.Property) {
					r.option(name, n)
				}
				return true
			})
		}
	}
	return s
}

func (r configReader) option(config string, option *script.Node) {
	value := option.Kids[0]
	switch config + " " + option.Text {
	case "next.config env":
		r.inlined(value, "next.config inlines everything under env")
	case "vite.config define", "astro.config define":
		r.inlined(value, "Vite inlines everything under define")
	case "vite.config envPrefix", "astro.config envPrefix":
		value.Walk(func(n *script.Node) bool {
			if n.Is(script.String) {
				r.open(n.Text, n, "envPrefix makes Vite inline variables that start with "+n.Text)
			}
			return true
		})
	case "next.config publicRuntimeConfig", "nuxt.config public":
		r.sent(value, "the public runtime config is sent with every page")
	case "nuxt.config supabase":
		r.sent(property(value, "key"), "the Nuxt module sends its key option to the browser")
	case "app.config extra":
		r.sent(value, "Expo puts everything under extra in the app")
	default:
		if r.namesKey(option.Text) && declaresPublic(value) {
			const cause = "it is declared public"
			r.open(option.Text, option, cause)
			r.keys = append(r.keys, Key{Exposure: Public, At: r.file.Span(option.Range), Name: option.Text, Cause: cause})
		}
	}
}

// declaresPublic recognises SvelteKit's {public: true} and Astro's
// envField.string({context: "client"}).
func declaresPublic(declaration *script.Node) bool {
	if declaration.Is(script.Call) {
		declaration = declaration.Kids[len(declaration.Kids)-1]
	}
	public, context := property(declaration, "public"), property(declaration, "context")
	return public != nil && public.Text == "true" || context != nil && context.Text == "client"
}

// inlined reads an object whose values replace its keys wherever code names them.
func (r configReader) inlined(object *script.Node, cause string) {
	for _, entry := range object.Kids {
		if !entry.Is(script.Property) {
			continue
		}
		if entry.Text == "process.env" && !entry.Kids[0].Is(script.Object) && !entry.Kids[0].Is(script.String) {
			r.open("", entry, "define makes Vite inline all of process.env")
		}
		for _, read := range r.keyReads(r.file, entry) {
			key := Key{Exposure: Public, At: r.file.Span(entry.Range), Name: read.name, Cause: cause}
			if name := entry.Text[strings.LastIndex(entry.Text, ".")+1:]; r.namesKey(name) {
				r.open(name, entry, cause)
			} else {
				key.Exposure = Shipped // nobody gives it a second name but to use it
			}
			r.keys = append(r.keys, key)
		}
	}
}

// sent reads a value that goes to the browser whether or not any code uses it.
func (r configReader) sent(value *script.Node, cause string) {
	reads := r.keyReads(r.file, value)
	if len(reads) == 0 {
		// Nuxt fills an empty setting from the variable of its name.
		value.Walk(func(n *script.Node) bool {
			if n.Is(script.Property) && r.namesKey(n.Text) {
				reads = append(reads, keyRead{Range: n.Range, name: n.Text})
			}
			return true
		})
	}
	for _, read := range reads {
		r.keys = append(r.keys, Key{Exposure: Shipped, At: r.file.Span(read.Range), Name: read.name, Cause: cause})
	}
}

func (r configReader) open(prefix string, at *script.Node, cause string) {
	r.openings[r.dir] = append(r.openings[r.dir], opening{prefix, r.file.Span(at.Range), cause})
}

// property returns the value that an object literal gives a key, or nil.
func property(object *script.Node, key string) *script.Node {
	if object.Is(script.Object) {
		for _, entry := range object.Kids {
			if entry.Is(script.Property) && entry.Text == key {
				return entry.Kids[0]
			}
		}
	}
	return nil
}
