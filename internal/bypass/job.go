package bypass

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
)

// This file knows the work that a request starts, but does not steer.

// isJob reports whether a write acts on what is due, or on what a scheduled job finds by itself.
func (p Purpose) isJob(use *app.Use, stake Stake) bool {
	return use.Call.Kind == app.TableCall && p.isServerPicked(use, maxCallDepth) &&
		(p.followsDue(use, maxCallDepth) || stake.Commands != catalog.Delete && (runsOnSchedule.MatchString(p.words) || p.followsFixedTenant(use, maxCallDepth)))
}

// followsFixedTenant reports whether the rows come from a read of one tenant that the code names.
func (p Purpose) followsFixedTenant(use *app.Use, depth int) bool {
	return depth > 0 && slices.ContainsFunc(p.leaders(use), func(leader *app.Use) bool {
		return slices.ContainsFunc(leader.Filters, isFixedTenant) || p.followsFixedTenant(leader, depth-1)
	})
}

func isFixedTenant(b app.Binding) bool {
	return tenantKey.MatchString(b.Name) && b.Origin == app.OriginServer && b.After == nil && !b.Optional
}

// isServerPicked reports whether the request can at most narrow the rows that the server picks.
func (p Purpose) isServerPicked(use *app.Use, depth int) bool {
	picks := use.Filters
	if CommandsOf(use)&catalog.Insert != 0 {
		picks = use.Values
	}
	return depth > 0 && !slices.ContainsFunc(picks, func(b app.Binding) bool {
		if leader := p.useOf(b.After); leader != nil && !isSent(b) {
			return !p.isServerPicked(leader, depth-1)
		}
		return b.Origin != app.OriginServer && (!b.Optional || !use.Due && !slices.ContainsFunc(picks, func(b app.Binding) bool { return b.Constant != "" || isFixedTenant(b) }))
	})
}

func (p Purpose) followsDue(use *app.Use, depth int) bool {
	return use.Due || depth > 0 && slices.ContainsFunc(p.leaders(use), func(leader *app.Use) bool { return p.followsDue(leader, depth-1) })
}
