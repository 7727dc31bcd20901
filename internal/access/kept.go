package access

import (
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/memo"
)

// keptAnswers outlast a run. They are of three sorts:
//
//   - what one table adds to a question about all of them, so that a change to
//     one table evaluates no policy of another;
//   - one table's share of such a question, so that a change which leaves it as
//     it was goes no further;
//   - what the rules about code ask in every run.
//
// An answer may point to relations, policies and functions. Whatever else it
// points to comes back as a copy.
type keptAnswers struct {
	outlines     func(*catalog.Relation) []written
	observations func(*catalog.Relation) observations
	reliancesBy  func(*catalog.Relation) []*reliance
	reliedOnBy   func(*catalog.Relation) []catalog.Name
	sharingOf    func(*catalog.Relation) tableSharing
	provided     func(*catalog.Relation) bool

	owners       func(wholeSchema) map[catalog.Name]*Ownership
	ownership    func(catalog.Name) Ownership
	dependants   func(catalog.Name) []*catalog.Relation
	reliancesOn  func(catalog.Name) []*reliance
	trustIn      func(catalog.Name) []Trusted
	sharing      func(wholeSchema) sharing
	sharedByAll  func(wholeSchema) []SharedTable
	habit        func(values string) bool
	buckets      func(wholeSchema) []Bucket
	membersOn    func(column string) []*Membership
	comparedWith func(column string) string
	hooks        func(wholeSchema) []tokenHook

	intent      func(catalog.Name) Intent
	callers     func(catalog.Name) []Caller
	refusal     func(request) Refusal
	reach       func(request) Reach
	bucketReach func(request) Reach
	bucketOpen  func(request) bool
	canSet      func(columnKey) bool
	forbidden   func(policyUse) forbidden
}

type wholeSchema struct{}

// A request is one caller's use of a command on a table, or on a bucket.
type request struct {
	object  catalog.Name
	command catalog.Privilege
	caller  Caller
}

func (m *Model) keepAnswers() {
	g := m.graph
	m.kept = keptAnswers{
		outlines:     memo.Keep(g, "outlines", m.outlines),
		observations: memo.Keep(g, "observations", m.observe),
		reliedOnBy:   memo.Keep(g, "relied on by", m.reliedOnBy),
		reliancesBy:  memo.Keep(g, "reliances by", m.reliancesBy),
		sharingOf:    memo.Keep(g, "sharing of", m.sharingOf),
		provided:     memo.Keep(g, "provided", m.findProvided),

		// Ownerships share their Memberships, so they are saved as one.
		owners:       memo.Keep(g, "owners", func(wholeSchema) map[catalog.Name]*Ownership { return newSurvey(m).run() }),
		ownership:    memo.Watch(g, "ownership", m.findOwnership),
		dependants:   memo.Keep(g, "dependants", m.findDependants),
		reliancesOn:  memo.Keep(g, "reliances on", m.findReliancesOn),
		trustIn:      memo.Keep(g, "trust in", m.findTrust),
		sharing:      memo.Keep(g, "sharing", func(wholeSchema) sharing { return m.sharedTables().sharing }),
		sharedByAll:  memo.Keep(g, "shared by all", func(wholeSchema) []SharedTable { return m.findSharedByAll() }),
		habit:        memo.Keep(g, "habit", m.findHabit),
		buckets:      memo.Keep(g, "all buckets", func(wholeSchema) []Bucket { return m.findBuckets() }),
		membersOn:    memo.Watch(g, "memberships on", m.membershipsOn),
		comparedWith: memo.Keep(g, "compared with", m.findComparedWith),
		hooks:        memo.Keep(g, "token hooks", func(wholeSchema) []tokenHook { return m.findTokenHooks() }),

		intent:      memo.Keep(g, "intent", m.findIntent),
		callers:     memo.Keep(g, "callers", m.findCallers),
		refusal:     memo.Keep(g, "refusal", func(r request) Refusal { return m.findRefusal(r.object, r.command, r.caller.Role) }),
		reach:       memo.Keep(g, "reach", func(r request) Reach { return m.findReach(r.object, r.command, r.caller) }),
		bucketReach: memo.Keep(g, "bucket reach", func(r request) Reach { return m.findBucketReach(r.object.Name, r.command, r.caller) }),
		bucketOpen:  memo.Keep(g, "bucket open", func(r request) bool { return len(m.BucketAdmissions(r.object.Name, r.command, r.caller.Role)) > 0 }),
		canSet:      memo.Keep(g, "can set", func(c columnKey) bool { return m.findCanSet(c.table, c.column) }),
		forbidden:   memo.Keep(g, "forbidden", m.findForbidden),
	}
}
