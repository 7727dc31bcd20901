package rules

import (
	"fmt"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

var signupMetadataTrust = &Rule{ID: finding.SignupMetadataTrust, Severity: finding.Error, ReliesOn: catalog.AspectDefinition, Run: checkSignupMetadata}

func checkSignupMetadata(p *Pass) {
	for _, copied := range p.Routines.Copies() {
		from := "raw_user_meta_data"
		if copied.Key != "" {
			from = fmt.Sprintf("the key %q of %s", copied.Key, from)
		}
		f := finding.Finding{
			Severity: copied.Severity, At: copied.Function.DefinedAt, Identity: functionIdentity(copied.Function, nil),
			Message: fmt.Sprintf("anyone who signs up can choose their own %s.%s: %s takes it from %s, which the user supplies",
				copied.Table.Name, copied.Column, copied.Function.Name, from),
			Help: "write a constant here, and grant more from the server, from raw_app_meta_data or from an invitation that is looked up",
			Related: []finding.Place{
				{At: copied.At, Message: "it is written here"},
				{At: copied.Trigger.CreatedAt, Message: "the trigger on auth.users"},
			},
		}
		f.Detail = copied.Table.Name.String() + "." + copied.Column
		if trusted := copied.Trusted; trusted != nil && trusted.Policy != nil {
			f.Related = append(f.Related, finding.Place{
				At: trusted.Policy.CreatedAt, Message: fmt.Sprintf("the policy %q on %s relies on it", trusted.Policy.Name, trusted.Unlocks),
			})
		}
		if copied.Unsure != "" {
			f.Message += "; " + copied.Unsure
		}
		p.Report(f)
	}
}
