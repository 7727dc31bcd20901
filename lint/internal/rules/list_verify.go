package rules

var verifyRules = []*Rule{}
