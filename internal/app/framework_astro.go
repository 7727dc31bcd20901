package app

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/script"
)

const astroName = "Astro"

func astroFramework() framework {
	return framework{
		words: []string{"astro:actions", "APIRoute", "APIContext"}, library: addAstro, jobs: astroJobs,
		global: func(m *machine, name string) value {
			if name != "Astro" {
				return nil
			}
			return currentEvent(m, nil)
		},
	}
}

// An astroAction is what defineAction makes.
type astroAction struct{ options value }

func addAstro(l library) {
	l.add("astro:middleware astro", "defineMiddleware", firstArgument)
	l.add("astro:middleware astro", "sequence", sequence)
	l.add("astro:actions", "ActionError", gives(one(failure)))
	l.add("astro:actions", "defineAction", func(_ *machine, call *invocation) value { return one(&astroAction{call.arg(0)}) })
}

func astroJobs(p *program) (jobs []job) {
	for _, file := range p.sources {
		add := func(run func(m *machine, mod *module)) { jobs = append(jobs, fileJob(astroName, file, run)) }
		uses := func(words ...string) bool {
			return slices.ContainsFunc(words, p.marks[file].has) || p.manifests.DependsOn(file, "astro")
		}
		if root, rest, ok := p.under(file, "src/actions"); ok && stem(rest) == "index" && uses("astro:actions") {
			add(func(m *machine, mod *module) {
				server, at := m.exported(mod, "server")
				m.astroActions(root, mod, at, server, nil)
			})
		} else if root, rest, ok := p.under(file, "src/pages"); ok && path.Ext(file) == ".astro" {
			add(func(m *machine, mod *module) { m.astroPage(root, mod, fileRoute(stem(rest))) })
		} else if ok && isCode(file) && uses("APIRoute", "APIContext") {
			add(func(m *machine, mod *module) { m.astroEndpoints(root, mod, fileRoute(stem(rest))) })
		}
	}
	return jobs
}

func (m *machine) astroEndpoints(root string, mod *module, route string) {
	for _, name := range append(slices.Clone(httpMethods), "ALL") {
		if handler, at := m.exported(mod, name); handler != nil {
			m.serve(mod, at, Entry{Framework: astroName, Method: strings.Replace(name, "ALL", "ANY", 1), Route: route}, func(r *request) value {
				return m.invoke(handler, r.from, m.astroContext(root, r))
			})
		}
	}
}

// astroPage runs the frontmatter as the body of a function. The markup is not
// read, so whatever the frontmatter declares is taken to be shown.
func (m *machine) astroPage(root string, mod *module, route string) {
	if mod.file.Frontmatter.End == 0 || m.exports(mod, "getStaticPaths") {
		return
	}
	if prerender, _ := m.exported(mod, "prerender"); prerender.may(yes) {
		return
	}
	body := &script.Node{Kind: script.Block, Range: mod.file.Frontmatter}
	shown := &script.Node{Kind: script.Array}
	for _, n := range mod.file.Body {
		if n.End > mod.file.Frontmatter.End {
			break
		}
		body.Kids = append(body.Kids, n)
		if n.Is(script.Declare) {
			for _, name := range n.Kids[0].Bound() {
				shown.Kids = append(shown.Kids, &script.Node{Kind: script.Name, Text: name})
			}
		}
	}
	if len(body.Kids) == 0 {
		return
	}
	at := body.Kids[0].Range
	body.Kids = append(body.Kids, &script.Node{Kind: script.Return, Kids: []*script.Node{shown}})
	page := &closure{node: &script.Node{Kind: script.Function, Range: at, Kids: []*script.Node{body}}, scope: &scope{module: mod}}
	m.serve(mod, at, Entry{Framework: astroName, Method: "PAGE", Route: route}, func(r *request) value {
		m.astroContext(root, r)
		return m.invoke(one(page), r.from)
	})
}

func (m *machine) astroActions(root string, mod *module, at script.Range, actions value, names []string) {
	if action, ok := first[*astroAction](actions); ok {
		m.serve(mod, at, Entry{Framework: astroName, Method: "ACTION", Route: "/_actions/" + strings.Join(names, ".")}, func(r *request) value {
			input := r.sent("body")
			if len(m.member(action.options, "input").present()) > 0 {
				input = m.validated(input)
			}
			return m.invoke(m.member(action.options, "handler"), r.from, input, m.astroContext(root, r))
		})
	}
	group, ok := first[*object](actions)
	if !ok || len(names) > maxNesting {
		return
	}
	for _, name := range group.keys {
		if f := group.field(name); f.at.node != nil {
			m.astroActions(root, m.module(f.at.file.Path), f.at.node.Range, f.initial, append(slices.Clip(names), name))
		}
	}
}

// astroContext makes the context, and passes it through the middleware.
func (m *machine) astroContext(root string, r *request) value {
	r.event = one(r.context(map[string]value{
		"request": r.web(), "url": r.sent("url"), "params": r.sent("params"), "cookies": r.sent("cookies"), "locals": one(r.context(nil)),
		"redirect": function(responds), "rewrite": function(responds), "props": one(computed),
	}))
	mod := m.moduleAt(path.Join(root, "src/middleware"), path.Join(root, "src/middleware/index"))
	if middleware, _ := m.exported(mod, "onRequest"); middleware != nil {
		m.throughHooks(middleware, 0, func(next value) []value { return []value{r.event, next} })
	}
	return r.event
}
