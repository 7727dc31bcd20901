package routine

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

// Some operations reach what is not the caller's, and still gain them nothing.

// The address of a webhook is its password.
var credential = lazy.Compile(`(?i)authorization|bearer|api.?key|secret|token|signature|hook|vault|[a-z0-9]{24}`)

// isPlainRequest reports whether an HTTP call goes to an address that the caller does not choose, with no credential.
func (j judge) isPlainRequest(op *eval.Operation, r *route) bool {
	isSecret := func(t *logic.Term) bool {
		return t.Kind == logic.Claim || t.Kind != logic.Apply && credential.MatchString(t.Text) ||
			t.Kind == logic.Column && t.Row.ID != logic.SubjectID && (t.Row.Table.Name.Schema == "vault" || j.model().IsSecret(t.Row.Table, t.Text))
	}
	addressed := false
	for _, flow := range op.Flows {
		switch {
		case flow.Term == nil:
		case flow.Term.Any(isSecret), flow.Column == eval.Headers && flow.Term.Kind != logic.Constant:
			return false
		case flow.Column == eval.URL:
			addressed = true
			if flow.Term.Has(logic.Unknown, logic.Header) || slices.ContainsFunc(product([]*route{r}, j.routes(flow.Path)), func(both *route) bool {
				return len(both.chosenBy(nodesOf(flow.Term)...)) > 0
			}) {
				return false
			}
		}
	}
	// The keys of an object, and of a table of settings, are in no flow.
	return addressed && !credential.MatchString(op.In.Body)
}

var (
	expiryName = lazy.Compile(`expir|(^|_)(until|deadline|ends_at)$`)
	blockName  = lazy.Compile(`^(account_)?(lock(ed|out)?|blocked|ban(ned)?|suspended|muted|cooldown)_`)
)

// lapsedIn returns the column that a class holds to be an expiry in the past, or nil.
func lapsedIn(class *logic.Class) *logic.Term {
	t := class.Terms[0]
	if t.Kind != logic.Apply || !slices.Contains(orderings, t.Text) || len(t.Args) != 2 || !class.Fixed() {
		return nil
	}
	earlier, later := t.Args[0], t.Args[1]
	if (t.Text[0] == '<') != class.Allows("true") {
		earlier, later = later, earlier
	}
	if earlier.Kind != logic.Column || earlier.Row.ID == logic.SubjectID || !expiryName.MatchString(earlier.Text) ||
		later.Kind != logic.Apply || later.Text != "now" && later.Text != "clock_timestamp" {
		return nil
	}
	return earlier
}

// expiryOf returns the column by which a route holds the written row to have expired, or "".
func (r *route) expiryOf(op *eval.Operation) string {
	for _, t := range r.lapsed {
		if t.Row.Table == op.Row.Table && slices.Contains(r.joined(node{row: op.Row}), node{row: t.Row}) {
			return t.Text
		}
	}
	return ""
}

var revived = lazy.Compile(`(?i)^(true|active|valid|enabled|paid|approved|trialing)$`)

// retires reports whether a write leaves expired rows expired, where a renewal would give them a new life.
func retires(op *eval.Operation, expiry string) bool {
	return expiry != "" && !slices.ContainsFunc(op.Flows, func(flow eval.Flow) bool {
		return flow.Column == expiry || flow.Term != nil && flow.Term.Kind == logic.Constant && revived.MatchString(flow.Term.Text) &&
			!expiryName.MatchString(flow.Column)
	})
}

// liftsBlock reports whether an update clears a block that has run out.
func liftsBlock(op *eval.Operation, expiry string) bool {
	return blockName.MatchString(expiry) && slices.ContainsFunc(op.Flows, func(flow eval.Flow) bool {
		return flow.Column == expiry && flow.Term != nil && flow.Term.Kind == logic.Null
	})
}

// recomputes reports whether an insert stores totals of other rows in place of the last, and the caller only says whose.
func (j judge) recomputes(op *eval.Operation, keys []string) bool {
	isTotal := func(t *logic.Term) bool { return t.Kind == logic.Apply && t.Text == logic.Total }
	return op.Replaces && len(j.function.Inputs()) <= len(keys) && !j.setsSomething(op, keys) &&
		slices.ContainsFunc(op.Flows, func(flow eval.Flow) bool { return flow.Term == nil || flow.Term.Any(isTotal) }) &&
		!slices.ContainsFunc(op.Flows, func(flow eval.Flow) bool {
			return access.NamedLikePrivilege(flow.Column) && flow.Term != nil && flow.Term.Text != eval.Generated
		})
}

var (
	countName = lazy.Compile(`(^|_)(count|num|n)(_|$)`)
	groupName = lazy.Compile(`(^|_)(id|source|type|kind|category|status|state|day|date|week|month)$`)
)

// sharesCounts reports whether a function returns only counts by key or kind, and was opened to the role by name.
func (j judge) sharesCounts(s *showing) bool {
	results := slices.DeleteFunc(slices.Clone(j.function.Parameters), catalog.Parameter.IsInput)
	isCount := func(p catalog.Parameter) bool {
		return countName.MatchString(p.Name) && (p.Type == "bigint" || p.Type == "integer")
	}
	return j.isGrantedByName(j.role) && len(s.totals) == 0 && slices.ContainsFunc(results, isCount) &&
		!slices.ContainsFunc(results, func(p catalog.Parameter) bool { return !isCount(p) && !groupName.MatchString(p.Name) })
}
