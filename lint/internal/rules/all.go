package rules

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/finding"
)

// The rules are listed by what they read, which decides when their findings can
// come from the cache, and then in the order in which they run.
var (
	schemaRules = []*Rule{
		policyRecursion, policyUserMetadata, policyUncorrelated, storagePolicyOpen, policyAlwaysTrue, policyAnonAccess,
		policySelfEscalation, policyAnyUser, policyForgedOwner, policyOverlap, expectationBroken,
		// An injection comes first, because it makes the function's other leaks beside the point.
		definerSQLInjection, definerUnguarded, signupMetadataTrust, definerSearchPath,
		rlsDisabled, authUsersExposed, viewBypassesRLS, anonGrant, truncateGrant, grantMissing,
		revokeIneffective, // it speaks only where no rule above has
		migrationInvalid,
	}
	codeRules = []*Rule{serviceKeyInClient, boundaryViolation}
	// nameRules read the catalog and the code, but not the access model.
	nameRules = []*Rule{unknownTable, unknownColumn, unknownRPC, typesStale}
	// joinedRules read everything. So do lastRules, which also build on what nameRules have bound.
	joinedRules     = []*Rule{routeUnguarded, sessionUnverified, queryUnscoped, queryMassAssignment}
	lastRules       = []*Rule{queryDenied, migrationSkipped, migrationEdited, schemaUnknown}
	repositoryRules = []*Rule{mcpWritable, mcpUnscoped, mcpBroadFeatures, mcpUnattended, secretCommitted}
	// otherRules are reported by verify, by drift or by the engine.
	otherRules = []*Rule{
		{ID: finding.IsolationBroken, Severity: finding.Error},
		{ID: finding.OperationBroken, Severity: finding.Error},
		{ID: finding.DataChanged, Severity: finding.Error},
		{ID: finding.SchemaDrift, Severity: finding.Error},
		{ID: finding.IgnoreInvalid, Severity: finding.Warning},
		{ID: finding.IgnoreUnused, Severity: finding.Warning},
	}
)

// All lists every rule.
func All() []*Rule {
	return slices.Concat(schemaRules, codeRules, nameRules, joinedRules, lastRules, repositoryRules, otherRules)
}

// AlwaysRuns reports whether every check applies a rule, so that the lack of a
// finding means something.
func AlwaysRuns(id finding.RuleID) bool {
	return id != finding.MigrationEdited && !slices.ContainsFunc(otherRules, func(r *Rule) bool { return r.ID == id })
}
