package bundle

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/modules"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A framework says what an app that is built with it sends to the browser.
// Patterns match paths relative to the app's package.json.
type framework struct {
	name string
	// packages are the dependencies that give it away.
	packages []string
	// prefixes mark the environment variables that it inlines.
	prefixes []string
	// ships matches the files where browser code starts, unless except does.
	ships, except lazy.Regexp
	// serverExports are removed from those files, with all that only they use.
	serverExports []string
	// serverOnly matches the files that it refuses to bundle.
	serverOnly lazy.Regexp
}

var (
	nextJS = &framework{
		name: "Next.js", packages: []string{"next"}, prefixes: []string{"NEXT_PUBLIC_"},
		ships:         lazy.Compile(`^(src/)?(pages/|instrumentation-client\.)`),
		except:        lazy.Compile(`^(src/)?pages/(api/|api\.|_document\.)`),
		serverExports: []string{"getServerSideProps", "getStaticProps", "getStaticPaths"},
	}
	svelteKit = &framework{
		name: "SvelteKit", packages: []string{"@sveltejs/kit"}, prefixes: []string{"PUBLIC_", "VITE_"},
		ships:      lazy.Compile(`^src/(routes/.*(\.svelte|\+(page|layout)\.[jt]s)|hooks(\.client)?\.[jt]s|service-worker.*)$`),
		serverOnly: lazy.Compile(`^src/lib/server/|\.server\.[jt]s$`),
	}
	reactRouter = &framework{
		name: "React Router", packages: []string{"@react-router/dev", "@react-router/node", "@remix-run/react", "@remix-run/dev", "@remix-run/node"}, prefixes: []string{"VITE_"},
		ships:         lazy.Compile(`^(app|src)/(root\.|entry\.client\.|routes/[^/]+$|routes/.*(\.[jt]sx|/route\.[jt]s)$)`),
		except:        lazy.Compile(`[./]server[./]`),
		serverExports: []string{"loader", "action", "headers", "middleware", "unstable_middleware"},
		serverOnly:    lazy.Compile(`\.server(/|\.[jt]sx?$)`),
	}
	astro = &framework{name: "Astro", packages: []string{"astro"}, prefixes: []string{"PUBLIC_"}, ships: lazy.Compile(`\.astro$`)}
	vite  = &framework{name: "Vite", packages: []string{"vite"}, prefixes: []string{"VITE_"}, ships: lazy.Compile(`^((client/)?src/(main\.[jt]s|(pages|routes)/.*\.([jt]sx|vue|svelte))|((client/)?src/)?(main|index|App)\.([jt]sx|vue|svelte))$`)}

	// frameworks lists those that build on another before it.
	frameworks = []*framework{
		nextJS, svelteKit, reactRouter, astro,
		{
			name: "TanStack Start", packages: []string{"@tanstack/react-start", "@tanstack/solid-start", "@tanstack/start"}, prefixes: []string{"VITE_"},
			ships:         lazy.Compile(`^(src|app)/(routes/|(router|client)\.[jt]sx?$)`),
			except:        lazy.Compile(`/-|\.server\.`),
			serverExports: []string{"ServerRoute", "APIRoute"},
		},
		{
			name: "Nuxt", packages: []string{"nuxt"}, prefixes: []string{"VITE_"},
			ships:  lazy.Compile(`^(app/|src/)?((app|error)\.vue|(pages|layouts|components)/.*\.vue|(composables|stores|plugins|middleware)/[^/]+)$`),
			except: lazy.Compile(`\.server\.`),
		},
		{
			name: "Expo", packages: []string{"expo", "react-native"}, prefixes: []string{"EXPO_PUBLIC_"},
			ships:  lazy.Compile(`^((src/)?(app/.*|App\.[jt]sx?)|index\.[jt]sx?)$`),
			except: lazy.Compile(`\+(api|html|middleware)\.`),
		},
		{name: "Gatsby", packages: []string{"gatsby"}, prefixes: []string{"GATSBY_"}, ships: lazy.Compile(`^(src/(pages|templates)/|gatsby-browser\.)`), serverExports: []string{"getServerData"}},
		{name: "Create React App", packages: []string{"react-scripts"}, prefixes: []string{"REACT_APP_"}, ships: lazy.Compile(`^src/index\.[jt]sx?$`)},
		{name: "Vue CLI", packages: []string{"@vue/cli-service"}, prefixes: []string{"VUE_APP_"}, ships: lazy.Compile(`^src/main\.[jt]s$`)},
		{name: "Angular", packages: []string{"@angular/core"}, prefixes: []string{"NG_APP_"}, ships: lazy.Compile(`^src/main\.ts$`)},
		vite,
	}

	// library stands for whatever app uses a package of client components.
	library = &framework{name: "React", prefixes: []string{"NEXT_PUBLIC_", "VITE_", "EXPO_PUBLIC_"}}

	serverComponentFile = lazy.Compile(`^(src/)?app/(.*/)?(page|layout|template|loading|not-found|default)\.[jt]sx?$`)
	clientRouteFile     = lazy.Compile(`^(src/)?app/(.*/)?(global-)?error\.[jt]sx?$`)
	htmlScript          = lazy.Compile(`(?i)<script[^>]*\ssrc=["']([^"':]+)["']`)
)

// A site is one app: a framework, and the folder of its package.json.
type site struct {
	*framework
	dir string
}

// siteOf returns the app that a file belongs to.
func (a *Analysis) siteOf(file string) site {
	pkg := a.in.Modules.PackageOf(file)
	s, known := a.sites[pkg]
	if !known {
		s = siteIn(pkg)
		a.sites[pkg] = s
	}
	return s
}

func siteIn(pkg *modules.Package) site {
	for _, f := range frameworks {
		if slices.ContainsFunc(f.packages, pkg.DependsOn) {
			return site{f, pkg.Dir}
		}
	}
	if pkg == nil {
		return site{library, "."}
	}
	return site{library, pkg.Dir}
}

func (s site) matches(pattern lazy.Regexp, file string) bool {
	return pattern != nil && source.Within(file, s.dir) && pattern.MatchString(strings.TrimPrefix(file, s.dir+"/"))
}

// A root is a file that a framework loads by itself.
type root struct {
	file string
	site site
	// byDirective marks a "use client" file, which is shipped only if something imports it.
	byDirective bool
}

func (a *Analysis) browserRoots() []root {
	named := a.scriptsOfPages()
	for _, file := range a.in.Sources {
		if s := a.siteOf(file); s.framework == reactRouter && strings.HasPrefix(path.Base(file), "routes.") {
			a.configuredRoutes(file, named)
		}
	}
	var roots []root
	for _, file := range a.in.Sources {
		s := a.siteOf(file)
		switch {
		case named[file], s.matches(s.ships, file) && !s.matches(s.except, file):
			roots = append(roots, root{file: file, site: s})
		case a.linked(file).isClient():
			roots = append(roots, root{file: file, site: s, byDirective: true})
		}
	}
	return roots
}

// scriptsOfPages returns the files that the index.html of a single-page app loads.
func (a *Analysis) scriptsOfPages() map[string]bool {
	scripts := map[string]bool{}
	for _, page := range a.in.Tree.Paths() {
		if path.Base(page) != "index.html" {
			continue
		}
		text, _ := a.in.Tree.Text(page)
		for _, m := range htmlScript().FindAllStringSubmatch(text, -1) {
			scripts[path.Join(path.Dir(page), m[1])] = true
		}
	}
	return scripts
}

// configuredRoutes adds the modules that React Router's routes.ts names.
func (a *Analysis) configuredRoutes(config string, into map[string]bool) {
	a.walkFile(config, func(n *script.Node) bool {
		if n.Is(script.String) {
			into[path.Join(path.Dir(config), n.Text)] = true
		}
		return true
	})
}

func (a *Analysis) walkFile(file string, visit func(*script.Node) bool) {
	if facts := a.in.Files.Load(file); facts != nil {
		for _, n := range facts.Body {
			n.Walk(visit)
		}
	}
}

// isEndpoint reports whether the browser gets stubs in place of a file's
// exports: Next.js server actions, and SvelteKit's remote functions.
func (a *Analysis) isEndpoint(f *linkedFile) bool {
	stem := strings.TrimSuffix(path.Base(f.path), path.Ext(f.path))
	return f.directive == "server" || (stem == "remote" || strings.HasSuffix(stem, ".remote")) && a.siteOf(f.path).framework == svelteKit
}
