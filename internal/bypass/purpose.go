package bypass

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

// These match the words of an entry point's name, which are parted by spaces.
var (
	// showsToAll is open on purpose.
	showsToAll = words(`public|share[ds]?|badges?|og|embed|widget|calendar|ics|jwks|changelog|leaderboard|sitemap|feed|rss|preview|track(ing)?|status|` +
		`availability|available|slots|verify|validate|certificates?|catalog(ue)?|storefront|menu|explore|discover|directory|branding`)
	// checksOnOne is open on purpose only for one row, and not for all that a user has.
	checksOnOne = words(`status|verify|validate|preview|track(ing)?`)
	// takesFromAll is used by those who have no account, or are not signed in yet.
	takesFromAll = words(`sign ?up|register|log ?in|sign ?in|sso|oidc|forgot|otp|magic|resend|book|rsvp|wait ?list|newsletter|subscribe|contact|apply|donate|guest|public`)
	signsUp      = words(`sign ?up|register`)
	saysPublic   = words(`public|sitemap|og|leaderboard|availability|slots`)
	showsToUsers = words(`public|shared?|leaderboard|ranking|feed|explore|discover|directory|marketplace|community|availability|slots`)
	// handedOut is linked to in a message to a guest.
	handedOut = words(`pass(es)?|qr|receipts?|confirmation|pay|checkout|thanks|thank you`)
	// answersLink is what a guest does from such a message.
	answersLink    = words(`confirm|cancel|accept|decline|respond|rsvp`)
	collects       = words(`leads?|inquiry|enquiry|intake|feedback|survey|widget|embed`)
	runsOnSchedule = words(`cron|scheduled|scheduler|jobs?|worker|queue|reminders?|digest|daily|weekly|monthly|nightly|hourly|clean ?up|expired?|overdue|recurring|sync`)
	optsOut        = words(`unsubscribe|opt ?out`)
	// forUsers is not handed to strangers.
	forUsers = words(`admin|dashboard|account|settings|billing|edit|manage|internal|staff|protected|private|authenticated`)
	// forAdmins is the same, among words that may also say what a form makes.
	forAdmins = words(`admin|dashboard|internal|staff`)
)

var (
	// guestForm names a table that visitors add to without an account.
	guestForm = lazy.Compile(`wait_?list|newsletter|subscriber|booking|appointment|reservation|rsvp|donation|(^|_)(orders|leads|signups|reservas|pedidos|agendamentos|citas)$`)
	// sentToGuests names a table whose rows are sent to somebody with no account, to answer.
	sentToGuests = lazy.Compile(`(^|_)(bookings|appointments|reservations|rsvps|quotes|estimates|proposals|subscribers|reservas|agendamentos|citas)$`)
	// publicName names a column by which anybody is meant to find a row.
	publicName = lazy.Compile(`(^|_)(slug|handle|username|subdomain|domain|hostname|short_id|public_id)$|code$`)
	// saysOpen matches a comment by which the author says that no account is needed.
	saysOpen = lazy.Compile(`(?i)(^|[^\w/.'"-])(public(ly)?|p[úu]blic[oa]|shareable)($|[^\w./'"-]|-by|\.\s)|公开|anyone with the (link|url)|` +
		`no (auth\w*|login|session|account) (is )?(required|needed)|(does not|doesn't) require (auth|login)|without (logging|signing) in`)
	saysClosed = lazy.Compile(`(?i)\b(not|never|non|no longer)[ -](\w+ )?public|\b(todo|fixme)\b|public (key|url|bucket|schema)|admin.only`)
)

func words(pattern string) lazy.Regexp { return lazy.Compile(`(^| )(` + pattern + `)( |$)`) }

var wordBreak = lazy.Compile(`([a-z])([A-Z])`)

// wordsOf spells an entry point's route, or its action's name, with the route groups of its file.
func wordsOf(e *app.Entry) string {
	name := e.Route
	if _, action, named := strings.Cut(name, "#"); named && action != "" {
		if name = action; strings.Contains(e.At.File, "/admin/") {
			name += " admin"
		}
	}
	for folder := range strings.SplitSeq(e.At.File, "/") {
		if strings.HasPrefix(folder, "(") {
			name += folder
		}
	}
	return spaced(name)
}

// spaced spells a name as lower-case words.
func spaced(name string) string {
	name = strings.ToLower(wordBreak().ReplaceAllString(name, "$1 $2"))
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r < 'a' || r > 'z' }), " ")
}

// A Purpose is what an entry point that checks nobody seems to be there for.
type Purpose struct {
	judge *Judge
	entry *app.Entry
	words string
}

// PurposeOf reads an entry point's name.
func (j *Judge) PurposeOf(e *app.Entry) Purpose { return Purpose{j, e, wordsOf(e)} }

// Excuse lowers a stake that the entry point seems to be there to give to anybody.
func (p Purpose) Excuse(use *app.Use, stake Stake) Stake {
	switch {
	case use.Call.Operation == "createUser" && stake.Severity == finding.Warning && p.makesStaff(use):
		stake.Action, stake.Severity, stake.Caveat = "create an account with an admin's role", finding.Error, ""
		return stake
	case use.Call.Operation == "createUser" && stake.Severity == finding.Warning && p.grantsSentRole(use):
		stake.Action, stake.Severity, stake.Caveat = "create an account with a role of their choosing", finding.Error, ""
		return stake
	case stake.Severity < finding.Error && stake.Commands == catalog.Insert && signsUp.MatchString(p.words), p.onlyLogs(use, stake):
		return Stake{}
	case stake.Severity == finding.Error && !isRead(use, stake) && p.bootstraps(use):
		return stake.AtMost(finding.Warning, untilFirstAdmin)
	case stake.Severity < finding.Warning, stake.Harm == harmAccounts:
		return stake
	case stake.Severity == finding.Error && p.resumesVisit(use):
		return stake.AtMost(finding.Warning, "the id, which the server gave the visitor and which cannot be guessed, is their token")
	case isRead(use, stake):
		return p.excuseRead(use, stake).lower(use, stake)
	}
	return p.excuseWrite(use, stake).lower(use, stake)
}

// ExcuseForUsers lowers a read of what the entry point seems to be there to show to every user.
func (p Purpose) ExcuseForUsers(use *app.Use, stake Stake) Stake {
	if p.readsBack(use) {
		return stake.AtMost(finding.Note, "it is the row that the request has just made")
	}
	if stake.Commands == catalog.Insert && p.addsToPublished(use) {
		return excuse{unless: takesFromUsers}.lower(use, stake)
	}
	if flag := p.openTo(use); flag != "" {
		return stake.AtMost(finding.Warning, "the test of "+flag+" lets users join only where they may")
	}
	if stake.Severity == finding.Error && p.isTransfer(use) {
		return stake.AtMost(finding.Warning, "that is the other side of a transfer")
	}
	if stake.Severity == finding.Error && p.followsPatronage(use) {
		return stake.AtMost(finding.Warning, "that follows from the order or the like that the caller places")
	}
	if stake.Severity == finding.Error && !isRead(use, stake) && p.bootstraps(use) {
		return stake.AtMost(finding.Warning, untilFirstAdmin)
	}
	if stake.Severity == finding.Error && p.fillsGap(use) {
		return stake.AtMost(finding.Warning, onlyBlank)
	}
	if stake.Severity < finding.Warning || !isRead(use, stake) || !isPlain(use, stake) || forAdmins.MatchString(p.words) {
		return stake
	}
	if showsToUsers.MatchString(p.words) {
		return excuse{unless: namedPublic}.lower(use, stake)
	}
	if p.followsPublished(use, maxCallDepth) {
		return excuse{publishedWith, true}.lower(use, stake)
	}
	return stake
}

// An excuse completes "unless". A sure one leaves only a note of what is not sensitive.
type excuse struct {
	unless string
	sure   bool
}

const (
	namedPublic     = "the route is meant to show them, as its name suggests"
	saidPublic      = "that is meant, as the comment on the route says"
	publishedWith   = "they are meant to be seen with the published row that leads to them"
	takesFromUsers  = "the published row that it first looks up is meant to take them"
	untilFirstAdmin = "it works only until there is a first admin"
	onlyBlank       = "it only makes a blank row where there is none"
	harmlessJob     = "the job is harmless however often it runs"
	byLink          = "whoever has the link is meant to see it"
	forGuests       = "it is a form for guests, who may name that row"
)

func (e excuse) lower(use *app.Use, stake Stake) Stake {
	switch {
	case e.unless == "":
		return stake
	case e.sure && (isPlain(use, stake) || stake.Severity < finding.Error && stake.Harm < harmSensitive):
		return stake.AtMost(finding.Note, e.unless)
	}
	return stake.AtMost(finding.Warning, e.unless)
}

func isRead(use *app.Use, stake Stake) bool {
	return use.IsRead() || use.Call.Kind == app.RPCCall && stake.Commands == catalog.Select
}

func isPlain(use *app.Use, stake Stake) bool {
	return stake.Harm < harmSensitive && !confidential.MatchString(use.Call.Object.Name)
}

// dumpsOwner reports whether whole confidential rows get out for any user or tenant that the request names.
func dumpsOwner(use *app.Use) bool {
	namesOwner := func(b app.Binding) bool {
		return isSent(b) && !b.InCookie && b.Name != "id" && (author.MatchString(b.Name) || tenantKey.MatchString(b.Name))
	}
	return confidential.MatchString(use.Call.Object.Name) && slices.Contains(use.Exposed, "*") && slices.ContainsFunc(use.Filters, namesOwner) &&
		!slices.ContainsFunc(use.Filters, func(b app.Binding) bool { return isSent(b) && !namesOwner(b) })
}

func (p Purpose) excuseRead(use *app.Use, stake Stake) excuse {
	e := p.entry
	plain := isPlain(use, stake)
	switch {
	case forAdmins.MatchString(p.words):
		return excuse{}
	case checksOnOne.MatchString(p.words) && !saysPublic.MatchString(p.words) && !p.isDeclaredOpen() && dumpsOwner(use):
		return excuse{}
	case showsToAll.MatchString(p.words) && (e.Method != "ACTION" || plain), strings.Contains(use.Call.Object.Name, "public"):
		return excuse{namedPublic, saysPublic.MatchString(p.words)}
	case p.isDeclaredOpen():
		return excuse{saidPublic, true}
	case use.InMiddleware:
		return excuse{unless: "the middleware is meant to show them on every route"}
	case forUsers.MatchString(p.words):
		return excuse{}
	case p.followsPublished(use, maxCallDepth):
		return excuse{publishedWith, true}
	case (e.Method == "PAGE" || handedOut.MatchString(p.words)) && p.judge.byRandomKey(use):
		return excuse{unless: byLink}
	case stake.Harm < harmSensitive && runsOnSchedule.MatchString(p.words) && p.isServerPicked(use, maxCallDepth):
		return excuse{unless: "the job's report says too little to matter"}
	case p.isGuestForm():
		return excuse{unless: forGuests}
	case !plain || use.Call.Kind == app.StorageCall || use.Call.Kind == app.AuthAdminCall:
		return excuse{}
	case catalogue.MatchString(use.Call.Object.Name) && slices.ContainsFunc(use.Filters, func(b app.Binding) bool { return onOffer.MatchString(b.Name) && b.Constant == "true" }):
		return excuse{unless: "what is on offer is meant to be shown to visitors"}
	case p.byPublicName(use, maxCallDepth):
		return excuse{unless: "whoever knows the name in the link is meant to see them"}
	case len(use.Filters) > 0 && (e.Method == "PAGE" || use.Scope == app.OriginServer):
		return excuse{unless: "they are meant to be shown to visitors"}
	}
	return excuse{}
}

func (p Purpose) excuseWrite(use *app.Use, stake Stake) excuse {
	steered := use.Whole || slices.ContainsFunc(use.Values, func(b app.Binding) bool { return isSent(b) && isSubstantial(b) })
	switch {
	case optsOut.MatchString(p.words):
		return excuse{unless: "whoever has the link is meant to opt out"}
	case !steered && p.isJob(use, stake):
		return excuse{unless: harmlessJob}
	case p.fillsGap(use):
		return excuse{unless: onlyBlank}
	case forAdmins.MatchString(p.words), stake.Commands == catalog.Delete, use.Whole, use.Call.Kind == app.StorageCall:
		return excuse{}
	case signsUp.MatchString(p.words):
		return excuse{unless: "that is what signing up is meant to do"}
	case p.isUpkeep(use) && !steered:
		return excuse{"the server only brings the row up to date", true}
	case forUsers.MatchString(p.words):
		return excuse{}
	case !steered && answersLink.MatchString(p.words) && p.judge.isInvitation(use):
		return excuse{unless: "whoever has the link is meant to answer it"}
	case stake.Commands == catalog.Insert && collects.MatchString(p.words) && !p.judge.namesAuthor(use):
		return excuse{"that is meant for visitors, as the route's name suggests", bindingOf(use.Values, "status").Constant == "pending"}
	case p.isGuestForm() && (stake.Commands == catalog.Update || !p.judge.namesAuthor(use)):
		return excuse{unless: forGuests}
	case takesFromAll.MatchString(p.words) && (stake.Commands&catalog.Update == 0 || !steered) && !p.judge.namesAuthor(use):
		return excuse{unless: "that is meant for visitors, as the route's name suggests"}
	case stake.Commands == catalog.Insert && p.addsToPublished(use):
		return excuse{unless: takesFromUsers}
	case p.isDeclaredOpen() && (stake.Commands&catalog.Update == 0 || !steered):
		return excuse{saidPublic, true}
	case !steered && p.judge.isGuestsRow(use):
		return excuse{unless: "the row's id, which cannot be guessed, is the guest's token"}
	}
	return excuse{}
}

// readsBack reports whether a read finds, by an id that the server made up, a row that it has just added.
func (p Purpose) readsBack(use *app.Use) bool {
	madeUp := func(b app.Binding) bool {
		return b.Name == "id" && b.Origin == app.OriginServer && b.Constant == "" && b.After == nil
	}
	return use.IsRead() && slices.ContainsFunc(use.Filters, madeUp) && slices.ContainsFunc(p.entry.Uses, func(insert *app.Use) bool {
		return insert.Call.Object == use.Call.Object && insert.Call.Operation == "insert" && slices.ContainsFunc(insert.Values, madeUp)
	})
}

// isGuestForm reports whether the entry point stores what a visitor sent. Its
// other calls then find or refresh rows on the way, as in find-or-create.
func (p Purpose) isGuestForm() bool {
	return slices.ContainsFunc(p.entry.Uses, func(use *app.Use) bool {
		return use.Call.Kind == app.TableCall && CommandsOf(use)&catalog.Insert != 0 && guestForm.MatchString(use.Call.Object.Name)
	})
}

// isUpkeep reports whether a request that only reads has a helper store
// something along the way, such as a refreshed token.
func (p Purpose) isUpkeep(use *app.Use) bool {
	return (p.entry.Method == http.MethodGet || p.entry.Method == "PAGE") && use.Call.Operation == "update" && len(use.Path) > 0 &&
		!slices.ContainsFunc(use.Filters, isSent)
}

func (p Purpose) useOf(call *app.Call) *app.Use {
	if i := slices.IndexFunc(p.entry.Uses, func(use *app.Use) bool { return use.Call == call }); i >= 0 {
		return p.entry.Uses[i]
	}
	return nil
}

// leaders lists the reads whose rows gave a call its filters. It is empty if the request gave one.
func (p Purpose) leaders(use *app.Use) (leaders []*app.Use) {
	for _, b := range use.Filters {
		if isSent(b) && b.After == nil {
			return nil
		}
		if leader := p.useOf(b.After); leader != nil {
			leaders = append(leaders, leader)
		}
	}
	return leaders
}

func (p Purpose) followsPublished(use *app.Use, depth int) bool {
	return depth > 0 && slices.ContainsFunc(p.leaders(use), func(leader *app.Use) bool {
		c := weighing{p.judge, leader, p.judge.Access.Anon(), leader.Scope}
		return leader.Call.Kind == app.TableCall && c.isPublished(leader.Call.Object) || p.followsPublished(leader, depth-1)
	})
}

// addsToPublished reports whether an insert follows the lookup of a row that must be published.
func (p Purpose) addsToPublished(use *app.Use) bool {
	return !p.judge.namesAuthor(use) && slices.ContainsFunc(p.entry.Uses[:slices.Index(p.entry.Uses, use)], func(earlier *app.Use) bool {
		c := weighing{p.judge, earlier, p.judge.Access.Anon(), earlier.Scope}
		return earlier.IsRead() && earlier.Call.Kind == app.TableCall && earlier.Scope == app.OriginRequest && c.isPublished(earlier.Call.Object)
	})
}

// byPublicName reports whether a slug or the like leads to a call's rows.
func (p Purpose) byPublicName(use *app.Use, depth int) bool {
	return slices.ContainsFunc(use.Filters, func(b app.Binding) bool { return isSent(b) && publicName.MatchString(b.Name) }) ||
		depth > 0 && slices.ContainsFunc(p.leaders(use), func(leader *app.Use) bool { return p.byPublicName(leader, depth-1) })
}

// maxCommentLines bounds how far above a handler its comment is looked for.
const maxCommentLines = 30

// isDeclaredOpen reports whether the comment just above the handler calls it public.
func (p Purpose) isDeclaredOpen() bool {
	tree, at := p.judge.Tree, p.entry.At
	start := tree.Position(at.File, at.Start).Line
	var comment []string
	for line := start - 1; line > max(0, start-maxCommentLines); line-- {
		text := strings.TrimSpace(tree.Line(at.File, line))
		if !strings.HasPrefix(text, "//") && !strings.HasPrefix(text, "*") && !strings.HasPrefix(text, "/*") && (text != "" || len(comment) > 0) {
			break
		}
		if text != "" {
			comment = append(comment, strings.TrimLeft(text, "/* "))
		}
	}
	slices.Reverse(comment)
	text := strings.Join(comment, " ")
	return saysOpen.MatchString(text) && !saysClosed.MatchString(text)
}

// byRandomKey reports whether a read picks its rows by nothing but a uuid or a
// slug, which a link that is sent to somebody may be meant to give away.
func (j *Judge) byRandomKey(use *app.Use) bool {
	r := j.Catalog.Relations[use.Call.Object]
	return r != nil && slices.ContainsFunc(use.Filters, func(b app.Binding) bool {
		if !isChosen(b) {
			return false
		}
		if o := j.Access.Ownership(b.From.Table); b.After != nil {
			// It follows such a row, unless that is a whole tenant's or user's.
			return b.From.Name == "id" && !o.IsProfile && len(o.Members) == 0
		}
		return b.Name == "slug" || b.Name == "id" && r.Column("id") != nil && r.Column("id").Type == "uuid"
	})
}

// isGuestsRow reports whether a call picks, by its uuid, a row that no account owns.
func (j *Judge) isGuestsRow(use *app.Use) bool {
	o := j.Access.Ownership(use.Call.Object)
	return guestForm.MatchString(use.Call.Object.Name) && len(o.UserColumns)+len(o.TenantColumns) == 0 && j.byRandomKey(use)
}

// namesAuthor reports whether the request says in which user's name a row is written.
func (j *Judge) namesAuthor(use *app.Use) bool {
	return j.Access.Ownership(use.Call.Object).Membership != nil ||
		slices.ContainsFunc(use.Values, func(b app.Binding) bool { return isSent(b) && author.MatchString(strings.TrimPrefix(b.Name, "p_")) })
}

// isInvitation reports whether an update answers, by its uuid, a row that was sent to a guest.
func (j *Judge) isInvitation(use *app.Use) bool {
	return use.Call.Operation == "update" && sentToGuests.MatchString(use.Call.Object.Name) && j.byRandomKey(use) &&
		!slices.ContainsFunc(use.Values, func(b app.Binding) bool { return b.Constant == "paid" || strings.Contains(b.Name, "pay") })
}
