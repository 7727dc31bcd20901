package app

import (
	"cmp"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

// sites gathers what every run of a call site has shown.
type sites struct {
	// list is in the order in which they were found.
	list  []site
	byKey map[siteKey]*Call
}

// A site is one call with one of the names that it is given.
type site struct {
	key  siteKey
	call *Call
}

type siteKey struct {
	at     source.Span
	object catalog.Name
	detail string
}

func newSites() *sites { return &sites{byKey: map[siteKey]*Call{}} }

func (s *sites) record(call Call, client Client) *Call {
	key := siteKey{call.At, call.Object, call.Bucket}
	if call.SQL != nil {
		key.detail = call.SQL.Value
	}
	if s.byKey[key] == nil {
		s.merge(site{key, new(call)})
	}
	s.byKey[key].addClient(client)
	return s.byKey[key]
}

func (c *Call) addClient(client Client) {
	if client.Role != RoleUnknown && !slices.ContainsFunc(c.Clients, func(c Client) bool { return c.Role == client.Role }) {
		c.Clients = append(c.Clients, client)
	}
}

// merge adds what another job has seen of a site, and returns the Call that holds it all.
func (s *sites) merge(other site) *Call {
	call, more := s.byKey[other.key], other.call
	if call == nil {
		s.byKey[other.key], s.list = more, append(s.list, other)
		return more
	}
	call.At.End, call.Select = max(call.At.End, more.At.End), cmp.Or(call.Select, more.Select)
	call.Returns, call.MoreColumns = call.Returns || more.Returns, call.MoreColumns || more.MoreColumns
	for _, client := range more.Clients {
		call.addClient(client)
	}
	addText(&call.Filters, more.Filters...)
	addText(&call.Conditions, more.Conditions...)
	addText(&call.Columns, more.Columns...)
	return call
}

// byPlace holds the calls of each site: one for each name that it is given.
func (s *sites) byPlace() map[source.Span][]*Call {
	calls := make(map[source.Span][]*Call, len(s.list))
	for _, found := range s.list {
		calls[found.key.at] = append(calls[found.key.at], found.call)
	}
	return calls
}

func addText(texts *[]Text, more ...Text) {
	for _, t := range more {
		if !slices.ContainsFunc(*texts, func(e Text) bool { return e.Value == t.Value }) {
			*texts = append(*texts, t)
		}
	}
}

// extend grows a call's span to a later method of the same chain.
func (*sites) extend(call *Call, method source.Span) {
	if method.File == call.At.File && method.Start == call.At.Start {
		call.At.End = max(call.At.End, method.End)
	}
}

func (c *Call) isNamed() bool { return c.Object.Name != "" || c.Kind != TableCall && c.Kind != RPCCall }

func (c *Call) isResolved() bool { return c.isNamed() && len(c.Clients) > 0 }

// calls lists the calls in source order, with a gap for each that is not resolved.
func (s *sites) calls() (all []*Call, gaps []finding.Gap) {
	byPlace := s.byPlace()
	for _, found := range s.list {
		if found.call.isNamed() || !slices.ContainsFunc(byPlace[found.key.at], (*Call).isNamed) {
			all = append(all, found.call)
		}
	}
	slices.SortStableFunc(all, func(a, b *Call) int {
		if order := a.At.Compare(b.At); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Object.String(), b.Object.String()), cmp.Compare(a.Bucket, b.Bucket))
	})
	for _, call := range all {
		switch {
		case len(call.Clients) == 0:
			gaps = append(gaps, finding.Gap{At: call.At, Reason: "the client of this call could not be traced to its key, so its role is not known"})
		case !call.isNamed():
			gaps = append(gaps, finding.Gap{At: call.At, Reason: "the table or function of this call is not a constant"})
		}
	}
	return all, gaps
}
