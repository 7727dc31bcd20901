package rules

import "github.com/rlsvet/rlsvet/internal/finding"

var liveRules = []*Rule{{ID: finding.SchemaDrift, Severity: finding.Error}}
