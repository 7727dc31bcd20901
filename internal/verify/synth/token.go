package synth

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// settingsOf returns the settings of a person's request. Everybody has the same ones, so none carries over.
func (w *World) settingsOf(p *Person) map[string]string {
	signedIn := p != nil && p.ID != ""
	settings := map[string]string{claimsSetting: quote("")}
	side, user := Neither, uuidFor("nobody")
	if signedIn {
		side, user = p.Side, p.ID
	}
	if w.numberedUsers() {
		if user = "0"; signedIn {
			user = strconv.Itoa(p.number)
		}
	}
	for _, name := range w.claims.userSettings {
		if settings[name] = quote(user); !signedIn && strings.HasPrefix(name, "request.") {
			settings[name] = quote("")
		}
	}
	for name, l := range w.claims.tenantSettings {
		settings[name] = l.ValueFor(side).SQL() + "::text"
	}
	for _, name := range w.claims.otherSettings {
		if signedIn && strings.EqualFold(p.Caller.Claim, name) {
			settings[name] = quote(p.Caller.Value)
		} else {
			settings[name] = quote("")
		}
	}
	if p != nil {
		settings[claimsSetting] = w.tokenSQL(p)
	}
	if len(w.claims.headers) > 0 {
		settings[headersSetting] = w.headersSQL(side)
	}
	return settings
}

// headersSQL names a side's tenant and author in the headers that ask for one.
// In probes, everybody names side A's. A header that holds a secret stays out.
func (w *World) headersSQL(side Side) string {
	if w.frozen {
		side = A
	}
	var pairs []string
	for _, header := range w.claims.headers {
		key := strings.ReplaceAll(strings.TrimPrefix(header, "x-"), "-", "_")
		if l := w.TenantNamed(key); l != nil {
			pairs = append(pairs, quote(header), l.ValueFor(side).SQL()+"::text")
		} else if userHeader.MatchString(key) {
			pairs = append(pairs, quote(header), quote(w.casts[side].Author.ID))
		}
	}
	return "json_build_object(" + strings.Join(pairs, ", ") + ")::text"
}

func (w *World) numberedUsers() bool {
	return slices.ContainsFunc(w.Tables, func(t *Table) bool {
		return t.Owner != nil && t.Owner.Parent == nil && t.column(t.Owner.Column()).kind.isNumber()
	})
}

// tokenSQL returns an expression for the claims of a person's token.
func (w *World) tokenSQL(p *Person) string {
	claims := map[string]any{"role": p.Caller.Role}
	var chosen []Value
	if p.ID != "" {
		app := map[string]any{}
		maps.Copy(claims, map[string]any{"sub": p.ID, "email": p.Email, "aal": "aal2", "is_anonymous": false, "app_metadata": app})
		for key, l := range w.claims.tenants {
			if value := l.ValueFor(p.Side); p.Side != Neither {
				if claims[key], chosen = value.Text, lists.AppendNew(chosen, value); strings.HasSuffix(key, "s") {
					claims[key] = []any{value.Text}
				}
				app[key] = claims[key]
			}
		}
		merge(claims, p.stored)
		if p.Caller.Claim != "" && !slices.Contains(w.claims.otherSettings, strings.ToLower(p.Caller.Claim)) {
			setClaim(claims, strings.Split(p.Caller.Claim, "."), p.Caller.Value)
		}
	}
	text, _ := json.Marshal(claims) // it holds only JSON's own types
	sql := quote(string(text))
	slices.SortFunc(chosen, func(a, b Value) int { return a.lookup - b.lookup })
	for _, value := range chosen {
		if value.lookup > 0 {
			stand := fmt.Sprintf("<tenant %d>", value.lookup)
			sql = fmt.Sprintf("replace(%s, '%s', %s::text)", strings.ReplaceAll(sql, strconv.Quote(value.Text), strconv.Quote(stand)), stand, value.SQL())
		}
	}
	return sql
}

func merge(into, from map[string]any) {
	for key, value := range from {
		inner, nested := value.(map[string]any)
		if target, has := into[key].(map[string]any); has && nested {
			merge(target, inner)
		} else if value != nil {
			into[key] = value
		}
	}
}

func setClaim(claims map[string]any, path []string, value string) {
	for _, key := range path[:len(path)-1] {
		inner, has := claims[key].(map[string]any)
		if !has {
			inner = map[string]any{}
			claims[key] = inner
		}
		claims = inner
	}
	switch key := path[len(path)-1]; {
	case value == "true":
		claims[key] = true
	case strings.HasSuffix(key, "s") && !strings.HasSuffix(key, "ss") && !statusColumn.in(key):
		claims[key] = []any{value}
	default:
		claims[key] = value
	}
}

// issueTokens does what Supabase Auth does at sign-in: it reads app_metadata and calls the hook.
func (w *World) issueTokens() {
	w.Anon.Settings = w.settingsOf(w.Anon)
	for _, p := range w.People {
		if w.users != nil {
			claims := "jsonb_build_object('app_metadata', raw_app_meta_data - 'provider' - 'providers')"
			w.storeClaims(p, claims)
			if hook := w.claims.hook; hook != nil {
				w.storeClaims(p, fmt.Sprintf("%s(jsonb_build_object('user_id', id, 'claims', %s || jsonb_build_object('sub', id, 'role', role))) -> 'claims'",
					sqlast.Quoted(hook.Name), claims))
			}
		}
		p.Settings = w.settingsOf(p)
	}
}

func (w *World) storeClaims(p *Person, expr string) {
	rows, _ := w.query("select " + expr + " from auth.users where id = " + quote(p.ID))
	for _, row := range rows {
		_ = json.Unmarshal([]byte(row[0].Text), &p.stored) // a hook that fails adds nothing
	}
}

// Detached returns a person as they would sign in after losing every tie to their side.
func (w *World) Detached(p *Person) *Person {
	detached := *p
	detached.Side, detached.stored = Neither, nil
	detached.Settings = w.settingsOf(&detached)
	return &detached
}

// Claiming returns a person as they would sign in once the access token hook finds them in a role.
func (w *World) Claiming(p *Person, role access.Caller) *Person {
	if role.Claim == "" {
		return p
	}
	promoted := *p
	promoted.Caller.Claim, promoted.Caller.Value = role.Claim, role.Value
	promoted.Settings = w.settingsOf(&promoted)
	return &promoted
}

// SetConfig returns the statement that applies a request's settings to the transaction.
func SetConfig(settings map[string]string) string {
	var calls []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		calls = append(calls, fmt.Sprintf("set_config(%s, %s, true)", quote(name), settings[name]))
	}
	return "select " + strings.Join(calls, ", ")
}
