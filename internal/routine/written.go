package routine

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

const (
	actsForCaller = "it may be the other side of something that the caller does in their own name"
	inOwnName     = "the row is in the caller's own name"
)

var createsTemporary = lazy.Compile(`(?i)\btemp(orary)?\s+table\b`)

// written judges an INSERT, an UPDATE or a DELETE.
func (j judge) written(op *eval.Operation) *Leak {
	table := op.Row.Table
	if j.hasAnyway(table, op.Command) || j.model().Intent(table.Name).Public && op.Command == catalog.Insert {
		return nil
	}
	unknown := j.catalog.Relation(table.Name) == nil
	if unknown && createsTemporary.MatchString(op.In.Body) {
		return nil
	}
	var worst *Leak
	for _, r := range j.routes(op.Path) {
		var leak *Leak
		switch {
		case j.breaksCheck(op, r):
		case op.Command == catalog.Insert:
			leak = j.inserted(op, r)
		case r.ties(node{row: op.Row}):
			leak = j.escalated(op, r)
		default:
			leak = j.changed(op, r)
		}
		if leak == nil {
			continue
		}
		if leak.Table = table; unknown {
			leak.atMost(finding.Warning, "no migration creates the table")
		}
		if leak.Flaw != OwnPrivilege && leak.Command != catalog.Select {
			if j.weighCheck(leak, r); j.actsForCaller() {
				leak.atMost(finding.Warning, actsForCaller)
			}
		}
		worst = worse(worst, leak)
	}
	return worst
}

// actsForCaller reports whether the function also writes a row of the caller's
// own, as a transfer, a purchase or a like does.
func (j judge) actsForCaller() bool {
	return slices.ContainsFunc(j.Operations, func(op *eval.Operation) bool {
		if op.Row == nil || isLog(op.Row.Table) {
			return false
		}
		routes := j.routes(op.Path)
		if op.Command != catalog.Insert {
			return len(routes) > 0 && !slices.ContainsFunc(routes, func(r *route) bool { return !slices.Contains(r.joined(node{row: op.Row}), caller) })
		}
		return slices.ContainsFunc(routes, func(r *route) bool {
			return slices.ContainsFunc(j.model().Ownership(op.Row.Table.Name).UserColumns, func(u access.UserColumn) bool {
				tied, sent := j.source(op, u.Column, r)
				return tied && len(sent) == 0
			})
		})
	})
}

var bookkeepingTable = lazy.Compile(`audit|activity|activities|rate_limit|cache|performance|attempt|counter|sequence|throttle|tracking$`)

func isLog(table *catalog.Relation) bool {
	return access.NamedLikeInbox(table.Name.Name) || bookkeepingTable.MatchString(table.Name.Name)
}

// breaksCheck reports whether a route sends only values that a column's type or check refuses.
func (j judge) breaksCheck(op *eval.Operation, r *route) bool {
	return slices.ContainsFunc(op.Flows, func(flow eval.Flow) bool {
		if flow.Term == nil || flow.Path.Holds != nil || op.Row.Table.Column(flow.Column) == nil {
			return false
		}
		domain, class := j.evaluator.Column(op.Row, flow.Column).Domain, r.facts.ClassOfTerm(flow.Term)
		return domain != nil && !slices.ContainsFunc(domain, class.Allows) && (class.NotNull || op.Row.Table.Column(flow.Column).NotNull)
	})
}

// source says where the value of a column comes from: the caller, or what they send unchecked.
func (j judge) source(op *eval.Operation, column string, r *route) (tied bool, sent []string) {
	for _, flow := range op.Flows {
		if flow.Column != column || flow.Term == nil {
			continue
		}
		nodes := nodesOf(flow.Term)
		if len(nodes) == 0 {
			continue
		}
		for _, both := range product([]*route{r}, j.routes(flow.Path)) {
			switch {
			case both.facts.ClassOfTerm(flow.Term) != nil && both.facts.ClassOfTerm(flow.Term).Null:
			case both.ties(nodes...):
				tied = true
			default:
				sent = added(sent, both.chosenBy(nodes...)...)
			}
		}
	}
	return tied, sent
}

func (j judge) inserted(op *eval.Operation, r *route) *Leak {
	table := op.Row.Table
	owner := j.model().Ownership(table.Name)
	var users, places []string
	ownRow, ownPlace := false, false
	for _, u := range owner.UserColumns {
		tied, sent := j.source(op, u.Column, r)
		ownRow, users = ownRow || tied && len(sent) == 0, added(users, sent...)
	}
	for _, link := range j.model().Links(table) {
		tied, sent := j.source(op, link.Column, r)
		ownPlace, places = ownPlace || tied && len(sent) == 0, added(places, sent...)
	}
	leak := start(r)
	leak.Arguments = added(users, places...)
	switch {
	case table.Name == access.AuthUsers && !r.checked:
		leak.atMost(finding.Warning, "it may be meant as a way to sign up")
	case ownPlace, ownRow && len(places) == 0:
		return worse(j.escalated(op, r), j.copied(op, r))
	case !owner.Owned() && !isLog(table) && !r.checked:
		return j.addedToShared(op, r)
	case len(leak.Arguments) == 0:
		return nil
	case j.recomputes(op, leak.Arguments):
		leak.atMost(finding.Note, "it only recomputes what is stored")
	case ownRow && owner.Membership != nil && len(r.rows) == 0 && j.model().Intent(owner.Membership.Tenant.Table).Private:
		leak.Flaw, leak.Arguments = OwnPrivilege, places
		leak.Columns = []string{owner.Membership.Tenant.Column}
	case ownRow && owner.Membership == nil && (len(owner.TenantColumns) == 0 || !j.model().Intent(table.Name).Private):
		return nil
	case isLog(table) && !j.isForServer():
		leak.atMost(finding.Warning, "the table looks like a log or a form, which anybody may add to")
	case ownRow:
		leak.atMost(finding.Warning, inOwnName)
	case len(users) == 0 && owner.Membership == nil:
		j.weighForm(leak, table, j.model().Intent(table.Name).Private && j.setsSomething(op, leak.Arguments))
	case !j.setsSomething(op, leak.Arguments):
		leak.atMost(finding.Warning, "the caller chooses nothing but whose row it is")
	}
	return leak
}

// copied judges the copy of a row into the caller's own, where they can read it.
func (j judge) copied(op *eval.Operation, r *route) *Leak {
	var worst *Leak
	for _, s := range showings(op.Flows) {
		if s.row.Table != op.Row.Table || j.isForAnybody(s) || j.readsAnyway(s) {
			continue
		}
		for _, both := range product([]*route{r}, j.routes(s.path)) {
			if leak := j.shown(s, both); leak != nil && len(leak.Arguments) > 0 {
				leak.Command = catalog.Select
				worst = worse(worst, leak)
			}
		}
	}
	return worst
}

// addedToShared judges a new row in a table that belongs to nobody.
func (j judge) addedToShared(op *eval.Operation, r *route) *Leak {
	leak := start(r)
	for _, column := range op.Row.Table.Columns {
		tied, sent := j.source(op, column.Name, r)
		if tied {
			return nil
		}
		if leak.Arguments = added(leak.Arguments, sent...); len(sent) > 0 && j.trustIn(op.Row.Table, column.Name) != nil {
			leak.Columns = append(leak.Columns, column.Name)
		}
	}
	if len(leak.Arguments) == 0 {
		return nil
	}
	if len(leak.Columns) == 0 {
		j.weighForm(leak, op.Row.Table, j.takesRoleToAdd(op.Row.Table))
	}
	return leak
}

// setsSomething reports whether a new row holds more of the caller's choosing than its owner, or grants something.
func (j judge) setsSomething(op *eval.Operation, owners []string) bool {
	return j.model().Ownership(op.Row.Table.Name).Membership != nil || slices.ContainsFunc(op.Flows, func(flow eval.Flow) bool {
		return flow.Term != nil && (flow.Term.Kind == logic.Constant && access.GrantsAuthority(flow.Term.Text) && access.NamedLikeAuthority(flow.Column) ||
			slices.ContainsFunc(nodesOf(flow.Term), func(n node) bool { return n.sent != "" && !slices.Contains(owners, n.sent) }))
	})
}

// changed judges an UPDATE or a DELETE of rows that are not the caller's.
func (j judge) changed(op *eval.Operation, r *route) *Leak {
	table, at := op.Row.Table, node{row: op.Row}
	leak := start(r)
	leak.Arguments = r.chosenBy(at)
	chooses, decides := false, op.Command == catalog.Delete
	for _, flow := range op.Flows {
		if flow.Term == nil {
			continue
		}
		sent := slices.ContainsFunc(nodesOf(flow.Term), func(n node) bool { return n.sent != "" })
		// Under a condition, a constant is the fallback of something that is computed.
		constant := (flow.Term.Kind == logic.Constant || flow.Term.Kind == logic.Null) && flow.Path.Holds == nil
		if access.NamedLikePrivilege(flow.Column) || j.model().IsSecret(table, flow.Column) {
			leak.Columns = added(leak.Columns, flow.Column)
			constant = constant || flow.Term.Any(func(t *logic.Term) bool { return t.IsColumn(op.Row.ID, flow.Column) })
		}
		chooses, decides = chooses || sent, decides || constant && !isCounter(flow.Column) || flow.Term.Kind == logic.User
	}
	switch {
	case !chooses && !decides:
		leak.atMost(finding.Note, "it only counts, stamps or recomputes")
	case len(j.function.Inputs()) == 0 && readsClock.MatchString(op.In.Body) && slices.Contains(r.filtered, op.Row):
		leak.atMost(finding.Note, "it looks like housekeeping that goes by the clock")
	case len(leak.Arguments) == 0 && op.Command == catalog.Delete && isLog(table) && readsClock.MatchString(op.In.Body) &&
		slices.Contains(r.filtered, op.Row) && !strings.Contains(j.function.Name.Name, "clean"):
		leak.atMost(finding.Note, "it looks like housekeeping that goes by the clock")
	case !chooses && len(leak.Columns) == 0 && liftsBlock(op, r.expiryOf(op)):
		leak.atMost(finding.Note, "it only lifts a block that has run out")
	case !chooses && len(leak.Columns) == 0 && retires(op, r.expiryOf(op)):
		leak.atMost(finding.Warning, "it reaches only rows that have expired, so it may be housekeeping")
	case op.Command == catalog.Delete && j.rebuilds(table, leak.Arguments):
		leak.atMost(finding.Warning, "it may only rebuild these rows from others")
	case len(leak.Arguments) == 0 && !chooses && (len(r.rows) > 1 || slices.Contains(r.filtered, op.Row) || len(r.missing) > 0):
		leak.atMost(finding.Warning, "it may be housekeeping that does no harm when run early")
	case isLog(table) && (!j.model().Intent(table.Name).Private || strings.Contains(table.Name.Name, "cache")):
		leak.atMost(finding.Warning, "the table looks like a log or a cache")
	case !chooses && op.Command == catalog.Update && !r.checked && !j.isForServer() &&
		slices.ContainsFunc(r.rows, func(row *logic.Row) bool { return row.Table != table && slices.Contains(r.joined(at), node{row: row}) }):
		leak.atMost(finding.Warning, "it may only bring the row in line with other rows")
	case table.Origin != catalog.FromElsewhere && j.reach(table, op.Command) >= access.Matching:
		leak.atMost(finding.Warning, "a policy lets strangers change some of these rows")
	}
	return leak
}

var readsClock = lazy.Compile(`(?i)\bnow"?\(|current_(date|timestamp)`)

// rebuilds reports whether the function fills a table again, with nothing that the caller chooses.
func (j judge) rebuilds(table *catalog.Relation, keys []string) bool {
	return len(j.function.Inputs()) <= len(keys) && slices.ContainsFunc(j.Operations, func(op *eval.Operation) bool {
		return op.Command == catalog.Insert && op.Row.Table == table
	})
}

func isCounter(column string) bool {
	return slices.ContainsFunc([]string{"count", "total", "views", "likes", "votes", "score", "rating"}, func(word string) bool {
		return strings.HasSuffix(column, word) || strings.HasPrefix(column, word)
	})
}
