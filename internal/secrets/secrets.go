// Package secrets finds keys, tokens and database passwords in text, so that
// they can be reported and kept out of every output.
//
// A value is judged by what it is, since a variable's name can lie: JWTs are
// decoded, and public keys are not secrets.
package secrets

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Kind is a kind of credential, spelled as messages name it.
type Kind string

// The kinds of secret.
const (
	ServiceKey       Kind = "service-role key"
	SecretKey        Kind = "secret API key"
	AccessToken      Kind = "personal access token"
	JWTSecret        Kind = "JWT secret"
	DatabasePassword Kind = "database password"
	// Other is a credential that is hidden, but is not this tool's to report.
	Other Kind = "credential"
)

// A Standing says how likely a secret is to open anything.
type Standing uint8

// The standings.
const (
	// Harmless is a placeholder, or a local stack's value.
	Harmless Standing = iota
	// Possible looks real, but nothing shows that it is for a hosted project.
	Possible
	// Hosted has the form that only Supabase's platform issues.
	Hosted
)

// A Secret is the place of a credential. It never holds the value.
type Secret struct {
	Kind       Kind
	Standing   Standing
	Start, End int
}

// BypassesRLS reports whether the secret is a key that acts as service_role.
func (s Secret) BypassesRLS() bool { return s.Kind == ServiceKey || s.Kind == SecretKey }

// A detector recognises one form of secret.
type detector struct {
	// markers are searched for first, which is far quicker than any pattern.
	markers []string
	// pattern matches from a marker. Its first group is the secret.
	pattern lazy.Regexp
	// inWord lets the marker be the end of a longer name.
	inWord bool
	// judge returns a Secret with no Kind for a match that is none.
	judge func(groups []string) Secret
}

// assigned follows a name in a shell, .env, YAML, TOML, JSON or script file,
// also when that is quoted within JSON.
const assigned = `\\?["']?[ \t]*[=:][ \t]*\\?["']?([^\s"'\\` + "`" + `]+)`

var detectors = []detector{
	{markers: []string{"eyJ"}, pattern: lazy.Compile(`^(eyJ[\w-]+\.(eyJ[\w-]+)(?:\.([\w-]*))?)`), judge: judgeJWT},
	{markers: []string{"sb_secret_"}, pattern: lazy.Compile(`^sb_secret_([\w-]{8,})`), judge: judgeSecretKey},
	{markers: []string{"sbp_"}, pattern: lazy.Compile(`^sbp_(?:oauth_|v0_)?(\w{16,})`), judge: judgeAccessToken},
	{
		markers: []string{"postgres://", "postgresql://", "postgresql+"},
		pattern: lazy.Compile(`^postgres(?:ql)?(?:\+\w+)?://[^\s:/@"'\\]*:([^\s"'\\` + "`" + `]+?)@([^\s@:/?"'\\` + "`" + `]+)(?:[\s:/?"'\\` + "`" + `]|$)`),
		judge:   judgeURL,
	},
	{
		markers: []string{"DB_PASS", "PGPASSWORD", "POSTGRES_PASSWORD", "DATABASE_PASSWORD"}, inWord: true,
		pattern: lazy.Compile(`^[A-Z_]+` + assigned), judge: judgeSetting(DatabasePassword),
	},
	{markers: []string{"SUPABASE_JWT_SECRET"}, inWord: true, pattern: lazy.Compile(`^[A-Z_]+` + assigned), judge: judgeSetting(JWTSecret)},
}

// otherDetectors find what is only hidden.
var otherDetectors = []detector{
	{markers: []string{"Bearer "}, pattern: lazy.Compile(`^Bearer ([\w.~+/=-]{16,})`), judge: judgeOpaque},
	{markers: []string{"--access-token"}, pattern: lazy.Compile(`^--access-token(?:[= ]|\\?", *\\?")([\w.~+/=-]{16,})`), judge: judgeOpaque},
	{markers: []string{"_KEY", "_TOKEN", "_SECRET"}, inWord: true, pattern: lazy.Compile(`^[A-Z_]+` + assigned), judge: judgeOpaque},
	{markers: []string{"password '", "PASSWORD '"}, pattern: lazy.Compile(`^\w+ '([^'\s"\\]+)'`), judge: judgeOther},
	{markers: []string{"password="}, pattern: lazy.Compile(`^password=([^\s"'\\&;{$<]+)`), judge: judgeOther},
	{markers: []string{"sk_live_", "sk-", "whsec_", "ghp_", "github_pat_"}, pattern: lazy.Compile(`^[a-z]+[_-]([\w-]{24,})`), judge: judgeOther},
}

// Find lists the Supabase and Postgres secrets in a text, in order, the harmless
// ones included.
func Find(text string) []Secret { return find(text, detectors) }

func find(text string, detectors []detector) []Secret {
	var found []Secret
	for _, d := range detectors {
		for _, marker := range d.markers {
			found = append(found, d.find(text, marker)...)
		}
	}
	slices.SortStableFunc(found, func(a, b Secret) int { return a.Start - b.Start })
	return slices.CompactFunc(found, func(a, b Secret) bool { return a.Start == b.Start && a.End == b.End })
}

func (d detector) find(text, marker string) []Secret {
	// No secret is this long, and the limit keeps the search linear.
	const window = 4096
	var found []Secret
	for from := 0; ; {
		i := strings.Index(text[from:], marker)
		if i < 0 {
			return found
		}
		start := from + i
		from = start + len(marker)
		if !d.inWord && continuesWord(text[:start]) {
			continue
		}
		candidate, _, _ := strings.Cut(text[start:min(len(text), start+window)], "\n")
		place := d.pattern().FindStringSubmatchIndex(candidate)
		if place == nil {
			continue
		}
		from = start + place[3]
		if secret := d.judge(d.pattern.FindStringSubmatch(candidate)); secret.Kind != "" {
			secret.Start, secret.End = start+place[2], from
			found = append(found, secret)
		}
	}
}

var endsInEscape = lazy.Compile(`(?:\\\w|\\u\w{4}|%\w\w|\x1b\[[\d;]*m)$`)

// continuesWord reports whether what follows a text would be inside a word,
// as in base64 data. An escape such as \n or %20 ends a word.
func continuesWord(before string) bool {
	n := len(before)
	return source.IsWordByte(before, n-1) && before[n-1] != '_' && !endsInEscape.MatchString(before[max(0, n-6):])
}

// Redact overwrites every secret in a text with asterisks. Offsets stay as they
// were, and so do quotes and escapes, so JSON stays valid. Redact a line before
// shortening it: half a secret cannot be recognised.
func Redact(text string) string {
	found := slices.Concat(Find(text), find(text, otherDetectors))
	if len(found) == 0 {
		return text
	}
	redacted := []byte(text)
	for _, secret := range found {
		for i := secret.Start; i < secret.End; i++ {
			redacted[i] = '*'
		}
	}
	return string(redacted)
}
