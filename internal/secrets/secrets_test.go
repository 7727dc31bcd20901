package secrets

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The values are made up, and assembled here so that no scanner takes this file for a leak.
const (
	random = "Zq3vT8mKw1Lr5Yb7Nd2Hc9" + "_" + "Fj4Gs6Pu"
	ref    = "qwhzkvnrtplmdsgbcfja"
)

func jwt(claims string) string {
	encode := func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }
	return encode(`{"alg":"HS256"}`) + "." + encode(claims) + "." + (random + random)[:43]
}

func TestFind(t *testing.T) {
	url := func(password, host string) string {
		return "postgresql://postgres:" + password + "@" + host + ":5432/postgres"
	}
	for _, c := range []struct {
		text     string
		kind     Kind
		standing Standing
	}{
		{"ANON_KEY=" + jwt(`{"iss":"supabase","ref":"`+ref+`","role":"service_role"}`), ServiceKey, Hosted},
		{jwt(`{"role":"service_role"}`), ServiceKey, Possible},
		{jwt(`{"iss":"supabase-demo","role":"service_role"}`), ServiceKey, Harmless},
		{jwt(`{"role":"authenticated"}`), Other, Harmless},
		{"SERVICE_ROLE_KEY=" + jwt(`{"ref":"`+ref+`","role":"anon"}`), "", 0},
		{"sb_secret_" + random, SecretKey, Hosted},
		{"sb_secret_your_key_goes_right_here_please", SecretKey, Harmless},
		{"sb_publishable_" + random, "", 0},
		{"sbp_" + strings.Repeat("4be19c07fa", 4), AccessToken, Hosted},
		{"sbp_" + strings.Repeat("0", 40), AccessToken, Harmless},
		{url("k2@Vw9qLm", "db."+ref+".supabase.co"), DatabasePassword, Hosted},
		{url("k2Vw9qLm", "aws-0-eu-west-1.pooler.supabase.com"), DatabasePassword, Hosted},
		{url("k2Vw9qLm", "pg.acme.io"), DatabasePassword, Possible},
		{url("k2Vw9qLm", "127.0.0.1"), DatabasePassword, Harmless},
		{url("k2Vw9qLm", "db"), DatabasePassword, Harmless},
		{url("password", "db."+ref+".supabase.co"), DatabasePassword, Harmless},
		{url("[YOUR-PASSWORD]", "db."+ref+".supabase.co"), "", 0},
		{url("${DB_PASSWORD}", "pg.acme.io"), "", 0},
		{`SUPABASE_DB_PASSWORD="k2Vw9qLmT4xZ8r"`, DatabasePassword, Possible},
		{"POSTGRES_PASSWORD: postgres", DatabasePassword, Harmless},
		{"SUPABASE_DB_PASSWORD: ${{ secrets.DB }}", "", 0},
		{"POSTGRES_PASSWORD: randomString(64),", "", 0},
		{"PGPASSWORD: process.env.PASSWORD,", "", 0},
		{"SUPABASE_JWT_SECRET=" + random, JWTSecret, Possible},
		{"task-" + random, "", 0},
	} {
		var got Secret
		found := Find(c.text)
		if len(found) > 0 {
			got = found[0]
		}
		if len(found) > 1 || got.Kind != c.kind || got.Standing != c.standing {
			t.Errorf("%s: got %+v, want %q with standing %d", c.text, found, c.kind, c.standing)
		}
	}
}

func TestRedactHidesSecretsAndKeepsJSON(t *testing.T) {
	forms := rapid.SampledFrom([]string{
		jwt(`{"role":"service_role"}`), "sb_secret_" + random, "postgres://u:" + random + "@h/db", `PGPASSWORD="` + random + `"`, "host=h password=" + random,
		"create role app login password '" + random + "'", "Authorization: Bearer " + random, `"--access-token", "` + random + `"`, "STRIPE_KEY=" + random,
	})
	around := rapid.SampledFrom([]string{"", " ", "\n", "\t", `"`, "key='", "é ", "<"})
	rapid.Check(t, func(t *rapid.T) {
		text := around.Draw(t, "before") + forms.Draw(t, "secret") + around.Draw(t, "after")
		encoded, _ := json.Marshal(text)
		for _, form := range []string{text, string(encoded)} {
			if got := Redact(form); strings.Contains(got, random[:8]) || len(got) != len(form) {
				t.Errorf("Redact(%q) = %q", form, got)
			}
		}
		if !json.Valid([]byte(Redact(string(encoded)))) {
			t.Errorf("redacting breaks %s", encoded)
		}
	})
}

func TestNamesServiceKey(t *testing.T) {
	for name, want := range map[string]bool{
		"VITE_SUPABASE_SERVICE_ROLE_KEY": true, "SUPABASE_SECRET_KEYS": true, "NUXT_SUPABASE_SERVICE_KEY": true, "serviceRoleKey": true,
		"SUPABASE_ANON_KEY": false, "SUPABASE_KEY": false, "STRIPE_SECRET_KEY": false, "SUPABASE_SERVICE_URL": false, "SUPABASE_AUTH_GITHUB_SECRET": false,
	} {
		if NamesServiceKey(name) != want {
			t.Errorf("NamesServiceKey(%q) is not %v", name, want)
		}
	}
}

func FuzzRedact(f *testing.F) {
	for _, seed := range []string{jwt(`{"role":"service_role"}`), "sb_secret_" + random, "postgres://u:p@ss@h/db", `PGPASSWORD=\"a`, "eyJ.eyJ."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		redacted := Redact(text)
		if len(redacted) != len(text) {
			t.Fatalf("%q became %q", text, redacted)
		}
		for _, secret := range Find(text) {
			if strings.Trim(redacted[secret.Start:secret.End], "*") != "" {
				t.Errorf("%q became %q", text, redacted)
			}
		}
	})
}
