package access

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// Intent returns whether a table's rows are meant to be private.
func (m *Model) Intent(table catalog.Name) Intent {
	// A parent is asked in turn, and tables may refer to each other.
	if m.intents.Busy() {
		return m.findIntent(table)
	}
	return m.kept.intent(table)
}

func (m *Model) findIntent(table catalog.Name) Intent {
	r := m.catalog.Relation(table)
	if r == nil {
		return Intent{}
	}
	return m.intents.Get(m.graph, table, Intent{}, func() Intent { return m.judgeIntent(r) })
}

func (m *Model) judgeIntent(r *catalog.Relation) Intent {
	intent := Intent{Public: m.config.Public.Tables.MatchObject(r.Name.String())}
	o, name := m.Ownership(r.Name), r.Name.Name
	// A shop's phone number is there to be read, and a customer's is not.
	aboutPeople := r.Name == AuthUsers || namedLikeProfileTable(name) || namedLikePrivateTable(name) || namedLikeInbox(name) ||
		namedLikePeople(name) || o.IsProfile && !isBusiness(r) || o.Membership != nil || namedLikeRequest(name)
	aboutPeople = aboutPeople && (!o.onlySigned() || !namedLikeOwnDetails(name) || namedForCustomer(name) || !isAnnounced(r))
	for _, c := range r.Columns {
		switch {
		case m.isSecret(r, c):
			intent.Secret = append(intent.Secret, c.Name)
		case namedLikePersonal(c.Name) && c.Type != "boolean" && aboutPeople:
			intent.Personal = append(intent.Personal, c.Name)
		}
	}
	return m.completeIntent(r, intent)
}

// isAnnounced reports whether the name of a policy for reading says that it is for everyone.
func isAnnounced(r *catalog.Relation) bool {
	return slices.ContainsFunc(r.Policies, func(p *catalog.Policy) bool { return p.Commands == catalog.Select && NamedForEveryone(p.Name) })
}

// isBusiness tells the page of an organisation that a user runs from the user's own profile.
func isBusiness(r *catalog.Relation) bool {
	has := func(fits func(string) bool) bool {
		return slices.ContainsFunc(r.Columns, func(c *catalog.Column) bool { return fits(c.Name) })
	}
	return namedLikeBusiness(r.Name.Name) || has(namedLikePremises) && !has(namedLikePerson)
}

// intentWithout judges a table as if it had no secret or personal column.
func (m *Model) intentWithout(r *catalog.Relation) Intent { return m.completeIntent(r, Intent{}) }

func (m *Model) completeIntent(r *catalog.Relation, intent Intent) Intent {
	o, name := m.Ownership(r.Name), r.Name.Name
	if intent.Public {
		intent.Published, intent.Why = true, "the config declares it public"
		return intent
	}
	if intent.Why = m.whyPrivate(r, o, intent); intent.Why != "" {
		intent.Private = true
		return intent
	}
	granting := slices.ContainsFunc(o.UserColumns, func(u UserColumn) bool { return u.Grants || namedLikeOwner(u.Column) })
	switch {
	case o.Parent != nil && (r.Column(o.Parent.Column).NotNull || !namedLikeReference(name)):
		intent.Published = m.Intent(o.Parent.Table).Published || namedLikePublicTable(name) || m.isShown(o.Parent.Table)
	case !o.Owned() || o.Parent != nil:
		intent.Published = !namedLikePrivateTable(name) || namedLikePublicTable(name) || namedLikeReference(name) ||
			!namedForPrivateSubject(name) && isAnnounced(r) && o.Parent == nil
	default:
		intent.Published = namedLikePublicTable(name) || namedLikeProfileTable(name) ||
			!granting && len(o.TenantColumns)+len(o.Members) == 0
	}
	return intent
}

func (m *Model) whyPrivate(r *catalog.Relation, o Ownership, intent Intent) string {
	name := r.Name.Name
	switch {
	case len(intent.Secret) > 0:
		return "it has the secret column " + intent.Secret[0]
	case len(intent.Personal) > 0:
		return "it has the personal column " + intent.Personal[0]
	}
	for _, l := range o.TenantColumns {
		// The members of a public group are no secret, nor is what it holds.
		if !m.isShown(l.Table) || namedLikeTenantColumn(l.Column) && !namedLikePublicTable(name) {
			return "it has the tenant column " + l.Column
		}
	}
	if p := m.ScopingPolicy(r); p != nil && !namedLikePublicTable(name) && !namedLikeProfileTable(name) {
		return fmt.Sprintf("the policy %q limits who reads it", p.Name)
	}
	switch {
	case len(o.Members) > 0 && namedLikeTenantTable(name):
		return "each row is a tenant, with members in " + o.Members[0].Table.String()
	case o.Owned() && namedLikePrivateTable(name) && !namedLikePublicTable(name) && !namedLikeReference(name) &&
		(o.Parent == nil || !m.isShown(o.Parent.Table)):
		return "its name says so, and its rows have owners"
	case o.Parent != nil && (m.Intent(o.Parent.Table).Private || m.keptToOwners(o.Parent.Table)) &&
		!m.isShown(o.Parent.Table) && r.Column(o.Parent.Column).NotNull:
		return "its rows belong to those of " + o.Parent.Table.String()
	}
	return ""
}

// keptToOwners reports whether a table holds users' own things, and no policy shows them to strangers.
func (m *Model) keptToOwners(table catalog.Name) bool {
	r := m.catalog.Relation(table)
	return r != nil && r.RLS && namedLikeBelongings(table.Name) && m.separatesUsers(r) && !m.anybodyReads(table)
}

// ScopingPolicy returns a policy written only to limit reads to a row's owner or tenant, or nil.
// One FOR ALL shows nothing, since public rows are guarded against writes in just that way.
func (m *Model) ScopingPolicy(r *catalog.Relation) *catalog.Policy {
	role := m.Stranger().Role
	for _, p := range r.Policies {
		if p.Commands != catalog.Select || !m.Applies(p, role, catalog.Select) {
			continue
		}
		admissions := m.Written(r, p, Using, role)
		if !slices.ContainsFunc(admissions, (*Admission).Open) &&
			slices.ContainsFunc(admissions, func(a *Admission) bool { return len(a.Ties) > 0 }) {
			return p
		}
	}
	return nil
}

// isShown reports whether strangers are meant to see some of a table's rows. That
// a private table leaks says nothing of the tables around it.
func (m *Model) isShown(table catalog.Name) bool {
	return m.anybodyReads(table) && (!m.Intent(table).Private ||
		slices.ContainsFunc(m.Admissions(m.catalog.Relation(table), catalog.Select, m.Stranger().Role), func(a *Admission) bool {
			return a.Open() && a.Policy != nil && (Publishes(a) == Published || NamedForEveryone(a.Policy.Name))
		}))
}

// anybodyReads reports whether a policy shows strangers some of a table's rows.
func (m *Model) anybodyReads(table catalog.Name) bool {
	r := m.catalog.Relation(table)
	return r != nil && r.RLS && slices.ContainsFunc(m.Admissions(r, catalog.Select, m.Stranger().Role), func(a *Admission) bool {
		return a.Open() && !slices.ContainsFunc(a.Filters, Test.WantsNull) || a.Open() && Publishes(a) != Unpublished
	})
}

func (m *Model) isSecret(r *catalog.Relation, c *catalog.Column) bool {
	if m.config.Access.SecretColumns.MatchObject(r.Name.String() + "." + c.Name) {
		return true
	}
	holdsText := slices.ContainsFunc([]string{"text", "character", "uuid", "bytea", "json"}, func(t string) bool {
		return strings.HasPrefix(c.Type, t)
	})
	if !holdsText && c.Type != "" {
		return false
	}
	if (c.Name == "token" || c.Name == "code") && slices.ContainsFunc(r.Columns, func(o *catalog.Column) bool { return namedLikeMarket(o.Name) }) {
		return false
	}
	return namedLikeSecret(c.Name) && (!namedLikeNoSecret(c.Name) || namedLikeIntegration(r.Name.Name)) ||
		namedLikeCode(c.Name) && namedLikeSecretTable(r.Name.Name) ||
		(namedLikeCode(c.Name) || c.Name == "slug") && namedLikeShareLink(r.Name.Name)
}

// A Publication says how far the conditions of an admission are a choice to publish.
type Publication uint8

// The degrees of publication.
const (
	// Unpublished rows are picked by their state, or not at all.
	Unpublished Publication = iota
	// Current rows are those in use: active, or not deleted.
	Current
	// Ownerless rows belong to nobody, as built-in templates do.
	Ownerless
	// Published rows carry a flag that says so.
	Published
)

// Publishes judges the conditions of an admission.
func Publishes(a *Admission) Publication {
	best := Unpublished
	for _, t := range a.Filters {
		switch {
		case t.withholds():
		case namedLikePublication(t.Column), slices.ContainsFunc(t.Values, namedLikePublicState) && len(t.Values) <= 3,
			t.class != nil && slices.ContainsFunc(t.class.Except, namedLikePublicState):
			return Published
		case t.wantsNobody() && (namedLikeUserColumn(t.Column) || namedLikeTenantColumn(t.Column) ||
			foreignKey(t.Table, t.Column) != nil && !namedLikeConsumer(t.Column)),
			namedLikeBuiltIn(t.Column) && t.Allows("true") != strings.Contains(t.Column, "custom"):
			best = Ownerless
		case namedLikeLifecycle(t.Column) && (len(t.Values) == 0 || len(lists.Filter(t.Values, namedLikeInternalState)) < len(t.Values)):
			best = max(best, Current)
		}
	}
	return best
}

// withholds reports whether a test picks just the rows that a flag marks as not for show.
func (t Test) withholds() bool {
	return slices.Equal(t.Values, []string{"false"}) && namedLikeShownFlag(t.Column) ||
		slices.Equal(t.Values, []string{"true"}) && namedLikeHiddenFlag(t.Column)
}

// isCurated reports whether only staff write a table, and no policy gives a user or a tenant rows of their own in it.
func (m *Model) isCurated(r *catalog.Relation) bool {
	role, written := m.Stranger().Role, false
	for _, command := range catalog.RowCommands.Each() {
		for _, a := range m.Admissions(r, command, role) {
			if len(a.Ties) > 0 || command != catalog.Select && len(a.Standings) == 0 {
				return false
			}
			written = written || command != catalog.Select
		}
	}
	return written
}

// isNameplate reports whether a table of tenants holds a logo, and nothing but what goes beside one.
func isNameplate(r *catalog.Relation) bool {
	return namedLikeTenantTable(r.Name.Name) && slices.ContainsFunc(r.Columns, func(c *catalog.Column) bool { return namedLikePremises(c.Name) }) &&
		!slices.ContainsFunc(r.Columns, func(c *catalog.Column) bool {
			return !namedLikeBranding(c.Name) && c.Type != "boolean" && !strings.HasPrefix(c.Type, "timestamp") ||
				c.Name != "id" && strings.HasSuffix(c.Name, "_id")
		})
}

// isJunction reports whether a table only pairs the rows of others, and names no user.
func (m *Model) isJunction(r *catalog.Relation) bool {
	var keys []string
	for _, c := range r.Columns {
		switch {
		case namedLikeTenantTable(linkOf(r, c.Name).Table.Name):
			return false // who a tenant deals with is worth hiding
		case foreignKey(r, c.Name) != nil:
			keys = append(keys, c.Name)
		case c.Name != "id" && c.Type != "boolean" && !strings.HasPrefix(c.Type, "timestamp") && !namedLikePosition(c.Name):
			return false
		}
	}
	o := m.Ownership(r.Name)
	return len(o.UserColumns) == 0 && len(keys) >= 2 && pairsAreUnique(r, keys[0], keys[1])
}
