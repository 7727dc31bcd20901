package app

import (
	"path"
	"strings"

	"github.com/rlsvet/rlsvet/internal/script"
)

func vercelFramework() framework {
	return framework{library: func(library) {}, jobs: vercelJobs}
}

// vercelJobs runs the files in the api folder at a package's root, which
// Vercel serves for any framework. A name that starts with _ is not served.
func vercelJobs(p *program) (jobs []job) {
	for _, file := range p.sources {
		root, rest, ok := p.under(file, "api")
		if ok && isCode(file) && !strings.Contains("/"+rest, "/_") && p.tree.Has(path.Join(root, "package.json")) {
			jobs = append(jobs, fileJob("Vercel", file, func(m *machine, mod *module) { m.vercelFunction(mod, fileRoute("api/"+stem(rest))) }))
		}
	}
	return jobs
}

func (m *machine) vercelFunction(mod *module, route string) {
	entry := Entry{Framework: "Vercel", Route: route}
	for _, entry.Method = range httpMethods {
		if handler, at := m.exported(mod, entry.Method); handler != nil {
			m.serve(mod, at, entry, func(r *request) value { return m.invoke(handler, r.from, r.web()) })
		}
	}
	if handler, at := m.exported(mod, script.Default); takesRequest(handler) {
		entry.Method = "ANY"
		m.servePerMethod(mod, at, entry, func(r *request) value {
			// Rewrites often send many paths to one function, which tells them apart.
			r.input.member("url").member("pathname").sample = ""
			return m.invoke(handler, r.from, r.web(), one(&nodeResponse{one(r.context(nil))}))
		})
	}
}

// takesRequest tells a handler from a helper that a folder of the same name holds.
func takesRequest(handler value) bool {
	c, ok := first[*closure](handler)
	return ok && len(c.node.Kids) > 1 && strings.HasPrefix(strings.TrimPrefix(c.node.Kids[1].Text, "_"), "req")
}
