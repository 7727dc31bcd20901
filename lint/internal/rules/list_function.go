package rules

var functionRules = []*Rule{}
