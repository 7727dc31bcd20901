package rules

var policyRules = []*Rule{}
