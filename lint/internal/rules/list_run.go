package rules

var runRules = []*Rule{}
