package verify

import (
	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
)

// PgTAP returns the checks as a test for supabase test db.
func (r *Result) PgTAP() string { return r.runner.PgTAP(r.plainChecks()) }

// Replay returns a psql script with which a superuser repeats the run on an empty server.
func (r *Result) Replay() string {
	return "-- Written by rlsvet verify --keep. Run it as a superuser of a disposable server: psql -f replay.sql\n\\set ON_ERROR_STOP on\n\\set QUIET on\n" +
		r.build + "reset all;\nset search_path = \"$user\", public, extensions;\n" + r.runner.Replay(r.plainChecks(), platform.Authenticator)
}

func (r *Result) plainChecks() []probe.Check {
	checks := make([]probe.Check, len(r.checks))
	for i, c := range r.checks {
		checks[i] = c.Check
	}
	return checks
}
