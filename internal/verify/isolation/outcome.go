package isolation

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// A verdict is what came of a request. Of several tries, the greatest counts.
type verdict int

const (
	notTried verdict = iota
	refused          // by a grant or a policy, or it changed nothing
	rejected         // by a trigger
	untested         // our own rows were in the way
	failed           // with an error that is the project's
	allowed
)

// An outcome sums up the probes of one request.
type outcome struct {
	verdict verdict
	// tried are the rows that it aimed at, and reached those that it read, added or changed.
	tried, reached []*synth.Row
	// probe is the one that gave the verdict, and atStake the rows that it reports on.
	probe   probe.Probe
	atStake []*synth.Row
	// positions are those in atStake that the probe reached.
	positions []int
	err       *probe.Error
	// drafts holds an insert's outcome for each draft.
	drafts []*outcome
	// failure is a probe that failed, even if another was allowed.
	failure *outcome
}

func (o *outcome) allowed() bool { return o.verdict == allowed }
func (o *outcome) refused() bool { return o.verdict == refused || o.verdict == rejected }

// onlyPublished reports whether each row reached was one that its owner had published.
func (o *outcome) onlyPublished() bool {
	return !slices.ContainsFunc(o.reached, func(row *synth.Row) bool { return !row.Has(synth.Published) })
}

// conditional reports whether some live row was out of reach.
func (o *outcome) conditional() bool {
	return slices.ContainsFunc(o.tried, func(row *synth.Row) bool { return !row.Has(synth.Ended) && !slices.Contains(o.reached, row) })
}

func (o *outcome) add(next *outcome) *outcome {
	for _, row := range next.tried {
		if !slices.Contains(o.tried, row) {
			o.tried = append(o.tried, row)
		}
	}
	for _, row := range next.reached {
		if !slices.Contains(o.reached, row) {
			o.reached = append(o.reached, row)
		}
	}
	if o.failure == nil {
		o.failure = next.failure
	}
	// A trigger's refusal of one value says more than our failure to find another.
	if next.verdict > o.verdict && (next.verdict != untested || o.verdict != rejected) || next.verdict == rejected && o.verdict == untested {
		o.verdict, o.probe, o.atStake, o.positions, o.err = next.verdict, next.probe, next.atStake, next.positions, next.err
	}
	return o
}

// try runs one probe, whose last step reports on rows.
func (r *run) try(on *catalog.Relation, rows []*synth.Row, steps ...probe.Step) *outcome {
	result := r.runner.Run(steps)
	o := &outcome{verdict: refused, tried: rows, probe: steps, atStake: rows, positions: result.Reached, err: result.Err}
	for _, i := range result.Reached {
		if o.verdict = allowed; !slices.Contains(o.reached, rows[i]) {
			o.reached = append(o.reached, rows[i])
		}
	}
	if result.Err != nil {
		o.verdict = r.classify(on, result.Err)
	}
	if o.verdict == failed {
		failure := *o
		o.failure = &failure
	}
	return o
}

// The SQLSTATEs that matter.
const (
	insufficientPrivilege = "42501"
	raiseException        = "P0001"
	checkViolation        = "23514"
	uniqueViolation       = "23505"
	foreignKeyViolation   = "23503"
	restrictViolation     = "23001"
	divisionByZero        = "22012"
	policyRecursion       = "42P17"
	stackDepthExceeded    = "54001"
)

func (r *run) classify(on *catalog.Relation, err *probe.Error) verdict {
	refusal := err.Code == insufficientPrivilege || err.Code == raiseException || err.Code == checkViolation && err.Raised()
	switch {
	case err.Stage != probe.Act && err.Stage != probe.Read, strings.HasPrefix(err.Message, "permission denied to set role"):
		return untested
	case refusal && triggerOf(on, err) != nil:
		return rejected
	case refusal:
		return refused
	case err.Raised() && triggerOf(on, err) != nil && r.refusesOurRows(r.Table(on.Name)):
		return untested
	case err.Raised(), err.Code == divisionByZero:
		return failed
	case strings.HasPrefix(err.Code, "22"), strings.HasPrefix(err.Code, "23"), err.Code == "21000", err.Code == "P0002", err.Code == "P0003":
		return untested // our values, or the rows that we left out
	case err.Code == "42704" && strings.Contains(err.Message, "configuration parameter"), err.Code == "428C9":
		return untested
	case r.StandIns && slices.Contains([]string{"42883", "3F000", "42704"}, err.Code), strings.Contains(err.Message, `"graphql.`):
		return untested
	}
	return failed
}

// refusesOurRows reports whether a table's triggers refused our values even from its owner.
func (r *run) refusesOurRows(t *synth.Table) bool {
	return t != nil && t.Unvalidated && r.inspectsValues(t, catalog.Insert)
}

// triggerOf returns the trigger within which an error arose, or nil.
func triggerOf(on *catalog.Relation, err *probe.Error) *catalog.Trigger {
	if on == nil || len(err.Functions) == 0 {
		return nil
	}
	for _, trigger := range on.Triggers {
		if strings.Contains(err.Functions[len(err.Functions)-1], sqlast.QuoteIdent(trigger.Function.Name)+"()") {
			return trigger
		}
	}
	return nil
}

// validated reports whether a trigger raised an error on some of our values or states only.
func (o *outcome) validated() bool {
	return o.failure != nil && o.failure.err.Raised() && (o.allowed() || len(o.failure.atStake[0].Traits) > 0)
}

func (o *outcome) recursed() bool {
	return o.err != nil && (o.err.Code == policyRecursion || o.err.Code == stackDepthExceeded)
}

// violated reports whether the statement itself broke a constraint with one of the codes.
func (o *outcome) violated(codes ...string) bool {
	return o.err != nil && o.err.Stage == probe.Act && len(o.err.Functions) == 0 && slices.Contains(codes, o.err.Code)
}
