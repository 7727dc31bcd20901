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
	byKey map[siteKey]*Call
	// at holds the calls of one site: one for each name that it is given.
	at map[source.Span][]*Call
}

type siteKey struct {
	at     source.Span
	object catalog.Name
	detail string
}

func (s *sites) record(site Call, client Client) *Call {
	key := siteKey{site.At, site.Object, site.Bucket}
	if site.SQL != nil {
		key.detail = site.SQL.Value
	}
	call := s.byKey[key]
	if call == nil {
		call = &site
		s.byKey[key], s.at[site.At] = call, append(s.at[site.At], call)
	}
	if client.Role != RoleUnknown && !slices.ContainsFunc(call.Clients, func(c Client) bool { return c.Role == client.Role }) {
		call.Clients = append(call.Clients, client)
	}
	return call
}

// extend grows a call's span to a later method of the same chain.
func (*sites) extend(call *Call, method source.Span) {
	if method.File == call.At.File && method.Start == call.At.Start {
		call.At.End = max(call.At.End, method.End)
	}
}

func (c *Call) isNamed() bool { return c.Object.Name != "" || c.Kind != TableCall && c.Kind != RPCCall }

func (c *Call) isResolved() bool { return c.isNamed() && len(c.Clients) > 0 }

// unresolved lists the sites whose client or name no run has shown.
func (s *sites) unresolved() (spans []source.Span) {
	for at, calls := range s.at {
		if !slices.ContainsFunc(calls, (*Call).isResolved) {
			spans = append(spans, at)
		}
	}
	slices.SortFunc(spans, source.Span.Compare)
	return spans
}

// calls lists the calls in source order, with a gap for each that is not resolved.
func (s *sites) calls() (all []*Call, gaps []finding.Gap) {
	for _, calls := range s.at {
		named := slices.ContainsFunc(calls, (*Call).isNamed)
		for _, call := range calls {
			if call.isNamed() || !named {
				all = append(all, call)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *Call) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Object.String(), b.Object.String()), cmp.Compare(a.Bucket, b.Bucket))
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
