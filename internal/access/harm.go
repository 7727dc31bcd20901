package access

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// Harm says how bad it is that callers with no tie to some rows reach them.
type Harm struct {
	// Severity is 0 when the cause lies in another table.
	Severity finding.Severity
	// Why is a sentence that gives the evidence, or "".
	Why string
	// Columns are the secret or personal ones that it exposes.
	Columns []string
}

func harm(severity finding.Severity, why string) Harm { return Harm{Severity: severity, Why: why} }

func (h Harm) atMost(severity finding.Severity, why string) Harm {
	if h.Severity > severity {
		h.Severity, h.Why = severity, why
	}
	return h
}

// An exposure is an open admission being weighed.
type exposure struct {
	*Model
	*Admission
	table  *catalog.Relation
	role   string
	intent Intent
	owners Ownership
	// deliberate says that the policy's name announces it, and accidental that its
	// name or its condition shows that a limit was meant.
	deliberate, accidental bool
	// misnamed says that a policy that is named for signed-in users admits anon too.
	misnamed bool
}

// Weigh judges an open admission by what the table's rows are meant for.
func (m *Model) Weigh(r *catalog.Relation, command catalog.Privilege, role string, a *Admission) Harm {
	if m.Expects(r.Name, command, role) {
		return harm(finding.Note, "The config expects it")
	}
	if a.Misses() {
		return Harm{} // no row passes until one is made to, which Uncorrelated reports
	}
	e := &exposure{Model: m, Admission: a, table: r, role: role, intent: m.Intent(r.Name), owners: m.Ownership(r.Name)}
	if a.Policy != nil {
		e.misnamed = m.IsAnon(role) && namedForSignedIn(a.Policy.Name) && !slices.Contains(a.Policy.Roles, role) &&
			!strings.Contains(strings.ToLower(a.Policy.Name), "anon")
		e.deliberate = NamedForEveryone(a.Policy.Name) && !e.misnamed && (command != catalog.Select || !e.isLeftFromTemplate())
		e.accidental = NamedForSome(a.Policy.Name) && len(a.Filters) == 0 || m.failsOpen(r, command, role, a)
	}
	var h Harm
	switch {
	case r.Origin == catalog.FromPlatform:
		h = e.ofPlatform(command)
	case command == catalog.Select:
		h = e.ofReading()
	case command == catalog.Insert:
		h = e.ofAdding()
	default:
		h = e.ofChanging()
	}
	h = e.byStakes(h, command)
	// "Authenticated users can update all jobs" leaves no doubt about what its author wanted.
	if e.amongColleagues() && namedForAllRows(strings.ReplaceAll(strings.ToLower(a.Policy.Name), "all users", "")) &&
		len(h.Columns) == 0 && !namedLikePrivateTable(r.Name.Name) && r.Origin != catalog.FromPlatform {
		h = h.atMost(finding.Warning, "Its name says so, which is safe only if strangers cannot sign up")
	}
	if a.Policy != nil && m.settings.SignupOpen && !m.config.Access.StaffOnly && m.opensByMistake(r, a.Policy) {
		return h
	}
	return m.forSignedIn(h, role, a, len(m.Memberships(r.Name))+len(e.owners.TenantColumns) > 0)
}

// isLeftFromTemplate reports whether a stock name is all that speaks for opening rows that the schema keeps apart.
func (e *exposure) isLeftFromTemplate() bool {
	name := e.table.Name.Name
	if !namedFromTemplate(e.Policy.Name) || len(e.Filters) > 0 || namedLikePublicTable(name) || namedLikeStorefront(name) ||
		namedLikeFrontDoor(name) || namedLikePriceList(name) || namedLikeReference(name) {
		return false
	}
	return e.ScopingPolicy(e.table) != nil || namedLikeBelongings(name) && !e.owners.onlySigned() ||
		slices.ContainsFunc(e.owners.TenantColumns, func(l Link) bool { return namedLikeTenantColumn(l.Column) })
}

// forSignedIn lowers a harm where the people who can sign in may all be trusted.
func (m *Model) forSignedIn(h Harm, role string, a *Admission, betweenTenants bool) Harm {
	switch {
	case m.IsAnon(role):
	case m.config.Access.StaffOnly:
		return h.atMost(finding.Note, "The config says that only staff can sign in")
	case len(m.SharedByAll()) > 0:
		return h.atMost(finding.Note, "So are most tables here")
	case m.sharing().mostly && !betweenTenants && !slices.ContainsFunc(h.Columns, namedLikeSecret):
		return h.atMost(finding.Warning, "Most tables here are as open, which is safe only if strangers cannot sign up")
	case a.newcomers:
		return h.atMost(finding.Warning, "It asks only for a profile as new users get it")
	case !m.settings.SignupOpen && !betweenTenants && m.supabase:
		return h.atMost(finding.Warning, "Sign-up is off in the local config, which does not show what production allows")
	}
	return h
}

// failsOpen reports whether a policy's condition was written to keep somebody out, and does not.
func (m *Model) failsOpen(r *catalog.Relation, command catalog.Privilege, role string, a *Admission) bool {
	if a.Header != "" || a.Unset != "" {
		return true
	}
	clause := ClauseFor(command)
	text := strings.ToLower(strings.Trim(clause.Of(a.Policy).Text, "() \t\r\n"))
	if len(a.Filters) > 0 || len(a.Parents) > 0 || text == "true" || strings.Contains(text, "'anon'") {
		return false
	}
	if m.AlwaysTrue(r, a.Policy, clause, role) {
		return strings.ContainsAny(text, "abcdefghijklmnopqrstuvwxyz")
	}
	return m.IsAnon(role)
}

func (e *exposure) ofPlatform(command catalog.Privilege) Harm {
	scoped := slices.ContainsFunc(e.table.Policies, func(p *catalog.Policy) bool {
		return slices.ContainsFunc(e.Written(e.table, p, ClauseFor(p.Commands), e.Stranger().Role), func(a *Admission) bool {
			return len(a.Ties) > 0
		})
	})
	onTopic := slices.ContainsFunc(e.Filters, func(t Test) bool { return t.Column == "topic" && t.Values != nil && t.class != nil })
	switch {
	case e.table.Name.Schema != "realtime":
		return harm(pick(command == catalog.Select, finding.Note, finding.Warning), "")
	case onTopic:
		return harm(finding.Note, "")
	case slices.ContainsFunc(e.Filters, picksScopedTopics):
		return harm(finding.Error, "Each of those channels is one user's or one tenant's")
	case scoped && !slices.ContainsFunc(e.Filters, func(t Test) bool { return t.Column == "topic" }):
		return harm(finding.Error, "That covers the private channels that another policy limits")
	}
	return harm(finding.Warning, "That covers private channels")
}

// picksScopedTopics reports whether a test admits channels by a prefix such as 'org:%', whatever the id that follows.
func picksScopedTopics(t Test) bool { return t.Column == "topic" && scopedTopic.MatchString(t.Text) }

var scopedTopic = lazy.Compile(`like '(private[-:_])?(user|org|organi[sz]ation|tenant|workspace|team|account|dm)s?[-:_/]%'`)

func (e *exposure) readable(columns []string) []string {
	return lists.Filter(columns, func(c string) bool {
		// A link's token gives nothing away once the row is public by a flag.
		link := namedLikePublication(c) && slices.ContainsFunc(e.Filters, func(t Test) bool {
			return t.Column != c && namedLikePublication(t.Column)
		})
		return e.HoldsColumn(e.table, c, catalog.Select, e.role) && !link
	})
}

func (e *exposure) ofReading() Harm {
	secret, personal, publication := e.readable(e.intent.Secret), e.readable(e.intent.Personal), Publishes(e.Admission)
	switch {
	case e.intent.Public:
		return harm(finding.Note, "The config declares it public")
	case len(secret) > 0 && publication != Ownerless:
		// The code to join a public group may be meant for all as well.
		invites := (publication == Published || e.deliberate && namedLikeGame(e.table.Name.Name)) &&
			!slices.ContainsFunc(secret, func(c string) bool { return !namedLikeInvitation(c) })
		return Harm{pick(invites, finding.Warning, finding.Error), "That exposes " + strings.Join(secret, ", "), secret}
	case len(e.Parents) > 0 && !slices.ContainsFunc(e.Filters, func(t Test) bool { return !t.Inherited && t.Column != "" }):
		return Harm{}
	case len(personal) > 0 && e.showsGuests():
		return Harm{finding.Error, "Those are the rows of guests, so that exposes their " + strings.Join(personal, ", "), personal}
	case len(personal) > 0 && (publication >= Ownerless || e.isDirectory() || e.listsContacts(personal) || e.grantedOneByOne(personal)):
		return Harm{finding.Warning, "That exposes " + strings.Join(personal, ", "), personal}
	case publication == Ownerless && namedForPrivateSubject(e.table.Name.Name):
		return harm(finding.Warning, "Those rows have no owner, but the table's name suggests that they are private")
	case publication >= Ownerless:
		return harm(finding.Note, "")
	case len(personal) > 0:
		return Harm{finding.Error, "That exposes " + strings.Join(personal, ", "), personal}
	case e.accidental && e.owners.Owned() && !namedLikePublicTable(e.table.Name.Name) && !namedLikeStorefront(e.table.Name.Name) &&
		(!e.intent.Published || e.failsOpen(e.table, catalog.Select, e.role, e.Admission)):
		return harm(finding.Error, "The policy reads as if it were a limit")
	case e.accidental && !e.deliberate && (e.IsAnon(e.role) || e.owners.Owned()):
		return harm(finding.Warning, "The policy reads as if it were a limit")
	}
	h := e.byIntent(publication)
	switch {
	case h.Severity != finding.Note:
	case e.misnamed:
		return harm(finding.Warning, "Its name says that it is for signed-in users")
	case slices.ContainsFunc(e.Filters, Test.withholds):
		return harm(finding.Warning, "Those are the rows that are marked as not for show")
	case e.promisesMembers():
		return harm(finding.Warning, "Its name says that it is for members")
	}
	return h
}

// promisesMembers reports whether a policy that is named for members asks for no membership, though the rows name users.
func (e *exposure) promisesMembers() bool {
	return e.Policy != nil && namedForMembers(e.Policy.Name) && !e.deliberate && !namedForSignedIn(e.Policy.Name) && e.Total() &&
		!namedForMembers(e.table.Name.Name) && e.owners.Owned()
}

// isDirectory reports whether a policy announces that signed-in users see each other's profiles.
func (e *exposure) isDirectory() bool {
	return e.amongColleagues() && namedLikeProfileTable(e.table.Name.Name) && e.ScopingPolicy(e.table) == nil
}

// listsContacts reports whether a policy announces how to reach people who are listed for their trade, as doctors or agents are.
func (e *exposure) listsContacts(personal []string) bool {
	name := e.table.Name.Name
	if len(lists.Filter(personal, namedLikeContact)) < len(personal) {
		return false
	}
	if (e.deliberate || e.isForAllUsers()) && !e.owners.IsProfile && e.isCurated(e.table) &&
		slices.ContainsFunc(e.table.Columns, func(c *catalog.Column) bool { return namedLikeBlurb(c.Name) }) {
		return true
	}
	return (e.deliberate || e.isForAllUsers() && !e.owners.Owned()) &&
		e.owners.Membership == nil && (!e.owners.IsProfile || Publishes(e.Admission) == Current) &&
		!slices.ContainsFunc([]func(string) bool{namedLikeProfileTable, namedLikePeople, namedLikeInbox, namedLikeRequest, namedForCustomer,
			namedForPrivateSubject, namedLikePublicTable}, func(fits func(string) bool) bool { return fits(name) })
}

// showsGuests reports whether the rows that name no user are the orders or bookings of those who have no account.
func (e *exposure) showsGuests() bool {
	return namedLikeRequest(e.table.Name.Name) && !namedLikePublicTable(e.table.Name.Name) && len(e.Filters) == 1 &&
		e.Filters[0].WantsNull() && e.Filters[0].Table == e.table && e.owners.user(e.Filters[0].Column)
}

// grantedOneByOne reports whether the role reads the columns by a grant that names them.
func (e *exposure) grantedOneByOne(columns []string) bool {
	return e.deliberate && e.catalog.Frame.Granted(e.role, e.table.ACL)&catalog.Select == 0 && !slices.ContainsFunc(columns, func(c string) bool {
		return e.catalog.Frame.Granted(e.role, e.table.Column(c).ACL)&catalog.Select == 0
	})
}

// isForAllUsers reports whether a policy's name says that it is for every signed-in user.
func (e *exposure) isForAllUsers() bool {
	return !e.IsAnon(e.role) && e.Policy != nil && (e.deliberate || namedForSignedIn(e.Policy.Name)) && !e.accidental
}

// amongColleagues reports whether a policy's name says that it is for every
// signed-in user, in an app that has no tenants to keep apart.
func (e *exposure) amongColleagues() bool {
	return e.isForAllUsers() && len(e.owners.TenantColumns) == 0 && !e.sharing().hasTenants
}

func (e *exposure) byIntent(publication Publication) Harm {
	intent := e.intent
	// What made it private may be columns that this role cannot read.
	if len(intent.Secret)+len(intent.Personal) > 0 {
		intent = e.intentWithout(e.table)
	}
	named := namedLikePrivateTable(e.table.Name.Name) && !namedLikeReference(e.table.Name.Name)
	announced := e.deliberate || e.Policy != nil && e.IsAnon(e.role) && slices.Contains(e.Policy.Roles, e.role) && publication == Current
	storefront := namedLikeStorefront(e.table.Name.Name) && !named && !namedForCustomer(e.table.Name.Name)
	switch {
	case storefront && announced:
		return harm(finding.Note, "")
	case intent.Private && (storefront || e.deliberate && e.isOpenChat()):
		return harm(finding.Warning, "This may be meant, but "+intent.Why)
	case intent.Private && announced && !named:
		return harm(pick(publication == Current, finding.Note, finding.Warning), "This may be meant, but "+intent.Why)
	case intent.Private && e.deliberate && namedForChecking(e.Policy.Name):
		return harm(finding.Warning, "Checking one row may be meant, but this lists them all, and "+intent.Why)
	case intent.Private && e.isShared(publication):
		return harm(finding.Warning, "This may be meant, but "+intent.Why)
	case intent.Private && !named && e.isCommonList():
		return harm(finding.Warning, "Only staff write the table, so it may be a list for all, but "+intent.Why)
	case intent.Private && isNameplate(e.table) && e.ScopingPolicy(e.table) == nil && !e.accidental:
		return harm(finding.Warning, "Only names and logos show, but "+intent.Why)
	case intent.Private && e.isJunction(e.table):
		return harm(finding.Warning, "Only keys show, but "+intent.Why)
	case intent.Private && (publication == Current || namedLikePublicTable(e.table.Name.Name) || namedLikeLookup(e.table.Name.Name)) && !named &&
		!slices.ContainsFunc(e.Filters, Test.WantsNull):
		return harm(finding.Warning, "This may be meant, but "+intent.Why)
	case intent.Private:
		return harm(finding.Error, "The rows look private: "+intent.Why)
	case intent.Published, publication == Current && e.deliberate:
		return harm(finding.Note, "")
	case e.owners.Owned() && !e.deliberate && publication == Unpublished && e.IsAnon(e.role) && namedLikeBelongings(e.table.Name.Name):
		return harm(finding.Error, "The rows have owners, and their name suggests that they are private")
	case e.owners.Owned() && !e.deliberate && e.undoesScope():
		return harm(finding.Error, "An earlier policy limits the rows to their owners")
	case e.isForAllUsers() && !named && e.isCommonList():
		return harm(finding.Note, "")
	case e.owners.Owned():
		return harm(finding.Warning, "The rows have owners, and nothing shows that they are meant for all")
	}
	return harm(finding.Warning, "Its name suggests private rows")
}

// isShared reports whether rows that only their name makes private belong to nobody, and are opened on purpose.
func (e *exposure) isShared(publication Publication) bool {
	if e.ScopingPolicy(e.table) != nil || e.accidental {
		return false
	}
	name, signedIn := e.table.Name.Name, !e.IsAnon(e.role)
	if namedLikeCommunal(name) && len(e.owners.TenantColumns) == 0 && (signedIn || e.deliberate) {
		return true
	}
	if namedForPrivateSubject(name) {
		return e.owners.onlySigned() && signedIn && (publication == Current || e.deliberate && !slices.ContainsFunc(e.owners.UserColumns,
			func(u UserColumn) bool { return u.Grants }))
	}
	return e.owners.onlySigned() && (signedIn || e.deliberate)
}

// isCommonList reports whether staff keep a table for all who sign in, of prices or of rows that need no owner.
func (e *exposure) isCommonList() bool {
	name := e.table.Name.Name
	return !e.IsAnon(e.role) && !e.accidental && e.owners.Parent == nil && e.owners.Membership == nil && !namedLikeTenantTable(name) &&
		!namedLikeBelongings(name) && !namedLikePeople(name) && !namedLikeRecord(name) &&
		!slices.ContainsFunc(e.owners.UserColumns, func(u UserColumn) bool { return !namedLikeStamp(u.Column) }) &&
		!slices.ContainsFunc(e.owners.TenantColumns, func(l Link) bool {
			return namedLikeTenantColumn(l.Column) || e.table.Column(l.Column).NotNull && !namedLikePriceList(name)
		}) && e.isCurated(e.table)
}

// isOpenChat reports whether a table holds messages that have an author, and neither a recipient nor a place.
func (e *exposure) isOpenChat() bool {
	return namedLikeSpeech(e.table.Name.Name) && e.ScopingPolicy(e.table) == nil && len(e.owners.UserColumns) == 1 &&
		!slices.ContainsFunc(e.table.Columns, func(c *catalog.Column) bool {
			return !e.owners.user(c.Name) && (strings.HasSuffix(c.Name, "_id") || foreignKey(e.table, c.Name) != nil || c.Name == "role")
		})
}

// undoesScope reports whether an earlier migration had tied reads to the rows' owners.
func (e *exposure) undoesScope() bool {
	return e.Policy != nil && e.Total() && slices.ContainsFunc(e.Admissions(e.table, catalog.Select, e.Stranger().Role),
		func(a *Admission) bool {
			return len(a.Ties) > 0 && a.Policy.CreatedAt.IsValid() && a.Policy.CreatedAt.File < e.Policy.Using.SetAt.File
		})
}

func (e *exposure) ofChanging() Harm {
	publication := Publishes(e.Admission)
	belongs := e.intent.Private || slices.ContainsFunc(e.Links(e.table), e.leadsToOwner) ||
		slices.ContainsFunc(e.owners.UserColumns, func(u UserColumn) bool { return u.Grants || namedLikeOwner(u.Column) })
	switch {
	case slices.ContainsFunc(e.Filters, Test.wantsNobody) && publication == Ownerless:
		return harm(finding.Warning, "Those rows have no owner")
	case len(e.Parents) > 0 && !slices.ContainsFunc(e.Filters, func(t Test) bool { return !t.Inherited }) &&
		e.Intent(e.Parents[0].Name).Private && len(e.Filters) == 0:
		return Harm{} // the parent's own policy is the leak
	case slices.ContainsFunc(e.Filters, func(t Test) bool {
		return namedLikeEditable(t.Column) || slices.ContainsFunc(t.Values, namedLikeEditable)
	}):
		return harm(finding.Note, "")
	case e.deliberate && !belongs && namedLikeCounter(e.table.Name.Name):
		return harm(finding.Warning, "The table looks like a counter that visitors are meant to raise")
	case e.IsAnon(e.role):
		return harm(finding.Error, "")
	case belongs:
		return harm(finding.Error, "")
	case e.accidental:
		return harm(finding.Error, "The policy reads as if it were a limit")
	}
	return harm(finding.Warning, "The rows have no owners, so every user may be meant to share them")
}

// leadsToOwner reports whether every row hangs, by a link, on one that is more than signed by somebody.
func (e *exposure) leadsToOwner(l Link) bool {
	o := e.Ownership(l.Table)
	return e.table.Column(l.Column).NotNull && (len(o.Members)+len(o.TenantColumns) > 0 || e.Intent(l.Table).Private ||
		slices.ContainsFunc(o.UserColumns, func(u UserColumn) bool { return u.Grants || namedLikeOwner(u.Column) }))
}

func (e *exposure) ofAdding() Harm {
	name := e.table.Name.Name
	form := namedLikeInbox(name) || namedLikeRequest(name) && e.IsAnon(e.role) && !e.accidental || e.deliberate || e.intent.Public
	free := func(column string) bool {
		return e.chooses(e.table, Write{Command: catalog.Insert, Role: e.role, Check: e.Admission}, column) != nil
	}
	user := e.author(e.table)
	switch {
	case len(e.Parents) > 0 && len(e.Filters) == 0 && e.Intent(e.Parents[0].Name).Private:
		return Harm{}
	case user != nil && free(user.Column):
		why := "They choose " + user.Column + ", so it can be in another user's name"
		if namedLikeAssignment(name) && !e.IsAnon(e.role) && !e.accidental && !namedLikeActor(user.Column) {
			return harm(finding.Warning, "They choose "+user.Column+", so it can be addressed to anybody")
		}
		// Whoever creates a tenant gains nothing by giving it away, and a user who has a profile cannot be given another.
		if optional := !e.table.Column(user.Column).NotNull; form && optional && !e.accidental {
			return harm(pick(user.Grants, finding.Warning, finding.Note), why)
		} else if form && !user.Grants || !user.Grants && !namedLikeOwner(user.Column) || len(e.owners.Members) > 0 ||
			e.owners.IsProfile && (e.madeAtSignup(e.table) || !e.IsAnon(e.role)) || namedLikeLog(name) ||
			namedLikeStamp(user.Column) && !e.IsAnon(e.role) && !e.accidental && !e.intent.Private && !namedLikeSpeech(name) {
			return harm(finding.Warning, why)
		}
		return harm(finding.Error, why)
	case form && !e.accidental:
		return harm(finding.Note, "")
	}
	for _, l := range e.Links(e.table) {
		if free(l.Column) && e.intent.Private && !e.isShown(l.Table) {
			return harm(pick(form || namedLikeLog(name) || e.takesGuests(l), finding.Warning, finding.Error), "They choose "+l.Column+", so it can be in another tenant")
		}
	}
	switch {
	case e.accidental:
		return harm(pick(form || namedLikeLog(name) || !e.IsAnon(e.role), finding.Warning, finding.Error), "The policy reads as if it were a limit")
	case e.IsAnon(e.role) && e.anybodyReads(e.table.Name) && user == nil:
		return harm(finding.Warning, "Others then read what they add")
	}
	return harm(finding.Note, "")
}

// takesGuests reports whether a row is, or hangs on, an order or a booking that needs no account.
func (e *exposure) takesGuests(l Link) bool {
	return !e.accidental && slices.ContainsFunc([]*catalog.Relation{e.table, e.catalog.Relation(l.Table)}, func(r *catalog.Relation) bool {
		return r != nil && namedLikeRequest(r.Name.Name) && slices.ContainsFunc(e.Admissions(r, catalog.Insert, e.Anon().Role), (*Admission).Open)
	})
}

// author returns the column that says in whose name a row is written, or nil.
func (m *Model) author(r *catalog.Relation) *UserColumn {
	users := m.Ownership(r.Name).UserColumns
	for _, fits := range []func(UserColumn) bool{
		func(u UserColumn) bool { return u.Grants && namedLikeActor(u.Column) },
		func(u UserColumn) bool { return namedLikeOwner(u.Column) || namedLikeActor(u.Column) },
		func(u UserColumn) bool { return u.Grants && len(users) == 1 },
	} {
		if i := slices.IndexFunc(users, fits); i >= 0 {
			return &users[i]
		}
	}
	return nil
}
