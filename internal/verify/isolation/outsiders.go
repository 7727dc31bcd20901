package isolation

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

const accepted finding.Severity = 0

var (
	// inbox names the tables that outsiders are meant to write to.
	inbox = lazy.Compile(`submission|response|inquir|enquir|lead|event|feedback|sign_?up|wait_?list|contact|booking|application|view|click|visit|report|subscri|log|rsvp|request|vote`)
	// openToEdit matches the sharing settings that invite anybody to write.
	openToEdit = lazy.Compile(`(?i)edit|write|collab`)
	readOnly   = lazy.Compile(`(?i)^(viewer|view|reader|read|read_?only|observer)$`)
	draftFlag  = lazy.Compile(`(?i)publi|visib|draft|private`)
)

func claimOf(p *synth.Person) Claim {
	switch {
	case p.Caller.Kind == access.Anon && p.ID == "":
		return AnonReaches
	case p.Side == synth.Neither:
		return StrangerReaches
	}
	return OutsiderReaches
}

// outsiderLine returns the [expect] line that covers an outsider. Another tenant's member is a stranger here.
func (r *run) outsiderLine(object catalog.Name, p *synth.Person) (access.Expectation, bool) {
	if p == r.Anon {
		return r.line(object, "anon")
	}
	line, declared := r.line(object, "stranger")
	// Whatever anon is meant to do, somebody who signs in may.
	if anon, _ := r.line(object, "anon"); line.Implied {
		line.Commands |= anon.Commands
	}
	return line, declared
}

func (r *run) judgeOutsiders(t *synth.Table) {
	for _, p := range r.outsiders(t) {
		for _, command := range commands {
			o := r.cell(t, command, p)
			if command == catalog.Insert && p != r.Anon && personal(t) {
				continue // a row of their own
			}
			if command == catalog.Insert && t.Ownership.Membership != nil && p != r.Anon {
				continue // tryJoining does that
			}
			r.note(Fact{t.Name.String(), claimOf(p), command}, o)
			if o.verdict == untested && claimOf(p) != OutsiderReaches {
				r.untested(t.Name.String(), fmt.Sprintf("%s could not be tried: %s", command, o.err))
			}
			var failure *Failure
			if f := r.trespass(t, command, p, o); f.Severity != accepted {
				failure = r.fail(r.soften(f, p), p, o)
			}
			if o == r.settled[settlement{t, command, p.Caller.Role}] && claimOf(p) == OutsiderReaches {
				continue // the stranger's check is the same
			}
			r.mustRefuse(t.Name, fmt.Sprintf("%s cannot %s", p.Name, access.Verbs(command)), o, failure)
		}
	}
}

// soften allows for an app whose every signed-in user is staff.
func (r *run) soften(f Failure, p *synth.Person) Failure {
	_, declared := r.line(f.Object, "stranger")
	if p != r.Anon && !declared && r.staffOnly {
		f.Severity, f.Fold = finding.Warning, "tables are open to anybody who signs up"
		f.Help = "if nobody can sign up, set staff_only = true under [access] in rlsvet.toml; otherwise " + f.Help
	}
	return f
}

// trespass judges what an outsider did. The severity is accepted if it is no failure.
func (r *run) trespass(t *synth.Table, command catalog.Privilege, p *synth.Person, o *outcome) Failure {
	f := Failure{
		Claim: OutsiderReaches, Object: t.Name, Commands: command,
		Message: "{who} can {commands} other people's rows of " + t.Name.String(),
		Help:    "limit the table's policies to the rows' owners, or declare the access under [expect] if it is meant",
	}
	if !t.Owned() {
		f.Message = "{who} can {commands} the rows of " + t.Name.String()
	}
	if !t.RLS {
		f.Message += ": row level security is off"
		f.Help = "enable row level security and add policies, or revoke the API roles' grants"
	}
	line, declared := r.outsiderLine(t.Name, p)
	switch {
	case !o.allowed(), p != r.Anon && !declared && r.Project.Config.Access.StaffOnly:
	case declared && line.Commands&command != 0:
		if command == catalog.Select && showsDrafts(o) {
			f.Severity, f.Message = finding.Warning, "{who} can read rows of "+t.Name.String()+" that are not published"
			f.Help = "test the flag that publishes a row in the policy that opens the table"
		}
	case declared && !line.Implied && (command != catalog.Insert || len(t.Scopes()) > 0 || t.Owner == nil || p == r.Anon):
		f.Severity = finding.Error
	case command == catalog.Select:
		f = r.weighRead(f, t, p, o, declared)
	case command == catalog.Insert:
		f.Severity = r.weighInsert(t, p, o, declared)
	case !o.onlyPublished() || !openToEdit.MatchString(o.reached[0].Traits[0].Condition):
		f.Severity = finding.Error
	}
	return f
}

// showsDrafts reports whether a caller saw a plain row although there is a flag to publish one.
func showsDrafts(o *outcome) bool {
	return !o.onlyPublished() && slices.ContainsFunc(o.tried, func(row *synth.Row) bool {
		return (row.Parent == nil || len(row.Parent.Traits) == 0) &&
			slices.ContainsFunc(row.Traits, func(t synth.Trait) bool { return t.Kind == synth.Published && draftFlag.MatchString(t.Condition) })
	})
}

func (r *run) weighRead(f Failure, t *synth.Table, p *synth.Person, o *outcome, declared bool) Failure {
	intent := r.Model.Intent(t.Name)
	readable := func(column string) bool { return r.holds(p, t.Relation, catalog.Select, column) }
	secret := slices.IndexFunc(intent.Secret, readable)
	someColumns := r.Catalog.RelationPrivileges(p.Caller.Role, t.Relation)&catalog.Select == 0 && secret < 0 && !slices.ContainsFunc(intent.Personal, readable)
	// Rows that no stranger sees are not public, whatever they look like.
	selective := claimOf(p) == OutsiderReaches && t.Owned() && len(beyond(o, r.cell(t, catalog.Select, r.Stranger), catalog.Select)) > 0
	private := intent.Private || t.IsTenant || r.hiddenParent(o.reached[0], p) && len(o.reached[0].Markers()) > 0
	switch {
	case intent.Public:
	case o.onlyPublished() && secret >= 0 && !sharesBy(o, intent.Secret[secret]):
		f.Severity, f.Detail = finding.Error, intent.Secret[secret]
		f.Message = fmt.Sprintf("{who} can read the column %s in published rows of %s", f.Detail, t.Name)
		f.Help = "move the column to a table of its own, or grant select on the other columns only"
	case o.onlyPublished():
	case declared || selective:
		f.Severity = finding.Error
	case someColumns:
	case showsDrafts(o) && t.Owned() && !t.Ownership.IsProfile:
		f.Severity = finding.Error
		if !intent.Private {
			f.Message = "{who} can read rows of " + t.Name.String() + " that are not published"
		}
	case !private && (intent.Published || !t.Owned()):
	case o.conditional() || !private && slices.ContainsFunc(t.Policies, announcesPublic):
		f.Severity = finding.Warning
	default:
		f.Severity = finding.Error
	}
	return f
}

var publicName = lazy.Compile(`(?i)public|everyone|everybody|anyone|anybody|all users`)

// announcesPublic reports whether a policy opens a table for reading, and says that it means to.
func announcesPublic(p *catalog.Policy) bool {
	return p.Commands == catalog.Select && (publicName.MatchString(p.Name) || slices.Contains(p.Roles, "anon"))
}

// sharesBy reports whether a column is the very flag that published the rows.
func sharesBy(o *outcome, column string) bool {
	return slices.ContainsFunc(o.reached[0].Traits, func(t synth.Trait) bool { _, has := t.Values[column]; return has })
}

// hiddenParent reports whether a row belongs to a tenant or a parent that the caller cannot see.
func (r *run) hiddenParent(row *synth.Row, p *synth.Person) bool {
	return row.Parent != nil && row.Table.Owned() && slices.ContainsFunc(row.Table.Scopes(), (*synth.Link).IsTenant) &&
		slices.Contains(r.tables, row.Parent.Table) && r.cell(row.Parent.Table, catalog.Select, p).verdict != failed && !r.sees(p, row.Parent)
}

func (r *run) sees(p *synth.Person, row *synth.Row) bool {
	if !slices.Contains(r.tables, row.Table) {
		return false
	}
	o := r.cell(row.Table, catalog.Select, p)
	// A few rows stand for all the plain ones of a table that has one for each user.
	return slices.Contains(o.reached, row) || !slices.Contains(o.tried, row) && o.allowed() && !o.onlyPublished()
}

// judgeReadOnlyRoles goes by a role's name where no [expect] table says what it may do.
func (r *run) judgeReadOnlyRoles(t *synth.Table) {
	for _, p := range r.insiders(t) {
		if _, declared := r.expectation(t, p.Caller.Name); declared || !readOnly.MatchString(p.Caller.Name) {
			continue
		}
		for _, command := range []catalog.Privilege{catalog.Update, catalog.Delete} {
			if o := r.cell(t, command, p); len(beyond(o, r.cell(t, command, r.Stranger), command)) > 0 {
				r.fail(Failure{
					Severity: finding.Warning, Claim: Unexpected, Object: t.Name, Commands: command, Detail: p.Caller.Name,
					Message: "{who} can {commands} other people's rows of " + t.Name.String() + ", although the role is named as read-only",
					Help:    "test the role in the table's write policies, or declare the access under [expect] if it is meant",
					Fold:    "tables can be written by a role that is named as read-only",
				}, p, o)
			}
		}
	}
}
