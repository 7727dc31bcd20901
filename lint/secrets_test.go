package lint_test

import (
	"encoding/base64"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

// The keys are made up, and assembled here so that no scanner takes the tests for a leak.
const randomText = "Zq3vT8mKw1Lr5Yb7Nd2Hc9" + "_" + "Fj4Gs6Pu"

func madeUpJWT(claims string) string {
	encode := func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }
	return encode(`{"alg":"HS256"}`) + "." + encode(claims) + "." + (randomText + randomText)[:43]
}

func TestServiceKeyUnderAPublicName(t *testing.T) {
	for _, c := range []struct{ dependency, variable, reported string }{
		{"vite", "VITE_SUPABASE_ANON_KEY", "src/main.ts"},
		{"@nuxtjs/supabase", "SUPABASE_KEY", ".env"},
	} {
		result := check(t, fstest.MapFS{
			"package.json": {Data: []byte(`{"devDependencies": {"` + c.dependency + `": "*"}}`)},
			".gitignore":   {Data: []byte(".env")},
			".env":         {Data: []byte(c.variable + "=sb_secret_" + randomText)},
			"src/main.ts":  {Data: []byte("createClient(url, import.meta.env.VITE_SUPABASE_ANON_KEY)")},
		})
		if f := result.Findings[0]; f.Rule != "service-key-in-client" || f.Severity != "error" || f.File != c.reported {
			t.Errorf("%s: got %s", c.variable, describe(f))
		}
	}
}

func TestSecrets(t *testing.T) {
	service := madeUpJWT(`{"iss":"supabase","ref":"qwhzkvnrtplmdsgbcfja","role":"service_role"}`)
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"CLAUDE.md":          "",
		".gitignore":         ".env.local",
		".env.local":         "A=" + service + "\nB=" + service,
		".env":               "ANON_KEY=" + service + "\nSERVICE_ROLE_KEY=" + madeUpJWT(`{"role":"anon"}`),
		".env.development":   "KEY=" + madeUpJWT(`{"iss":"supabase-demo","role":"service_role"}`),
		".env.production":    "SUPABASE_DB_PASSWORD=" + randomText,
		".env.example":       "SUPABASE_DB_PASSWORD=" + randomText + "\nKEY=sb_secret_your_key_goes_right_here_please",
		"README.md":          "key: sb_secret_" + randomText,
		"tests/db.test.ts":   "const key = '" + madeUpJWT(`{"role":"service_role"}`) + "'",
		"package.json":       `{"dependencies": {"react-scripts": "5"}}`,
		"src/index.ts":       "createClient(url, '" + service + "')",
		".cursor/mcp.json":   `{"mcpServers": {"s": {"command": "npx @supabase/mcp-server-supabase --access-token sbp_` + strings.Repeat("4be19c07fa", 4) + `"}}}`,
		"docker-compose.yml": "POSTGRES_PASSWORD: postgres\nURL: postgres://postgres:" + randomText + "@db:5432/postgres",
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	var got []string
	for _, f := range check(t, files).Findings {
		if text := f.Message + f.Help; strings.Contains(text, randomText[:8]) || strings.Contains(text, "4be19c07") {
			t.Errorf("shows a secret: %s", text)
		}
		if f.Rule == "secret-committed" {
			got = append(got, f.Severity+" "+f.File)
		}
	}
	want := []string{"error .cursor/mcp.json", "error .env", "error README.md", "error src/index.ts", "warning .env.production", "note .env.local"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
