package rules

var migrationRules = []*Rule{}
