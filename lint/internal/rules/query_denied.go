package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/source"
)

var queryDenied = &Rule{ID: finding.QueryDenied, Severity: finding.Error, ReliesOn: catalog.AnyAspect, Run: checkQueryDenied}

var deniedPurposes = map[reference.Purpose]string{
	reference.ForReturning: ", which select() after a write needs",
	reference.ForNewTenant: " that have no member yet, which select() after the insert needs",
	reference.ForFilter:    ", which a filter needs",
	reference.ForConflict:  ", which an upsert needs",
	reference.ForEmbed:     ", which the select string embeds",
}

// probe matches a script that tests the policies, and so expects to be refused.
var probe = lazy.Compile(`(?i)(^|/)scripts?/(.*[-_/.])?(tests?|verify|check|smoke|probe|audit|rls|e2e)[-_/.]`)

// telemetry names a table that only records what has happened.
var telemetry = lazy.Compile(`(^|_)(logs?|analytics|metrics|telemetry|(llm|api|ai)_calls|(page|profile|post|product)_views|(analytics|usage|tracking)_events)$`)

func checkQueryDenied(p *Pass) {
	if !p.SchemaKnown() || !p.Project.Supabase {
		return
	}
	gate := reference.NewGate(referenceBinder(p), p.Access, p.Project.Settings)
	madeElsewhere := slices.ContainsFunc(brokenReferences(p), func(b reference.Broken) bool {
		return b.Kind == reference.Relation && b.Missing && b.Embed == nil && b.Removal == nil
	})
	var findings causes
	doubted := unclearedCalls(p, "calls that are let through", gate.Admits)
	for _, call := range p.App.Calls {
		var denial *reference.Denial
		if doubted[call] {
			denial = gate.Denial(call)
		}
		if denial != nil && probe.MatchString(call.At.File) {
			continue
		}
		if denial == nil {
			addOutOfReach(p, &findings, call)
			continue
		}
		f := describeDenial(p, call, denial)
		message := f.Message
		if denial.Refusal == access.NoPolicy && (madeElsewhere || call.Kind == app.StorageCall) && !p.IsLive() {
			f.Severity = finding.Warning
			f.Message += " (unless a policy was made in the dashboard)"
		}
		if f.Severity == 0 && isPing(p, call) && (denial.Refusal == access.NoPolicy || expectsRefusal(p, call)) {
			f.Severity, f.Message = finding.Note, f.Message+" (unless it only tests the connection)"
		}
		if f.Severity != finding.Note && denial.Purpose == reference.ForOperation && backsUpTrigger(p, call) {
			f.Severity, f.Message = finding.Note, message+" (unless it never runs, since a trigger makes the row at sign-up)"
		}
		if f.Severity == 0 && denial.Refusal == access.NoPolicy && !p.IsLive() {
			weighLoosePolicy(p, &f, denial)
		}
		if f.Severity == 0 {
			weighFailure(p, &f, call)
		}
		if f.Severity == finding.Error && call.Operation == "insert" && !call.Returns && telemetry.MatchString(call.Object.Name) && !strings.Contains(call.Object.Name, "audit") {
			f.Severity, f.Message = finding.Warning, f.Message+" (unless nobody misses these records)"
		}
		findings.add(call.At.File+f.Message, f)
	}
	findings.report(p)
}

// isPing reports whether a read asks for next to nothing, as a health check does.
func isPing(p *Pass, call *app.Call) bool {
	return call.Operation == "select" && len(call.Filters) == 0 && call.Select != nil && (call.Select.Value == "id" || call.Select.Value == "count") &&
		strings.Contains(p.Tree.Slice(call.At), ".limit(1)")
}

// nearby is how many bytes from a call the code that deals with it is looked for.
const nearby = 1200

var testsForRefusal = lazy.Compile(`===?\s*["']42501["']|case ["']42501["']|["']42501["'][^\n]*\]\.includes`)

// expectsRefusal reports whether the code after a call looks for Postgres's code for a missing privilege.
func expectsRefusal(p *Pass, call *app.Call) bool {
	return testsForRefusal.MatchString(p.Tree.Slice(source.Span{File: call.At.File, Start: call.At.End, End: call.At.End + nearby}))
}

// backsUpTrigger reports whether an insert follows a look for the user's one row, which a sign-up trigger makes.
func backsUpTrigger(p *Pass, call *app.Call) bool {
	users := p.Catalog.Relations[access.AuthUsers]
	looksFirst := func(c *app.Call) bool {
		return c.Operation == "select" && c.Object == call.Object && c.At.File == call.At.File && c.At.End < call.At.Start && call.At.Start-c.At.End < nearby
	}
	if users == nil || call.Operation != "insert" || !p.Access.Ownership(call.Object).IsProfile || !slices.ContainsFunc(p.App.Calls, looksFirst) {
		return false
	}
	inserts := func(ref reference.Ref) bool { return ref.Name == call.Object && ref.Command&catalog.Insert != 0 }
	return slices.ContainsFunc(users.Triggers, func(t *catalog.Trigger) bool {
		return t.Events&catalog.Insert != 0 && !t.Disabled && t.When == nil && slices.ContainsFunc(p.Catalog.Functions[t.Function], func(f *catalog.Function) bool {
			return slices.ContainsFunc(p.SQL.OfFunction(f), inserts)
		})
	})
}

// addOutOfReach adds a call that the API turns away before any grant is asked.
func addOutOfReach(p *Pass, findings *causes, call *app.Call) {
	f := finding.Finding{At: call.At, Severity: finding.Warning, Identity: finding.Identity{Operation: call.Operation, Detail: call.At.File}}
	settings, schema := p.Project.Settings, p.Catalog.Schemas[call.Object.Schema]
	switch {
	case call.Kind == app.AuthAdminCall && !reference.MayBeService(call):
		f.Message = fmt.Sprintf("This call fails: auth.admin.%s needs a service key, and this client has a public one or a user's token", call.Operation)
		f.Help = "make the call on the server, after checking the caller; never give the browser a service key"
		f.Fold = "calls use auth.admin without a service key"
		findings.add(call.At.File+f.Message, f)
	case call.Kind != app.SQLCall && schema != nil && schema.Origin == catalog.FromProject && settings.Path != "" && !settings.Exposes(schema.Name):
		f.Identity = finding.Identity{Detail: schema.Name}
		f.Message = fmt.Sprintf("This call fails: the API does not serve the schema %s (unless the hosted project's settings differ from the config)", schema.Name)
		f.Help = "add the schema to api.schemas, which also has its tables checked, or reach it through a function in an exposed schema"
		findings.add(f.Message, f)
	}
}

func describeDenial(p *Pass, call *app.Call, d *reference.Denial) finding.Finding {
	f := finding.Finding{
		At:       call.At,
		Identity: finding.Identity{Object: d.Name.String(), Commands: d.Command.Names(), Operation: call.Operation, Detail: call.At.File},
	}
	target, outcome, cause := d.Name.String(), "This call fails", ""
	switch {
	case call.Kind == app.StorageCall:
		target += fmt.Sprintf(" in the bucket %q", call.Bucket)
	case d.Column != "" && d.Column != reference.AllColumns:
		target += "." + d.Column
	}
	switch d.Refusal {
	case access.NoSchemaUsage:
		cause = fmt.Sprintf("%s may not use the schema %s", d.Role, d.Name.Schema)
		f.Help = "make the call through a function or a view in an exposed schema, or grant usage"
	case access.NoGrant:
		cause = fmt.Sprintf("%s has no %s grant on %s", d.Role, d.Command, target)
		f.Help = "grant it if this caller should have it, or else make the call on the server, after checking the caller"
		if d.Column == reference.AllColumns {
			cause = fmt.Sprintf("it asks for whole rows of %s, as select * does, which needs columns that %s was not granted", target, d.Role)
			f.Help = "name only the columns that are granted, or else make the call on the server, after checking the caller"
		}
		f.Related = lastRevoke(p, d)
	default:
		cause = fmt.Sprintf("no policy lets %s %s rows of %s", d.Role, d.Command, target)
		f.Help = "add a policy if this caller should have it, or else make the call on the server, after checking the caller"
		f.Related = []finding.Place{{At: p.Catalog.Relations[d.Name].RLSSetAt, Message: "row level security is enabled here"}}
		switch {
		case d.Purpose == reference.ForEmbed:
			if outcome, f.Severity = "Part of this result is always empty", finding.Warning; d.Embed.Inner && d.Embed.From == call.Object {
				outcome = "This call never finds a row"
			}
		case d.Purpose == reference.ForNewTenant:
			outcome, f.Severity = "This call fails for an ordinary user", finding.Warning
		case d.Purpose == reference.ForConflict:
			outcome, f.Severity = "This call fails when the row exists", finding.Warning
		case call.Kind == app.TableCall && call.Operation != "insert" && call.Operation != "upsert":
			outcome = "This call never finds a row"
		}
	}
	if d.Purpose == reference.ForReturning || d.Purpose == reference.ForNewTenant {
		f.Help = "leave out select(), or let the caller read the rows that they write"
	}
	f.Message = fmt.Sprintf("%s: %s%s", outcome, cause, deniedPurposes[d.Purpose])
	f.Fold = "calls are refused because " + cause
	if slices.Contains(p.Project.Settings.AnonRoles, d.Role) {
		f.Related = append(f.Related, finding.Place{At: call.Clients[0].At, Message: "this client carries no user's token, so it always runs as " + d.Role})
		f.Fold = "calls are refused because their client carries no user's token"
	}
	return f
}

func lastRevoke(p *Pass, d *reference.Denial) []finding.Place {
	objects := p.objectsNamed(d.Name.String())
	for _, r := range slices.Backward(p.Catalog.Revokes) {
		if slices.Contains(objects, r.Object) && r.Column == "" && r.Privileges&d.Command != 0 && p.Catalog.ActsAs(d.Role, r.Grantee) {
			return []finding.Place{{At: r.At, Message: "revoked here"}}
		}
	}
	return nil
}
