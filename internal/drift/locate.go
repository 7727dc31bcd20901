package drift

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/live"
	"github.com/rlsvet/rlsvet/internal/sqlequal"
)

// Locate tells a live catalog which statements made it, wherever it agrees with
// the replayed one. Findings then point at files, and ignore comments hold.
// What differs stays nowhere.
func Locate(snapshot *live.Snapshot, replayed *catalog.Catalog) {
	l := locator{pair: pair[*catalog.Catalog]{replayed, snapshot.Catalog}, ids: map[catalog.ID]catalog.ID{}}
	for name, have := range l.have.Schemas {
		if want := l.want.Schemas[name]; want != nil {
			have.CreatedAt, have.ACL, l.ids[want.ID] = want.CreatedAt, locateGrants(want.ACL, have.ACL), have.ID
		}
	}
	for name, have := range l.have.Relations {
		if want := l.want.Relations[name]; want != nil && want.Kind == have.Kind {
			l.relation(pair[*catalog.Relation]{want, have})
		}
	}
	for _, f := range match(l.want.SortedFunctions(), l.have.SortedFunctions(), functionKey) {
		if f.want != nil && f.have != nil {
			l.function(f.want, f.have)
		}
	}
	for id, want := range l.want.Buckets {
		// The migrations' word is the best there is when the role may not read the buckets.
		if have := l.have.Buckets[id]; !snapshot.BucketsKnown || have != nil && have.Public == want.Public {
			l.have.Buckets[id] = want
		}
	}
	l.attempts()
}

type locator struct {
	pair[*catalog.Catalog]
	ids map[catalog.ID]catalog.ID // from the replayed catalog to the live one
}

func (l locator) relation(t pair[*catalog.Relation]) {
	want, have := t.want, t.have
	l.ids[want.ID], have.ACL, have.Origin = have.ID, locateGrants(want.ACL, have.ACL), origin(want.Origin, have.Origin)
	// A finding about a table's RLS falls back on its CREATE, which must not be blamed for a later edit.
	if want.RLS == have.RLS && want.SecurityInvoker == have.SecurityInvoker {
		have.CreatedAt, have.RLSSetAt = want.CreatedAt, want.RLSSetAt
	}
	if want.Query != nil && have.Query != nil {
		if sqlequal.Compare(sqlequal.Query(l.want, want.Query.SQL), sqlequal.Query(l.have, have.Query.SQL)) == sqlequal.Different {
			have.CreatedAt = nowhere
		} else {
			have.Query.SetAt = want.Query.SetAt
		}
	}
	both(want.Columns, have.Columns, columnKey, func(want, have *catalog.Column) {
		have.CreatedAt, have.ACL = want.CreatedAt, locateGrants(want.ACL, have.ACL)
	})
	both(want.Triggers, have.Triggers, triggerKey, func(want, have *catalog.Trigger) { have.CreatedAt = want.CreatedAt })
	both(want.Policies, have.Policies, policyKey, func(want, have *catalog.Policy) { l.policy(t, want, have) })
}

func (l locator) policy(t pair[*catalog.Relation], want, have *catalog.Policy) {
	if want.Permissive != have.Permissive || want.Commands != have.Commands || !slices.Equal(want.Roles, have.Roles) ||
		max(compareExprs(l.pair, t, want.Using, have.Using), compareExprs(l.pair, t, want.WithCheck, have.WithCheck)) == sqlequal.Different {
		return
	}
	have.CreatedAt, have.RolesSetAt = want.CreatedAt, want.RolesSetAt
	if have.Using != nil {
		have.Using.SetAt = want.Using.SetAt
	}
	if have.WithCheck != nil {
		have.WithCheck.SetAt = want.WithCheck.SetAt
	}
}

func (l locator) function(want, have *catalog.Function) {
	l.ids[want.ID], have.ACL, have.Origin = have.ID, locateGrants(want.ACL, have.ACL), origin(want.Origin, have.Origin)
	verdict := sqlequal.CompareBodies(
		sqlequal.Body{Catalog: l.want, Function: want},
		sqlequal.Body{Catalog: l.have, Function: have},
	)
	if verdict == sqlequal.Different || want.SecurityDefiner != have.SecurityDefiner || settingsOf(want) != settingsOf(have) {
		return
	}
	have.DefinedAt = want.DefinedAt
	// Places within a body are offsets into its text, which may differ in its line endings.
	if verdict == sqlequal.Same {
		have.Body, have.BodyAt = want.Body, want.BodyAt
	}
}

// origin takes replay's word on who made an object, which a database does not record.
func origin(replayed, guessed catalog.Origin) catalog.Origin {
	if replayed == catalog.FromElsewhere {
		return guessed
	}
	return replayed
}

// locateGrants returns the live ACL, with each privilege under the statement that gave it, if one did.
func locateGrants(want, have catalog.ACL) catalog.ACL {
	held, explained := byGrantee(have), byGrantee(want)
	var located catalog.ACL
	for _, g := range want {
		if g.Privileges &= held[g.Grantee]; g.Privileges != 0 {
			located = append(located, g)
		}
	}
	for _, g := range have {
		if g.Privileges &^= explained[g.Grantee]; g.Privileges != 0 {
			// Where a migration revoked the default, somebody has granted it again by hand.
			g.Default = g.Default && g.Privileges == catalog.Maintain
			located = append(located, g)
		}
	}
	return located
}

// attempts carries over the revokes and drops that were meant to end access.
func (l locator) attempts() {
	for _, revoke := range l.want.Revokes {
		if revoke.Object = l.ids[revoke.Object]; revoke.Object != 0 {
			l.have.Revokes = append(l.have.Revokes, revoke)
		}
	}
	for _, drop := range l.want.MissedDrops {
		if drop.Table = l.ids[drop.Table]; drop.Table != 0 {
			l.have.MissedDrops = append(l.have.MissedDrops, drop)
		}
	}
}
