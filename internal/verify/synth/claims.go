package synth

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
)

const (
	claimsSetting  = "request.jwt.claims"
	headersSetting = "request.headers"
)

// A claimPlan says what the project's policies expect a request to carry.
type claimPlan struct {
	// tenants and tenantSettings are the claims and the settings that name the caller's tenant.
	tenants, tenantSettings map[string]*Link
	userSettings            []string
	otherSettings           []string
	// headers are the request headers that the project reads. The caller chooses them.
	headers []string
	// hook is the function that Supabase Auth calls to add claims, or nil.
	hook *catalog.Function
	// metadataKeys are what the project reads from the data that users set themselves.
	metadataKeys, metadataValues []string
}

var (
	readsToken    = lazy.Compile(`(?i)jwt`)
	readsMetadata = lazy.Compile(`(?i)user_meta_?data`)
	jsonKey       = lazy.Compile(`(?:->>?|#>>?|\?)\s*'\{?(?:\w+,\s*)*(\w+)\}?'`)
	headerName    = lazy.Compile(`->>?\s*'([\w-]+)'`)
	settingName   = lazy.Compile(`(?i)current_setting\(\s*'(\w+(?:\.\w+)+)'`)
	userHeader    = lazy.Compile(`^(user|profile|owner)_id$`)
	plainWord     = lazy.Compile(`^[A-Za-z][\w-]{0,30}$`)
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
	if strings.Contains(text, headersSetting) {
		for _, match := range headerName().FindAllStringSubmatch(text, -1) {
			w.claims.headers = lists.AppendNew(w.claims.headers, match[1])
		}
	}
	metadata := readsMetadata.MatchString(text)
	if !metadata && !readsToken.MatchString(text) {
		return
	}
	for _, match := range jsonKey().FindAllStringSubmatch(text, -1) {
		if l := w.TenantNamed(match[1]); l != nil && readsToken.MatchString(text) {
			w.claims.tenants[match[1]] = l
		}
		if metadata && !readsMetadata.MatchString(match[1]) {
			w.claims.metadataKeys = lists.AppendNew(w.claims.metadataKeys, match[1])
		}
	}
	for _, match := range quoted().FindAllStringSubmatch(text, -1) {
		if metadata && plainWord.MatchString(match[1]) && !readsMetadata.MatchString(match[1]) && !slices.Contains(w.claims.metadataKeys, match[1]) {
			w.claims.metadataValues = lists.AppendNew(w.claims.metadataValues, match[1])
		}
	}
}

func (w *World) noteSettings(text string, inPolicy bool) {
	for _, match := range settingName().FindAllStringSubmatch(text, -1) {
		name := strings.ToLower(match[1])
		key := name[strings.LastIndexByte(name, '.')+1:]
		switch l := w.TenantNamed(key); {
		case name == claimsSetting || strings.HasPrefix(name, "request.") && !strings.HasPrefix(name, "request.jwt.claim."):
		case userKey.in(key) && !strings.Contains(key, "role") && !emailColumn.in(key):
			w.claims.userSettings = lists.AppendNew(w.claims.userSettings, name)
		case l != nil:
			w.claims.tenantSettings[name] = l
		case inPolicy:
			w.claims.otherSettings = lists.AppendNew(w.claims.otherSettings, name)
		}
	}
}

// Metadata lists the keys that the project reads from user_metadata, and the words that it compares them with.
func (w *World) Metadata() (keys, values []string) {
	return w.claims.metadataKeys, w.claims.metadataValues
}

var keyPrefix = lazy.Compile(`^(current|active|selected|default)_`)

// TenantNamed finds the tenant column that a claim, a setting or a parameter is named after, or nil.
func (w *World) TenantNamed(key string) *Link {
	key = strings.TrimSuffix(keyPrefix().ReplaceAllString(Snake(key), ""), "s")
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
