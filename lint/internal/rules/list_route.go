package rules

var routeRules = []*Rule{}
