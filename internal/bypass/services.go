package bypass

import (
	"cmp"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

func (c weighing) storage() Stake {
	call := c.use.Call
	where := "a storage bucket"
	if call.Bucket != "" {
		where = "the bucket " + call.Bucket
	}
	stake := Stake{Severity: finding.Error, Object: access.StorageObjects.String(), Action: "read any file in " + where, Commands: catalog.Select, Harm: harmRows}
	switch call.Operation {
	case "exists", "info":
		return Stake{}
	case "remove", "move":
		stake.Action, stake.Commands = "delete any file in "+where, catalog.Delete
	case "update":
		stake.Action, stake.Commands = "replace any file in "+where, catalog.Update
	case "upload", "copy", "createSignedUploadUrl", "uploadToSignedUrl":
		if !c.isAnon() {
			return Stake{}
		}
		stake.Action, stake.Commands = "put files in "+where, catalog.Insert
		stake = stake.AtMost(finding.Warning, "it is a public form")
	}
	var bucket access.Bucket
	if i := slices.IndexFunc(c.Access.Buckets(), func(b access.Bucket) bool { return b.ID == call.Bucket }); i >= 0 {
		bucket = c.Access.Buckets()[i]
	}
	switch {
	case c.use.IsRead() && (bucket.Public || c.scope == app.OriginServer && call.Operation != "list"),
		c.scope == app.OriginServer && !c.isAnon(),
		c.policiesAllow(stake.Commands) && (!c.isAnon() || stake.Commands&(catalog.Select|catalog.Insert) != 0):
		return Stake{}
	case c.scope == app.OriginServer:
		return stake.AtMost(finding.Warning, harmlessJob)
	case c.use.IsRead() && !bucket.Declared:
		return stake.AtMost(finding.Warning, "the bucket, which no migration creates, is public")
	}
	return stake
}

// policiesAllow reports whether the caller's own client could do the same in the
// call's bucket or, when that is not known, in every bucket.
func (c weighing) policiesAllow(command catalog.Privilege) bool {
	refuses := func(bucket string) bool { return c.Access.BucketReach(bucket, command, c.caller).Extent != access.All }
	if bucket := c.use.Call.Bucket; bucket != "" {
		return !refuses(bucket)
	}
	buckets := c.Access.Buckets()
	return len(buckets) > 0 && !slices.ContainsFunc(buckets, func(b access.Bucket) bool { return refuses(b.ID) })
}

func (c weighing) authAdmin() Stake {
	stake := Stake{Severity: finding.Error, Object: access.AuthUsers.String(), Commands: catalog.Select, Harm: harmAccounts}
	switch c.use.Call.Operation {
	case "deleteUser":
		stake.Action, stake.Commands = "delete any account", catalog.Delete
	case "updateUserById", "signOut":
		stake.Action, stake.Commands = "change any account", catalog.Update
		if !c.use.Whole && slices.Equal(namesOf(c.use.Values), []string{"email_confirm"}) {
			stake.Action, stake.Harm = "confirm any account's address", harmRows
			return stake.AtMost(finding.Warning, "addresses are not meant to be confirmed by their owners")
		}
	case "getUserById":
		stake.Action, stake.Harm = "read any account", harmSensitive
	case "listUsers":
		if stake.Action, stake.Harm = "list every account", harmSensitive; c.use.LookedUp {
			stake.Action, stake.Harm = "read accounts", harmIncidental
			return stake.AtMost(finding.Warning, "only those that the caller may see are looked up")
		}
	case "generateLink":
		if stake.Action = "get a sign-in link for any account"; c.use.Exposure != app.Returned || slices.Equal(c.use.Exposed, []string{"user"}) {
			return Stake{} // it is sent to the account's own address
		}
	default:
		stake.Action, stake.Commands = "create accounts", catalog.Insert
		// Signing up is open to all, unless it hands out more than an account.
		grants := slices.ContainsFunc(c.use.Values, func(b app.Binding) bool { return (b.Name == "app_metadata" || b.Name == "role") && isChosen(b) })
		if !grants && (!c.isAnon() || c.use.Guard.Kind == app.GuardToken) {
			return Stake{}
		}
		if grants {
			stake.Action += " with any role"
			return stake
		}
		return stake.AtMost(finding.Warning, "it is the sign-up form")
	}
	if c.scope == app.OriginServer && c.use.Call.Operation != "listUsers" {
		return stake.AtMost(finding.Warning, "the account, which the server picks, is meant to be open to all")
	}
	return stake
}

// An effect is what a function's body does to rows that are private.
type effect struct {
	reads, writes catalog.Name
}

var (
	// tally names a function that counts or limits requests.
	tally      = lazy.Compile(`rate_?limit|throttle|(^|_)(log|track|record|increment)_\w*(view|click|visit|event|hit|error|download|usage|attempt)|health|ping`)
	identifier = lazy.Compile(`(?i)(id|ids|uuid|email|identifier|user|org|account)$`)
)

func (c weighing) function() Stake {
	name := c.use.Call.Object
	picks := slices.ContainsFunc(c.use.Values, func(b app.Binding) bool {
		return b.Origin != app.OriginServer && (identifier.MatchString(b.Name) || c.takesUUID(name, b.Name))
	})
	if name.Name == "" || tally.MatchString(name.Name) || c.PublicFunctions.MatchObject(name.String()) || !picks && !c.isAnon() {
		return Stake{}
	}
	stake := Stake{Severity: finding.Error, Object: name.String(), Action: "call " + name.String(), Harm: harmRows}
	overloads := c.Catalog.Functions[name]
	if len(overloads) == 0 {
		if !picks && c.use.Exposure != app.Returned {
			return Stake{}
		}
		return stake.AtMost(finding.Warning, "the function, which no migration creates, is meant for everybody")
	}
	f := overloads[len(overloads)-1]
	does := c.effectOf(f, 0)
	switch {
	case does.writes.Name != "":
		stake.Action += ", which writes " + does.writes.String()
		if !c.steered() {
			stake = stake.AtMost(finding.Warning, harmlessJob)
		}
	case does.reads.Name != "" && c.use.Exposure == app.Returned && f.Returns != "boolean":
		stake.Action, stake.Commands = stake.Action+", which reads "+does.reads.String(), catalog.Select
		if !picks {
			stake = stake.AtMost(finding.Warning, "what it returns is meant to be public")
		}
		if c.use.Narrowed && c.use.CheckedLater {
			stake = stake.AtMost(finding.Warning, "the rows that the code picks out of its result are always the caller's")
		}
	default:
		return Stake{}
	}
	if f.SecurityDefiner && c.Catalog.CanExecute(c.caller.Role, f) {
		if !c.isAnon() && does.writes.Name == "" {
			return Stake{}
		}
		return stake.AtMost(finding.Warning, "that is meant, since the API allows it too")
	}
	return stake
}

func (j *Judge) takesUUID(function catalog.Name, parameter string) bool {
	return slices.ContainsFunc(j.Catalog.Functions[function], func(f *catalog.Function) bool {
		return slices.ContainsFunc(f.Inputs(), func(p catalog.Parameter) bool { return p.Name == parameter && p.Type == "uuid" })
	})
}

// maxCallDepth bounds how far functions that call functions are followed.
const maxCallDepth = 3

func (j *Judge) effectOf(f *catalog.Function, depth int) effect {
	does, known := j.effects[f]
	if known || depth > maxCallDepth {
		return does
	}
	if j.effects == nil {
		j.effects = map[*catalog.Function]effect{}
	}
	j.effects[f] = does
	for _, ref := range j.SQL.OfFunction(f) {
		for _, callee := range j.Catalog.Functions[ref.Name] {
			inner := j.effectOf(callee, depth+1)
			does = effect{cmp.Or(does.reads, inner.reads), cmp.Or(does.writes, inner.writes)}
		}
		intent := j.Access.Intent(ref.Name)
		switch {
		case j.Catalog.Relations[ref.Name] == nil, inbox.MatchString(ref.Name.Name) && ref.Command == catalog.Insert:
		case ref.Command&(catalog.RowCommands&^catalog.Select) != 0 && (intent.Private || j.Access.Ownership(ref.Name).Owned()):
			does.writes = cmp.Or(does.writes, ref.Name)
		case j.isTenantData(ref.Name):
			does.reads = cmp.Or(does.reads, ref.Name)
		}
	}
	j.effects[f] = does
	return does
}
