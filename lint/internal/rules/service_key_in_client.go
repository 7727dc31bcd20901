package rules

import (
	"fmt"

	"github.com/rlsvet/rlsvet/internal/bundle"
	"github.com/rlsvet/rlsvet/internal/finding"
)

var serviceKeyInClient = &Rule{ID: finding.ServiceKeyInClient, Severity: finding.Error, Run: checkServiceKeyInClient}

func checkServiceKeyInClient(p *Pass) {
	for _, key := range browserBundle(p).Keys() {
		name := "the service key"
		if key.Name != "" {
			name += " " + key.Name
		}
		f := finding.Finding{
			At:       key.At,
			Help:     "rotate the key if this was ever deployed, and use it only in server code, under a name that is not public",
			Flow:     importChain(key.Path, "reads "+name),
			Identity: finding.Identity{Detail: key.At.File + " " + key.Name},
		}
		switch key.Exposure {
		case bundle.Shipped:
			f.Message = fmt.Sprintf("Any visitor can read and change every row: %s reaches the browser, because %s", name, key.Cause)
		case bundle.Public:
			f.Severity = finding.Warning
			f.Message = fmt.Sprintf("Any visitor gets %s as soon as browser code reads it, because %s", name, key.Cause)
		case bundle.Imported:
			f.Severity = finding.Warning
			f.Message = fmt.Sprintf("Browser code takes along code that reads %s: it is empty there, and one renamed variable from a leak", name)
			f.Help = "move what the browser needs into a module of its own, and mark the service client's module as server-only"
			f.Fold = "browser modules take along code that reads " + name
		}
		p.Report(f)
	}
}
