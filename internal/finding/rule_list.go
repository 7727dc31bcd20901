package finding

import "slices"

// RuleIDs lists every rule, sorted.
func RuleIDs() []RuleID { return slices.Sorted(slices.Values(byHarm)) }
