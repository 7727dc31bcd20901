package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/bypass"
	"github.com/rlsvet/rlsvet/internal/finding"
)

// entryName names an entry point as a sentence would.
func entryName(e *app.Entry) string {
	switch e.Method {
	case "ANY":
		return e.Route
	case "PAGE":
		return "the page " + e.Route
	case "ACTION":
		_, name, named := strings.Cut(e.Route, "#")
		if named && name != "" {
			return "the action " + name
		}
		return "the action of " + strings.TrimSuffix(e.Route, "#")
	}
	return e.Method + " " + e.Route
}

func clientName(use *app.Use) string {
	if use.Client.Role == app.RoleDirect {
		return "a direct connection"
	}
	if use.Client.Role == app.RoleAnon {
		return "the public key"
	}
	return "the service key"
}

// codeFinding starts a finding about one call as one entry point reaches it. A
// doubt about the guard or the stake makes it a warning that names the doubt.
func codeFinding(e *app.Entry, use *app.Use, stake bypass.Stake, guard app.Guard, message string) finding.Finding {
	f := finding.Finding{
		At: use.Call.At, Severity: stake.Severity, Message: message,
		Flow: slices.Concat([]finding.Place{{At: e.At, Message: "a request enters at " + entryName(e)}}, use.Path,
			[]finding.Place{{At: use.Call.At, Message: "the query runs"}}),
		Identity: finding.Identity{
			Object: stake.Object, Commands: stake.Commands.Names(), EntryPoint: e.Route, Method: e.Method, Operation: use.Call.Operation,
		},
	}
	if use.Client.At.IsValid() && use.Client.Role == app.RoleService {
		f.Related = append(f.Related, finding.Place{At: use.Client.At, Message: "this client bypasses row level security"})
	}
	caveat := stake.Caveat
	if doubt := guard.Doubt; doubt.Message != "" {
		f.Severity, caveat = min(f.Severity, finding.Warning), doubt.Message
		if doubt.At.IsValid() {
			f.Related = append(f.Related, finding.Place{At: doubt.At, Message: "this step is in doubt"})
		}
	}
	if caveat != "" {
		f.Message += fmt.Sprintf(" (unless %s)", caveat)
	}
	return f
}
