package app

import (
	"fmt"
	"hash/crc32"
	"slices"
)

// maxShares bounds the jobs among which one app's routes are shared out. Each
// must build the whole app again, and an edit to a handler repeats only one.
const maxShares = 8

// A share is some routes of one router that no other mounts.
type share struct {
	top routerID
	// roots are the files that must run to build it, in order.
	roots  []string
	routes []*sharedRoute
}

type sharedRoute struct {
	// index is its place among the router's routes.
	index int
	// paths are its own, and those at which other apps mount it behind the same checks.
	paths []string
}

// routerJobs runs every route of one dialect, whose routers some files make.
func (p *program) routerJobs(d *dialect, files []string) (jobs []job) {
	if len(files) == 0 {
		return nil
	}
	// An edge function may get its router from another file.
	files = slices.Concat(p.edgeFiles(), files)
	for _, s := range plan(p, fmt.Sprint(d.name, files), func(m *machine) []*share { return m.shareRoutes(d, files) }) {
		name := fmt.Sprint(d.name, s.top, s.roots)
		for _, r := range s.routes {
			name += fmt.Sprint(*r)
		}
		jobs = append(jobs, job{name, func(m *machine) { m.serveShare(s) }})
	}
	return jobs
}

func (m *machine) shareRoutes(d *dialect, files []string) (shares []*share) {
	m.runRouters(files)
	seen, listed := map[string]*sharedRoute{}, map[string]bool{}
	for _, top := range m.routers {
		if top.dialect.name != d.name || top.mounted {
			continue
		}
		routes, roots := m.routesOf(top)
		roots = inOrderOf(files, roots)
		var ofTop [maxShares]*share
		for i, r := range routes {
			key, listing := m.routeKey(top, r), fmt.Sprint(r.at.span(), r.method, r.path)
			isListed := listed[listing]
			listed[listing] = true
			if same := seen[key]; same != nil {
				if !isListed {
					same.paths = append(same.paths, r.path)
				}
				continue
			}
			n := crc32.ChecksumIEEE([]byte(r.at.file.Path)) % maxShares
			if ofTop[n] == nil {
				ofTop[n] = &share{top: top.id, roots: roots}
				shares = append(shares, ofTop[n])
			}
			seen[key] = &sharedRoute{i, []string{r.path}}
			ofTop[n].routes = append(ofTop[n].routes, seen[key])
		}
	}
	return shares
}

// inOrderOf lists each of some files once: those that order has, and then the others.
func inOrderOf(order, files []string) (sorted []string) {
	left := map[string]bool{}
	for _, file := range files {
		left[file] = true
	}
	for _, file := range slices.Concat(order, files) {
		if left[file] {
			sorted, left[file] = append(sorted, file), false
		}
	}
	return sorted
}

// routeKey is the same for a route that several apps mount behind the same checks, which is run once.
func (m *machine) routeKey(top *router, r endpoint) string {
	key := fmt.Sprint(r.at.span(), r.method, m.verifiesTokens(top), top.partial)
	for _, l := range m.middlewareOf(r, top.dialect) {
		if c, ok := first[*closure](l.handlers[0]); ok {
			key += fmt.Sprint(c.place().span())
		} else {
			key += fmt.Sprint(l.at.span())
		}
	}
	return key
}

func (m *machine) serveShare(s *share) {
	m.runRouters(s.roots)
	var routes []endpoint
	i := slices.IndexFunc(m.routers, func(r *router) bool { return r.id == s.top })
	if i >= 0 {
		routes, _ = m.routesOf(m.routers[i])
	}
	for _, shared := range s.routes {
		if shared.index >= len(routes) || routes[shared.index].path != shared.paths[0] {
			m.gap(s.top.root, "the routes of this router depend on the order in which files run, so some were not followed")
			continue
		}
		entry := m.serveRoute(m.routers[i], routes[shared.index])
		for _, path := range shared.paths[1:] {
			again := *entry
			again.Route = path
			m.entries = append(m.entries, &again)
		}
	}
}
