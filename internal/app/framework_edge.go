package app

import (
	"path"
	"strings"

	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/script"
	"github.com/rlsvet/rlsvet/internal/source"
)

// EdgeFunctions is the Framework of a Supabase edge function.
const EdgeFunctions = "Edge Functions"

func edgeFramework() framework {
	return framework{library: addEdge, jobs: edgeJobs}
}

func addEdge(l library) {
	serve := func(m *machine, call *invocation) value {
		for _, arg := range call.args {
			if handler := m.union(arg, m.member(arg.filter(is[*object]), "handler")).filter(isHandler); len(handler) > 0 {
				m.served = append(m.served, served{handler, call.place})
			}
		}
		return nothing
	}
	l.add("", "Deno.serve", serve)
	l.add("@std/http sift", "serve", serve)
	l.add("@supabase/server", "withSupabase", withSupabase)
	l.add("@supabase/server", "createSupabaseContext verifyAuth verifyCredentials", func(m *machine, call *invocation) value {
		test, proved, context := m.supabaseContext(call.arg(1), call)
		return result(test, proved, context, one(null))
	})
	l.add("@supabase/server", "createAdminClient", clientOf(RoleService))
	l.add("@supabase/server", "createContextClient", clientOf(RoleCaller))
}

// A served handler is one that was given to a server.
type served struct {
	handler value
	at      place
}

// edgeFunction returns the name and the config of the function that starts at a file.
func (s *setup) edgeFunction(file string) (name string, settings project.EdgeFunction, ok bool) {
	for _, p := range s.projects {
		for other, function := range p.Settings.Functions {
			if function.Entrypoint == file && (!ok || other < name) {
				name, settings, ok = other, function, true
			}
		}
	}
	if ok {
		return name, settings, true
	}
	folder := source.Dir(file)
	name = path.Base(folder)
	if stem(path.Base(file)) != "index" || !strings.HasSuffix(path.Dir(folder), "supabase/functions") || strings.HasPrefix(name, "_") {
		return "", settings, false
	}
	for _, p := range s.projects {
		if p.Dir == path.Dir(path.Dir(folder)) {
			settings = p.Settings.Functions[name]
		}
	}
	return name, settings, settings.Entrypoint == ""
}

// findEdgeFiles lists the files at which an edge function that is deployed starts.
func (p *program) findEdgeFiles() (files []string) {
	configured := map[string]bool{}
	for _, project := range p.projects {
		for _, function := range project.Settings.Functions {
			configured[function.Entrypoint] = true
		}
	}
	for _, file := range p.sources {
		if !configured[file] && !strings.Contains(file, "supabase/functions/") {
			continue
		}
		if _, settings, ok := p.edgeFunction(file); ok && !settings.Disabled {
			files = append(files, file)
		}
	}
	return files
}

func edgeJobs(p *program) (jobs []job) {
	for _, file := range p.edgeFiles() {
		jobs = append(jobs, fileJob(EdgeFunctions, file, (*machine).serveEdgeFunction))
	}
	return jobs
}

func (m *machine) serveEdgeFunction(mod *module) {
	name, settings, _ := m.edgeFunction(mod.file.Path)
	m.start(mod, true)
	if exported, at := m.exported(mod, script.Default); exported != nil && len(m.served) == 0 {
		m.isolated(mod, func() {
			handler := m.union(exported, m.member(exported.filter(is[*object]), "fetch")).filter(isHandler)
			m.served = append(m.served, served{handler, place{mod.file, &script.Node{Range: at}}})
		})
	}
	for _, s := range m.served {
		if at := s.at.node.Range; len(s.handler) > 0 {
			if s.at.file != mod.file {
				at = mod.file.Body[len(mod.file.Body)-1].Range
			}
			m.servePerMethod(mod, at, Entry{Framework: EdgeFunctions, Method: "ANY", Route: "/functions/v1/" + name}, func(r *request) value {
				// The gateway checks the signature, but the anon key passes it too.
				r.tokenVerified = !settings.SkipsJWT
				r.input.member("url").member("pathname").sample = ""
				return m.invoke(s.handler, r.from, r.web(), one(computed))
			})
		}
	}
}

func withSupabase(_ *machine, wrapping *invocation) value {
	return function(func(m *machine, call *invocation) value {
		_, proved, context := m.supabaseContext(wrapping.arg(0), wrapping)
		m.throwUnless(proved)
		if handler := wrapping.callbacks(); len(handler) > 0 {
			return m.invoke(handler, call, call.arg(0), context)
		}
		// As middleware it leaves the context on the request.
		m.store(m.union(call.arg(0), m.member(call.arg(0), "var").filter(is[*object])), "supabaseContext", context, call.place)
		return m.invoke(call.callbacks(), call)
	})
}

// supabaseContext checks the caller as @supabase/server does: any of the listed modes admits them.
func (m *machine) supabaseContext(options value, call *invocation) (test *fact, proved facts, context value) {
	options = options.filter(is[*object])
	modes := m.rows(m.union(m.member(options, "auth"), m.member(options, "allow"))).texts()
	if len(modes) == 0 {
		modes = []string{"user"}
	}
	var user, mode value
	for _, spelled := range modes {
		name, _, _ := strings.Cut(spelled, ":")
		admitted, claims := facts{m.newTest()}, one(null)
		switch name {
		case "user":
			_, proved, identity := m.verification(GuardUser, call)
			admitted, claims = admitted.and(proved), identity
		case "secret":
			admitted = admitted.and(m.proof(Guard{Kind: GuardSecret, At: call.span()}))
		}
		user, mode = m.union(user, claims.given(admitted)), m.union(mode, value{{text(name), admitted}})
	}
	return m.newTest(), m.common(mode), one(record(map[string]value{
		"supabase": one(newClient(RoleCaller, call.place)), "supabaseAdmin": one(newClient(RoleService, call.place)),
		"userClaims": user, "jwtClaims": user, "claims": user, "authMode": mode, "authType": mode,
	}))
}
