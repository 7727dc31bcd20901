package rules

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/reference"
)

var queryDenied = &Rule{ID: finding.QueryDenied, Severity: finding.Error, ReliesOn: catalog.AnyAspect, Run: checkQueryDenied}

var deniedPurposes = map[reference.Purpose]string{
	reference.ForReturning: ", which select() after a write needs",
	reference.ForFilter:    ", which a filter needs",
	reference.ForConflict:  ", which an upsert needs",
	reference.ForEmbed:     ", which the select string embeds",
}

func checkQueryDenied(p *Pass) {
	if !p.SchemaKnown() || !p.Project.Supabase {
		return
	}
	gate := reference.Gate{Binder: referenceBinder(p), Access: p.Access, Settings: p.Project.Settings}
	madeElsewhere := slices.ContainsFunc(brokenReferences(p), func(b reference.Broken) bool {
		return b.Kind == reference.Relation && b.Missing && b.Removal == nil
	})
	for _, call := range p.App.Calls {
		denial := gate.Denial(call)
		if denial == nil {
			continue
		}
		f := describeDenial(p, call, denial)
		if denial.Refusal == access.NoPolicy && madeElsewhere && !p.IsLive() {
			f.Severity = finding.Warning
			f.Message += " (unless one was made in the dashboard, as some tables were)"
		}
		p.Report(f)
	}
}

func describeDenial(p *Pass, call *app.Call, d *reference.Denial) finding.Finding {
	f := finding.Finding{
		At:       call.At,
		Identity: finding.Identity{Object: d.Name.String(), Commands: d.Command.Names(), Operation: call.Operation, Detail: call.At.File},
	}
	target, outcome, cause := d.Name.String(), "This call fails", ""
	if d.Column == reference.AllColumns {
		target = "every column of " + target
	} else if d.Column != "" {
		target += "." + d.Column
	}
	switch d.Refusal {
	case access.NoSchemaUsage:
		cause = fmt.Sprintf("%s may not use the schema %s", d.Role, d.Name.Schema)
		f.Help = "make the call through a function or a view in an exposed schema, or grant usage"
	case access.NoGrant:
		cause = fmt.Sprintf("%s has no %s grant on %s", d.Role, d.Command, target)
		f.Help = "grant it if this caller should have it, or else make the call on the server, after checking the caller"
		f.Related = lastRevoke(p, d)
	default:
		cause = fmt.Sprintf("no policy lets %s %s rows of %s", d.Role, d.Command, target)
		f.Help = "add a policy if this caller should have it, or else make the call on the server, after checking the caller"
		f.Related = []finding.Place{{At: p.Catalog.Relations[d.Name].RLSSetAt, Message: "row level security is enabled here"}}
		switch {
		case d.Purpose == reference.ForEmbed:
			outcome, f.Severity = "Part of this result is always empty", finding.Warning
		case d.Purpose == reference.ForConflict:
			outcome, f.Severity = "This call fails when the row exists", finding.Warning
		case call.Operation != "insert" && call.Operation != "upsert":
			outcome = "This call never finds a row"
		}
	}
	if d.Purpose == reference.ForReturning {
		f.Help = "leave out select(), or let the caller read the rows that they write"
	}
	if client := call.Clients[0]; client.Role == app.RoleAnon && d.Role != "service_role" {
		f.Related = append(f.Related, finding.Place{At: client.At, Message: "this client carries no user's token, so it always runs as " + d.Role})
	}
	f.Message = fmt.Sprintf("%s: %s%s", outcome, cause, deniedPurposes[d.Purpose])
	f.Fold = "calls are refused because " + cause
	return f
}

func lastRevoke(p *Pass, d *reference.Denial) []finding.Place {
	objects := p.objectsNamed(d.Name.String())
	for _, r := range slices.Backward(p.Catalog.Revokes) {
		if slices.Contains(objects, r.Object) && r.Privileges&d.Command != 0 && p.Catalog.ActsAs(d.Role, r.Grantee) {
			return []finding.Place{{At: r.At, Message: "revoked here"}}
		}
	}
	return nil
}
