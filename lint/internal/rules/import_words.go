package rules

import (
	"github.com/rlsvet/rlsvet/internal/bundle"
	"github.com/rlsvet/rlsvet/internal/finding"
)

// importChain shows the way from the file where a framework starts to the end of a path.
func importChain(path bundle.Path, end string) []finding.Place {
	var places []finding.Place
	for _, step := range path.Steps {
		message := "imports " + step.Specifier
		if step.Name != "" {
			message = "imports " + step.Name + " from " + step.Specifier
		}
		places = append(places, finding.Place{At: step.At, Message: message})
	}
	if len(places) == 0 {
		return nil
	}
	return append(places, finding.Place{At: path.End, Message: end})
}
