package rules

// revokeIneffective comes last, because it speaks only where no other rule has.
var tableRules = []*Rule{rlsDisabled, authUsersExposed, viewBypassesRLS, anonGrant, truncateGrant, grantMissing, revokeIneffective}
