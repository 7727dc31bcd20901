package verify

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/verify/isolation"
)

// A Status says what Postgres made of a finding of check.
type Status string

// The statuses.
const (
	Confirmed Status = "confirmed"
	Refuted   Status = "refuted"
	Untested  Status = "untested"
)

// A Static is a finding of check, with its status.
type Static struct {
	finding.Finding
	Status Status
}

var (
	reaches = []isolation.Claim{isolation.AnonReaches, isolation.StrangerReaches, isolation.OutsiderReaches, isolation.Joinable}
	// claims lists what would bear each rule out.
	claims = map[finding.RuleID][]isolation.Claim{
		finding.RLSDisabled:          reaches,
		finding.AnonGrant:            reaches,
		finding.RevokeIneffective:    reaches,
		finding.PolicyAlwaysTrue:     append([]isolation.Claim{isolation.Forgeable, isolation.Movable}, reaches...),
		finding.PolicyAnyUser:        append([]isolation.Claim{isolation.Forgeable, isolation.Movable}, reaches...),
		finding.PolicyAnonAccess:     append([]isolation.Claim{isolation.Forgeable}, reaches...),
		finding.PolicyUncorrelated:   append([]isolation.Claim{isolation.Movable}, reaches...),
		finding.StoragePolicyOpen:    reaches,
		finding.ViewBypassesRLS:      reaches,
		finding.AuthUsersExposed:     reaches,
		finding.DefinerUnguarded:     reaches,
		finding.PolicyUserMetadata:   {isolation.TrustsMetadata},
		finding.SignupMetadataTrust:  {isolation.TrustsMetadata},
		finding.PolicyForgedOwner:    append([]isolation.Claim{isolation.Forgeable, isolation.Movable}, reaches...),
		finding.PolicySelfEscalation: {isolation.Escalates, isolation.Joinable, isolation.Movable},
		finding.PolicyRecursion:      {isolation.Recurses},
		finding.TruncateGrant:        {isolation.Truncatable},
		finding.ExpectationBroken:    {isolation.Unexpected},
	}
	// refutable are the rules whose whole claim the probes try. The others may
	// hold for some argument, value or state that our rows do not have.
	refutable = []finding.RuleID{
		finding.RLSDisabled, finding.AnonGrant, finding.PolicyAlwaysTrue, finding.PolicyAnyUser, finding.PolicyAnonAccess,
		finding.PolicyUncorrelated, finding.ViewBypassesRLS, finding.AuthUsersExposed, finding.PolicyRecursion,
		finding.TruncateGrant, finding.ExpectationBroken,
	}
)

func commandsOf(f finding.Finding) catalog.Privilege {
	var commands catalog.Privilege
	for _, name := range f.Commands {
		commands |= catalog.ParsePrivilege(name)
	}
	return commands
}

func compare(findings []finding.Finding, observed *isolation.Result) []Static {
	all := make([]Static, len(findings))
	for i, f := range findings {
		all[i] = Static{f, status(f, observed)}
	}
	return all
}

// claimsOf lists what would bear a finding out. A broken expectation is about one caller.
func claimsOf(f finding.Finding, observed *isolation.Result) []isolation.Claim {
	if f.Rule != finding.ExpectationBroken || len(f.Callers) != 1 {
		return claims[f.Rule]
	}
	broken := isolation.Breaks(f.Callers[0])
	// What an outsider's line leaves out is tried with the rest of what outsiders must not do.
	if observed.Facts[isolation.Fact{Object: f.Object, Claim: broken, Command: commandsOf(f)}] == isolation.NotProbed {
		switch f.Callers[0] {
		case "anon":
			return []isolation.Claim{isolation.AnonReaches}
		case "stranger":
			return []isolation.Claim{isolation.StrangerReaches, isolation.Forgeable}
		}
	}
	return []isolation.Claim{broken}
}

func status(f finding.Finding, observed *isolation.Result) Status {
	commands := commandsOf(f)
	// Whoever can write a row one way or another holds what it grants.
	if commands&catalog.AllTablePrivileges == 0 || f.Rule == finding.PolicySelfEscalation || f.Rule == finding.DefinerUnguarded {
		commands = catalog.AllTablePrivileges
	}
	refused := catalog.Privilege(0)
	partial := slices.ContainsFunc(observed.Untested, func(u isolation.Untested) bool { return u.Object == f.Object })
	for _, claim := range claimsOf(f, observed) {
		for _, command := range commands.Each() {
			switch observed.Facts[isolation.Fact{Object: f.Object, Claim: claim, Command: command}] {
			case isolation.Shown:
				return Confirmed
			case isolation.Unclear:
				partial = true
			case isolation.Disproved:
				refused |= command
			}
		}
	}
	every := refused == commands || refused != 0 && len(f.Commands) == 0
	// A finding about some rows may be about others than ours.
	if every && !partial && f.Reach != finding.ReachSomeRows && slices.Contains(refutable, f.Rule) {
		return Refuted
	}
	return Untested
}
