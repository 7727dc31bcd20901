package rules

var policyRules = []*Rule{
	policyRecursion, policyUserMetadata, policyUncorrelated, storagePolicyOpen, policyAlwaysTrue, policyAnonAccess,
	policySelfEscalation, policyAnyUser, policyForgedOwner, policyOverlap, expectationBroken,
}
