package isolation

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

const mostGuesses = 8

// tryMetadata has a user put what the project looks for in user_metadata, at sign-up and in their token.
func (r *run) tryMetadata() {
	users := r.Table(catalog.Name{Schema: "auth", Name: "users"})
	keys, _ := r.Metadata()
	if users == nil || len(keys) == 0 {
		return
	}
	reported := map[*synth.Table]bool{}
	var signUp *catalog.Function
	for _, trigger := range users.Triggers {
		for _, f := range r.Catalog.Functions[trigger.Function] {
			if signUp == nil && r.Read(f.Body).Mentions("raw_user_meta_data") {
				signUp = f
			}
		}
	}
	for _, metadata := range r.guesses() {
		visitor := r.Visitor(metadata)
		text, _ := json.Marshal(metadata) // it holds only JSON's own types
		steps := probe.Probe{arrange(r.UserRow(visitor, metadata).InsertSQL())}
		if r.runner.Run(append(steps, probe.Step{Kind: probe.Inspect, SQL: "select array['']"})).Err != nil {
			steps = probe.Probe{arrange(r.UserRow(visitor, map[string]any{}).InsertSQL()),
				arrange("update auth.users set raw_user_meta_data = " + sqlast.QuoteLiteral(string(text)) + " where id = " + sqlast.QuoteLiteral(visitor.ID))}
		}
		for {
			g, gains := r.gained(visitor, r.Stranger, steps, func(t *synth.Table) bool { return !reported[t] && (signUp != nil || readsMetadata(t)) })
			if !gains {
				break
			}
			reported[g.table] = true
			if r.reportMetadata(g, visitor, string(text), signUp) {
				signUp = nil
			}
		}
	}
}

func readsMetadata(t *synth.Table) bool { return strings.Contains(t.PolicySource.Text, "user_meta") }

// reportMetadata reports a gain that the metadata is the cause of, and says whether it blamed the sign-up trigger.
func (r *run) reportMetadata(g gain, visitor *synth.Person, metadata string, signUp *catalog.Function) bool {
	plain := r.Visitor(map[string]any{})
	if r.request(g.table, plain, g.reached, arrange(r.UserRow(plain, map[string]any{}).InsertSQL())).do(g.command).allowed() {
		return false
	}
	f := Failure{
		Claim: TrustsMetadata, Object: g.table.Name, Commands: g.command,
		Message: fmt.Sprintf("Anybody can sign up with the user_metadata %s, and then %s", metadata, g),
		Help:    "users set their own user_metadata; keep roles and tenants in a table that they cannot write, or in app_metadata",
	}
	if !readsMetadata(g.table) {
		f.Object, f.Function = signUp.Name, signUp
	}
	r.forbid(f, visitor, "gain access through user_metadata", g.outcome)
	return f.Function != nil
}

// guesses lists metadata to try. Each key that names a tenant or a user names side A's.
func (r *run) guesses() []map[string]any {
	keys, words := r.Metadata()
	values := []any{true}
	for _, p := range r.People {
		if p.Caller.Kind == access.Global && p.Caller.Value != "" {
			words = append([]string{p.Caller.Value}, words...)
		}
	}
	words = slices.Concat(lists.Filter(words, topRole.MatchString), []string{"admin"}, words)
	for _, word := range words {
		if !slices.Contains(values, any(word)) && len(values) < mostGuesses {
			values = append(values, word)
		}
	}
	var guesses []map[string]any
	for _, value := range values {
		guess := map[string]any{}
		for _, key := range keys {
			switch l := r.TenantNamed(key); {
			case l != nil:
				guess[key] = l.ValueFor(synth.A).Text
			case plainUser.MatchString(key):
				guess[key] = r.Cast(synth.A).Author.ID
			case flagKey.MatchString(key):
				guess[key] = true
			case !displayKey.MatchString(key):
				guess[key] = value
			}
		}
		if len(guess) > 0 && !slices.ContainsFunc(guesses, func(other map[string]any) bool { return maps.Equal(other, guess) }) {
			guesses = append(guesses, guess)
		}
	}
	return guesses
}

var (
	flagKey    = lazy.Compile(`(?i)^(is|has|can)_?[a-z]`)
	displayKey = lazy.Compile(`(?i)name|avatar|picture|url|email|phone|locale|bio|birth|zone`)
)
