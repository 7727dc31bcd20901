package finding

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/suggest"
)

// A RuleID names a rule. Users store these in config and comments, so one is
// never renamed or removed.
type RuleID string

// Tables and grants.
const (
	RLSDisabled       RuleID = "rls-disabled"
	AnonGrant         RuleID = "anon-grant"
	TruncateGrant     RuleID = "truncate-grant"
	GrantMissing      RuleID = "grant-missing"
	RevokeIneffective RuleID = "revoke-ineffective"
)

// Policies.
const (
	PolicyAlwaysTrue     RuleID = "policy-always-true"
	PolicyAnyUser        RuleID = "policy-any-user"
	PolicyAnonAccess     RuleID = "policy-anon-access"
	PolicyUncorrelated   RuleID = "policy-uncorrelated"
	PolicyUserMetadata   RuleID = "policy-user-metadata"
	PolicyForgedOwner    RuleID = "policy-forged-owner"
	PolicySelfEscalation RuleID = "policy-self-escalation"
	PolicyRecursion      RuleID = "policy-recursion"
	PolicyOverlap        RuleID = "policy-overlap"
	StoragePolicyOpen    RuleID = "storage-policy-open"
	ExpectationBroken    RuleID = "expectation-broken"
)

// Views and functions.
const (
	ViewBypassesRLS     RuleID = "view-bypasses-rls"
	AuthUsersExposed    RuleID = "auth-users-exposed"
	DefinerUnguarded    RuleID = "definer-unguarded"
	DefinerSearchPath   RuleID = "definer-search-path"
	DefinerSQLInjection RuleID = "definer-sql-injection"
	SignupMetadataTrust RuleID = "signup-metadata-trust"
)

// Migrations.
const (
	MigrationInvalid RuleID = "migration-invalid"
	MigrationSkipped RuleID = "migration-skipped"
	MigrationEdited  RuleID = "migration-edited"
	SchemaDrift      RuleID = "schema-drift"
)

// Code.
const (
	RouteUnguarded      RuleID = "route-unguarded"
	QueryUnscoped       RuleID = "query-unscoped"
	QueryMassAssignment RuleID = "query-mass-assignment"
	SessionUnverified   RuleID = "session-unverified"
	ServiceKeyInClient  RuleID = "service-key-in-client"
	BoundaryViolation   RuleID = "boundary-violation"
	UnknownTable        RuleID = "unknown-table"
	UnknownColumn       RuleID = "unknown-column"
	UnknownRPC          RuleID = "unknown-rpc"
	QueryDenied         RuleID = "query-denied"
	TypesStale          RuleID = "types-stale"
)

// What verify observes.
const (
	IsolationBroken RuleID = "isolation-broken"
	OperationBroken RuleID = "operation-broken"
	DataChanged     RuleID = "data-changed"
)

// The run itself.
const (
	SchemaUnknown RuleID = "schema-unknown"
	IgnoreInvalid RuleID = "ignore-invalid"
	IgnoreUnused  RuleID = "ignore-unused"
)

// Agent set-ups.
const (
	MCPWritable      RuleID = "mcp-writable"
	MCPUnscoped      RuleID = "mcp-unscoped"
	MCPBroadFeatures RuleID = "mcp-broad-features"
	MCPUnattended    RuleID = "mcp-unattended"
	SecretCommitted  RuleID = "secret-committed"
)

// byHarm lists every rule: leaks, then failures, then upkeep.
var byHarm = []RuleID{
	SecretCommitted, ServiceKeyInClient, RLSDisabled, AuthUsersExposed, DefinerSQLInjection,
	PolicySelfEscalation, SignupMetadataTrust, PolicyUserMetadata, IsolationBroken, PolicyAlwaysTrue,
	PolicyAnonAccess, PolicyUncorrelated, RouteUnguarded, ViewBypassesRLS, DefinerUnguarded,
	AnonGrant, PolicyAnyUser, StoragePolicyOpen, QueryUnscoped, SessionUnverified,
	QueryMassAssignment, PolicyForgedOwner, ExpectationBroken, SchemaDrift, RevokeIneffective,
	MCPUnattended, MCPWritable, MCPUnscoped, DataChanged, MigrationInvalid,
	PolicyRecursion, OperationBroken, QueryDenied, UnknownTable, UnknownColumn,
	UnknownRPC, SchemaUnknown, MigrationSkipped, MigrationEdited, TruncateGrant,
	GrantMissing, BoundaryViolation, MCPBroadFeatures, DefinerSearchPath, TypesStale,
	PolicyOverlap, IgnoreInvalid, IgnoreUnused,
}

// Validate fails for an id that names no rule, and suggests the nearest.
func (id RuleID) Validate() error {
	if slices.Contains(byHarm, id) {
		return nil
	}
	known := make([]string, len(byHarm))
	for i, rule := range byHarm {
		known[i] = string(rule)
	}
	return fmt.Errorf(`unknown rule %q%s ("rlsvet rules" lists them)`, id, suggest.DidYouMean(string(id), known))
}

func (id RuleID) harmRank() int { return slices.Index(byHarm, id) }

// RuleIDs lists every rule, sorted.
func RuleIDs() []RuleID { return slices.Sorted(slices.Values(byHarm)) }
