package rules

var migrationRules = []*Rule{migrationInvalid}
