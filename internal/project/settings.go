package project

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/jsonc"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/source"
)

// settingsFiles are in the CLI's order of preference.
var settingsFiles = []string{"config.jsonc", "config.json", "config.toml"}

// A table is one level of the Supabase config. It is read loosely, because the
// CLI gains keys all the time and any value may be the string "env(NAME)".
type table map[string]any

func (t table) sub(key string) table {
	sub, _ := t[key].(map[string]any)
	return sub
}

func (t table) flag(key string, fallback bool) bool {
	if value, err := strconv.ParseBool(fmt.Sprint(t[key])); err == nil {
		return value
	}
	return fallback
}

func (t table) text(key string) string {
	if value, _ := t[key].(string); !strings.HasPrefix(value, "env(") {
		return value
	}
	return ""
}

// list returns nil for a key that is absent or cannot be known.
func (t table) list(key string) []string {
	items, ok := t[key].([]any)
	if !ok {
		return nil
	}
	list := []string{}
	for _, item := range items {
		if strings.HasPrefix(fmt.Sprint(item), "env(") {
			continue
		}
		list = append(list, fmt.Sprint(item))
	}
	if len(list) == 0 && len(items) > 0 {
		return nil
	}
	return list
}

func (t table) path(dir, key string) string {
	if t.text(key) == "" {
		return ""
	}
	return path.Join(dir, t.text(key))
}

// readSettings returns the defaults along with any error.
func readSettings(tree *source.Tree, dir string) (Settings, error) {
	s := DefaultSettings()
	present := lists.Filter(settingsFiles, func(name string) bool { return tree.Has(path.Join(dir, name)) })
	if len(present) == 0 {
		return s, nil
	}
	s.Path = path.Join(dir, present[0])
	if len(present) > 1 && present[1] == "config.json" {
		return s, fmt.Errorf("%s: config.json is there too, and the Supabase CLI refuses both together; remove one", s.Path)
	}
	root, err := decodeSettings(tree, s.Path)
	if err == nil {
		s.apply(root, dir)
		text, _ := tree.Text(s.Path) // it has been decoded
		s.GrantsInDoubt = root.sub("api")[autoExposeKey] == nil && strings.Contains(text, "When unset, new entities are NOT auto-exposed")
	}
	return s, err
}

func decodeSettings(tree *source.Tree, file string) (table, error) {
	text, err := tree.Text(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	var root map[string]any
	if path.Ext(file) == ".toml" {
		if err := config.DecodeTOML(file, text, &root); err != nil {
			return nil, err
		}
		return root, nil
	}
	err = jsonc.Unmarshal(text, &root)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return nil, fmt.Errorf("%s: the content is not a JSON object", file)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return root, nil
}

const autoExposeKey = "auto_expose_new_tables"

func (s *Settings) apply(root table, dir string) {
	api, auth, db := root.sub("api"), root.sub("auth"), root.sub("db")
	if schemas := api.list("schemas"); schemas != nil {
		s.ExposedSchemas = schemas
	}
	if !api.flag("enabled", true) {
		s.ExposedSchemas = nil
	}
	s.ExplicitGrants = !api.flag(autoExposeKey, true)
	s.SignupOpen = auth.flag("enable_signup", true)
	s.AnonymousSignIns = s.SignupOpen && auth.flag("enable_anonymous_sign_ins", false)
	if version, err := strconv.Atoi(fmt.Sprint(db["major_version"])); err == nil {
		s.MajorVersion = version
	}

	s.schemaPaths = db.sub("migrations").list("schema_paths")
	if folder := root.sub("experimental").sub("pgdelta").text("declarative_schema_path"); folder != "" {
		s.schemaPaths = []string{folder}
	}

	s.Buckets, s.Functions = map[string]bool{}, map[string]EdgeFunction{}
	buckets := root.sub("storage").sub("buckets")
	for name := range buckets {
		s.Buckets[name] = buckets.sub(name).flag("public", false)
	}
	for name := range root.sub("functions") {
		function := root.sub("functions").sub(name)
		s.Functions[name] = EdgeFunction{
			Disabled:   !function.flag("enabled", true),
			SkipsJWT:   !function.flag("verify_jwt", true),
			Entrypoint: function.path(dir, "entrypoint"),
			ImportMap:  function.path(dir, "import_map"),
		}
	}
}

// override applies rlsvet.toml, which knows what production is like.
func (s *Settings) override(db config.Database) {
	if db.ExposedSchemas != nil {
		s.ExposedSchemas = db.ExposedSchemas
	}
	if db.Platform == "postgres" || db.AnonRoles != nil {
		s.AnonRoles = db.AnonRoles
	}
	if db.Platform == "postgres" || db.UserRoles != nil {
		s.UserRoles = db.UserRoles
	}
	s.everySchema = db.Platform == "postgres" && db.ExposedSchemas == nil
}
