package synth

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

const claimsSetting = "request.jwt.claims"

// A claimPlan says what the project's policies expect a request to carry.
type claimPlan struct {
	// tenants and tenantSettings are the claims and the settings that name the caller's tenant.
	tenants, tenantSettings map[string]*Link
	userSettings            []string
	otherSettings           []string
	// hook is the function that Supabase Auth calls to add claims, or nil.
	hook *catalog.Function
	// metadataKeys are what the project reads from the data that users set themselves.
	metadataKeys, metadataValues []string
}

var (
	readsToken    = regexp.MustCompile(`(?i)jwt`)
	readsMetadata = regexp.MustCompile(`(?i)user_meta_?data`)
	jsonKey       = regexp.MustCompile(`(?:->>?|#>>?|\?)\s*'\{?(?:\w+,\s*)*(\w+)\}?'`)
	settingName   = regexp.MustCompile(`(?i)current_setting\(\s*'(\w+(?:\.\w+)+)'`)
	plainWord     = regexp.MustCompile(`^[A-Za-z][\w-]{0,30}$`)
)

func (w *World) planClaims() {
	w.claims.tenants, w.claims.tenantSettings = map[string]*Link{}, map[string]*Link{}
	var texts []string
	for _, r := range w.Catalog.SortedRelations() {
		texts = append(texts, policySQL(r.Policies...)...)
		for _, c := range r.Columns {
			if c.Default != nil && r.Origin == catalog.FromProject {
				texts = append(texts, c.Default.SQL)
			}
		}
	}
	for _, f := range w.Catalog.SortedFunctions() {
		if f.Origin != catalog.FromProject {
			continue
		}
		if f.Signature() == "jsonb" && f.Returns == "jsonb" && strings.Contains(f.Body, "claims") && w.users != nil {
			w.claims.hook = f
		}
		if texts = append(texts, f.Body); w.code.policies.Mentions(f.Name.Name) || f.IsTrigger() {
			w.noteSettings(f.Body, !f.IsTrigger())
		}
	}
	w.noteSettings(w.code.policies.Text, true)
	for _, text := range texts {
		w.noteClaims(text)
	}
}

func (w *World) noteClaims(text string) {
	metadata := readsMetadata.MatchString(text)
	if !metadata && !readsToken.MatchString(text) {
		return
	}
	for _, match := range jsonKey.FindAllStringSubmatch(text, -1) {
		if l := w.TenantNamed(match[1]); l != nil && readsToken.MatchString(text) {
			w.claims.tenants[match[1]] = l
		}
		if metadata && !readsMetadata.MatchString(match[1]) {
			w.claims.metadataKeys = appendNew(w.claims.metadataKeys, match[1])
		}
	}
	for _, match := range quoted.FindAllStringSubmatch(text, -1) {
		if metadata && plainWord.MatchString(match[1]) && !readsMetadata.MatchString(match[1]) && !slices.Contains(w.claims.metadataKeys, match[1]) {
			w.claims.metadataValues = appendNew(w.claims.metadataValues, match[1])
		}
	}
}

func (w *World) noteSettings(text string, inPolicy bool) {
	for _, match := range settingName.FindAllStringSubmatch(text, -1) {
		name := strings.ToLower(match[1])
		key := name[strings.LastIndexByte(name, '.')+1:]
		switch l := w.TenantNamed(key); {
		case name == claimsSetting || strings.HasPrefix(name, "request.") && !strings.HasPrefix(name, "request.jwt.claim."):
		case userKey.in(key) && !strings.Contains(key, "role") && !emailColumn.in(key):
			w.claims.userSettings = appendNew(w.claims.userSettings, name)
		case l != nil:
			w.claims.tenantSettings[name] = l
		case inPolicy:
			w.claims.otherSettings = appendNew(w.claims.otherSettings, name)
		}
	}
}

// Metadata lists the keys that the project reads from user_metadata, and the words that it compares them with.
func (w *World) Metadata() (keys, values []string) {
	return w.claims.metadataKeys, w.claims.metadataValues
}

var keyPrefix = regexp.MustCompile(`^(current|active|selected|default)_`)

// TenantNamed finds the tenant column that a claim, a setting or a parameter is named after, or nil.
func (w *World) TenantNamed(key string) *Link {
	key = strings.TrimSuffix(keyPrefix.ReplaceAllString(Snake(key), ""), "s")
	var fallback *Link
	for _, t := range w.Tables {
		for _, l := range t.Scopes() {
			if name := Snake(l.Column()); l.IsTenant() && (name == key || name == key+"_id") {
				return l
			} else if fallback == nil && l.IsTenant() && tenantKey.in(name) {
				fallback = l
			}
		}
	}
	if tenantKey.in(key) && (strings.HasSuffix(key, "_id") || !strings.Contains(key, "_")) {
		return fallback
	}
	return nil
}

// ValueFor returns what a link holds in a side's plain row.
func (l *Link) ValueFor(side Side) Value {
	if l.Parent != nil {
		if rows := l.Parent.RowsOf(side); len(rows) > 0 {
			return rows[0].Values[l.RefColumns[l.main]]
		}
		side = Neither
	}
	return tenantValue(l.table.column(l.Column()), side)
}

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
	return settings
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
				if claims[key], chosen = value.Text, appendNew(chosen, value); strings.HasSuffix(key, "s") {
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
					sqlast.QuoteName(hook.Name.Schema, hook.Name.Name), claims))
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

// SetConfig returns the statement that applies a request's settings to the transaction.
func SetConfig(settings map[string]string) string {
	var calls []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		calls = append(calls, fmt.Sprintf("set_config(%s, %s, true)", quote(name), settings[name]))
	}
	return "select " + strings.Join(calls, ", ")
}
