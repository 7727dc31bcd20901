package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/phrase"
	"github.com/rlsvet/rlsvet/internal/reference"
)

var unknownRPC = &Rule{ID: finding.UnknownRPC, Severity: finding.Error, Run: checkUnknownRPC}

func checkUnknownRPC(p *Pass) { reportUnknownNames(p, reference.Function, describeUnknownRPC) }

func describeUnknownRPC(p *Pass, broken reference.Broken) finding.Finding {
	if broken.Arguments == nil {
		return neverMade(p, broken, "function")
	}
	f := finding.Finding{
		Message:  fmt.Sprintf("The API finds no function for this call: %s", describeArguments(broken)),
		Help:     "the API picks a function by the names of its arguments, and runs no procedure or trigger function",
		Identity: finding.Identity{Detail: strings.Join(slices.Concat(broken.Arguments.Unknown, broken.Arguments.Missing), " ")},
	}
	if function := broken.Arguments.Function; function != nil {
		f.Related = []finding.Place{{At: function.DefinedAt, Message: "defined here"}}
	}
	return f
}

func describeArguments(broken reference.Broken) string {
	arguments := broken.Arguments
	if arguments.Function == nil {
		return fmt.Sprintf("%s is a procedure or a trigger function", broken.Name)
	}
	if slices.Contains(arguments.Missing, "") {
		return fmt.Sprintf("%s has a parameter with no name", broken.Name)
	}
	var faults []string
	if len(arguments.Unknown) > 0 {
		faults = append(faults, "does not take "+phrase.List(arguments.Unknown, 4))
	}
	if len(arguments.Missing) > 0 {
		faults = append(faults, "needs "+phrase.List(arguments.Missing, 4))
	}
	return fmt.Sprintf("%s %s", broken.Name, strings.Join(faults, ", and "))
}
