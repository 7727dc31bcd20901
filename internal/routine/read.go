package routine

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/builtin"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

// read returns nil for a way that takes a privilege or a secret.
func (u *run) read(way *logic.Way, aboutCaller bool) *route {
	asked := u.access.Read(way)
	if slices.ContainsFunc(asked.Standings, u.isPrivilege) || slices.ContainsFunc(asked.Ties, func(p *access.Proof) bool { return p.Secret }) ||
		slices.ContainsFunc(way.Classes, func(class *logic.Class) bool { return u.provesSecret(way, class) }) {
		return nil
	}
	r := &route{rows: way.Rows, checked: len(asked.Standings)+len(asked.Ties) > 0}
	r.metadata = asked.Metadata != "" && way.Mentions(func(t *logic.Term) bool { return t.Kind == logic.Metadata })
	r.ranked = slices.ContainsFunc(asked.Ties, func(p *access.Proof) bool { return len(p.Tests) > 0 })
	r.enrolled = slices.ContainsFunc(asked.Standings, func(p *access.Proof) bool { return u.access.Ownership(p.Holder().Name).Membership == nil })
	if asked.Unknown != "" && (aboutCaller || !isAboutData(asked.Unknown)) {
		r.unknown = asked.Unknown
	}
	// A check that is too long to read is still a check, and a warning for each would bury the leaks.
	if aboutCaller && strings.Contains(r.unknown, "too many") || strings.HasPrefix(r.unknown, "the long function") {
		u.unread = "a check on the caller is too complex to follow"
		return nil
	}
	var facts []logic.Fact
	for _, class := range way.Classes {
		r.link(class, aboutCaller)
		facts = append(facts, factsOf(class)...)
		if expiry := lapsedIn(class); expiry != nil {
			r.lapsed = added(r.lapsed, expiry)
		}
	}
	if r.facts = logic.NewWay(nil, facts, nil); r.facts == nil {
		return nil
	}
	r.bearer = r.bearer || lacksSecret(way)
	for _, absent := range way.Absent {
		r.rulesOut(absent)
	}
	for _, test := range asked.Filters {
		publishes := access.Publishes(&access.Admission{Filters: []access.Test{test}}) >= access.Ownerless
		for _, row := range way.Rows {
			if row.Table == test.Table {
				r.filtered = added(r.filtered, row)
			}
			if publishes { // what is published is so with the rows that are joined to it
				r.published = added(r.published, row)
			}
		}
	}
	return r
}

// isPrivilege tells a role from having a row of one's own, or being in some
// tenant, which anybody may be able to arrange.
func (u *run) isPrivilege(p *access.Proof) bool {
	holder := p.Holder()
	switch {
	case holder == nil || p.Claim != "":
		return true
	case u.access.Ownership(holder.Name).Membership == nil:
		return len(p.Tests) > 0 || access.NamedLikeStaff(holder.Name.Name)
	}
	return slices.ContainsFunc(p.Tests, func(t access.Test) bool {
		isLifecycle := access.Publishes(&access.Admission{Filters: []access.Test{t}}) == access.Current
		return t.Table != holder || !isLifecycle && t.Column != "id" && !strings.HasSuffix(t.Column, "_id") && !strings.HasSuffix(t.Column, "_at")
	})
}

// isAboutData reports whether a step that is unknown cannot be a check on the caller.
func isAboutData(unknown string) bool {
	name, isCall := strings.CutPrefix(unknown, "the function ")
	_, isBuiltin := builtin.Function(name)
	return isCall && (isBuiltin || slices.Contains([]string{"coalesce", "nullif", "greatest", "least"}, name)) && !strings.HasPrefix(name, "has_") && !strings.HasPrefix(name, "pg_") ||
		slices.ContainsFunc([]string{"a count", "a record", "an array made", "an object with", "a condition with too many"}, func(start string) bool {
			return strings.HasPrefix(unknown, start)
		})
}

// provesSecret reports whether a class matches what is sent against something that cannot be guessed.
func (u *run) provesSecret(way *logic.Way, class *logic.Class) bool {
	sent, secret, stored := false, false, 0
	for _, term := range class.Terms {
		term.Walk(func(t *logic.Term) {
			if n, ok := nodeOf(t); ok && n.sent != "" {
				name := t.Text[strings.LastIndex(t.Text, ".")+1:]
				sent, secret = true, secret || access.NamedLikeSecret(name) || namedLikeCode(name)
			} else if ok && n.row != nil {
				stored++
				secret = secret || u.access.IsSecret(n.row.Table, t.Text) && n.row.Table.Name.Schema != "vault" || namedLikeCode(t.Text) ||
					t.Text == "decrypted_secret" || t.Text == "key" && strings.Contains(n.row.Table.Name.Name, "key") ||
					t.Text == "value" && isSecretSetting(way, n.row)
			}
		})
	}
	isMatched := len(class.Terms) > 1 || class.Fixed() && (class.Terms[0].Kind != logic.Apply || class.Values[0] != "true" && class.Values[0] != "false")
	secret = secret || sent && class.Fixed() && looksRandom(class.Values[0])
	// A lone stored secret may be matched with the hash of a default.
	return (sent || stored == 1) && secret && class.NotNull && isMatched
}

// isSecretSetting reports whether a way picks a row of keys and values by a key that is named like a secret.
func isSecretSetting(way *logic.Way, row *logic.Row) bool {
	return slices.ContainsFunc([]string{"key", "name"}, func(column string) bool {
		class := way.ClassOf(row, column)
		return class != nil && class.Fixed() && access.NamedLikeSecret(class.Values[0])
	})
}

// lacksSecret reports whether a way passes by sending NULL where no secret has been set to match it with.
func lacksSecret(way *logic.Way) bool {
	unset := func(w *logic.Way) bool {
		return slices.ContainsFunc(w.Rows, func(row *logic.Row) bool { return isSecretSetting(w, row) })
	}
	return (unset(way) || slices.ContainsFunc(way.Absent, unset)) && slices.ContainsFunc(way.Classes, func(class *logic.Class) bool {
		return class.Null && slices.ContainsFunc(nodesOf(class.Terms...), func(n node) bool { return n.sent != "" })
	})
}

// looksRandom tells a key or a hash from a word, a date or a UUID.
func looksRandom(constant string) bool {
	const shortestKey = 20
	return len(constant) >= shortestKey && strings.ContainsAny(constant, "0123456789") && !strings.ContainsAny(constant, " -:@./") &&
		strings.Count(constant, "_") <= 2
}

// namedLikeCode matches the secrets that are handed to people.
func namedLikeCode(name string) bool {
	words := strings.Split(strings.ToLower(name), "_")
	return (slices.Contains([]string{"code", "pin", "hash", "nonce", "apikey"}, words[len(words)-1]) || overlap(words, []string{"magic", "share"})) &&
		!overlap(words, []string{"country", "currency", "postal", "zip", "language", "status", "error", "type", "course", "product", "plan", "item", "content"})
}

var bearerName = lazy.Compile(`^(endpoint|serial|fingerprint|tracking_\w+|(guest|visitor|anon|anonymous|device|session|public)_(id|key|uuid))$`)

var orderings = []string{"<", ">", "<=", ">="}

func (r *route) link(class *logic.Class, aboutCaller bool) {
	first := class.Terms[0]
	nodes := nodesOf(class.Terms...)
	for _, t := range class.Terms {
		if n, _ := nodeOf(t); n.sent != "" && slices.ContainsFunc(class.Terms, func(t *logic.Term) bool { return t.Kind == logic.User && t.Text == "id" }) {
			r.self = added(r.self, n.sent)
		} else if n.row != nil && len(nodes) > 1 && bearerName.MatchString(t.Text) && !access.IsForeignKey(n.row.Table, t.Text) {
			r.bearer = r.bearer || slices.ContainsFunc(nodes, func(other node) bool { return other.sent != "" })
		}
	}
	switch {
	case class.Null && aboutCaller && first.Kind == logic.Column && first.Row.ID != logic.SubjectID && isOwnerColumn(first):
		// A row with no owner slips past "owner <> auth.uid()", and is nobody's to lose.
		nodes = append(nodes, caller)
	case class.Fixed() && first.Kind == logic.Column && first.Row.ID != logic.SubjectID && strings.HasPrefix(class.Values[0], "00000000-"):
		nodes = append(nodes, caller) // the stand-in for no user
	case !class.NotNull, len(class.Terms) == 1 && (first.Kind != logic.Apply || slices.Contains(orderings, first.Text) || !class.Fixed() || !class.Allows("true")):
		return
	}
	for _, n := range nodes[min(1, len(nodes)):] {
		r.links = added(r.links, [2]node{nodes[0], n})
	}
}

func isOwnerColumn(t *logic.Term) bool {
	return access.IsForeignKey(t.Row.Table, t.Text) || strings.HasSuffix(t.Text, "_id") || strings.HasSuffix(t.Text, "_by")
}

// factsOf says what a class says of the arguments in it, and of the columns with few values.
func factsOf(class *logic.Class) []logic.Fact {
	var facts []logic.Fact
	for _, t := range class.Terms {
		if n, _ := nodeOf(t); n.sent == "" && (n.row == nil || t.Domain == nil && n.row.Table.Name.Schema != "vault") {
			continue
		}
		switch {
		case class.NotNull && class.Values != nil:
			facts = append(facts, logic.Fact{Op: logic.OneOf, A: t, Values: class.Values})
		case class.Null, class.NotNull:
			facts = append(facts, logic.Fact{Op: logic.IsNull, Not: class.NotNull, A: t})
		}
		if len(class.Except) > 0 {
			facts = append(facts, logic.Fact{Op: logic.OneOf, Not: true, A: t, Values: class.Except})
		}
	}
	return facts
}

// rulesOut notes a lookup that found nothing.
func (r *route) rulesOut(absent *logic.Way) {
	if len(absent.Rows) == 1 {
		r.missing = added(r.missing, absent.Rows[0])
	}
	if absent.Mentions(isAboutCaller) {
		if len(absent.Rows) == 1 && len(absent.Classes) == 1 && access.NamedLikeProfile(absent.Rows[0].Table.Name.Name) {
			r.lacks = absent.Rows[0].Table
		}
		return
	}
	for _, class := range absent.Classes {
		if len(class.Terms) > 1 && class.Any(func(t *logic.Term) bool {
			return t.Kind == logic.Column && t.Row.ID != logic.SubjectID && access.IsKey(t.Row.Table, t.Text)
		}) {
			r.void = added(r.void, slices.DeleteFunc(nodesOf(class.Terms...), func(n node) bool { return n.sent == "" })...)
		}
	}
}
