package rules

// An injection comes first, because it makes the function's other leaks beside the point.
var functionRules = []*Rule{definerSQLInjection, definerUnguarded, signupMetadataTrust, definerSearchPath}
