package rules

import (
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/reference"
)

var unknownColumn = &Rule{ID: finding.UnknownColumn, Severity: finding.Error, Run: checkUnknownColumn}

func checkUnknownColumn(p *Pass) {
	reportUnknownNames(p, reference.Column, func(p *Pass, broken reference.Broken) finding.Finding { return neverMade(p, broken, "column") })
}
