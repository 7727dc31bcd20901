package rules

var referenceRules = []*Rule{}
