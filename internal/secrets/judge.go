package secrets

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/netip"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

// demoSecretKey is the SHA-256 of the secret key that every local stack has.
const demoSecretKey = "c85debb55f2f204d868cc1552c42faa143b4c675f61363ab040dd50b5b5304cd"

var (
	placeholderWords = lazy.Compile(`(?i)your|example|sample|dummy|fake|placeholder|change_?-?me|replace|redacted|xxxx|\.\.\.|…|\*\*\*|super-secret-jwt`)
	countsUp         = lazy.Compile(`(?i)12345678|abcdefg`)
	// A password is chosen by a person, so more words give a stand-in away.
	placeholderPassword = lazy.Compile(`(?i)passw|^pass|^pwd?$|secret|postgres|test|local|mock|here$`)
	// variable matches what a shell, a template or a script fills in.
	variable = lazy.Compile(`^[$%<\[{(!@]|\$\{|\{\{|^[\w.]+\(|^[A-Z]+(?:_[A-Z]+)+\W*$|^[A-Za-z_]+[.(\[][A-Za-z_.()\[\]!?]*[,;]?$`)

	hostedDatabase = lazy.Compile(`^db\.[a-z]{20}\.supabase\.co$|\.pooler\.supabase\.com$`)
	accessToken    = lazy.Compile(`^[a-f0-9]{40}$`)
)

func judgeJWT(groups []string) Secret {
	var claims struct{ Iss, Ref, Role string }
	payload, _ := base64.RawURLEncoding.DecodeString(groups[2])
	if json.Unmarshal(payload, &claims) != nil || claims.Role != "service_role" {
		if claims.Role == "anon" {
			return Secret{}
		}
		return Secret{Kind: Other}
	}
	secret := Secret{Kind: ServiceKey}
	const signatureLength = 43 // of HS256, the shortest
	switch signature := groups[3]; {
	case claims.Iss == "supabase-demo" || isRepetitive(signature):
	case claims.Ref != "" && len(signature) >= signatureLength && !isPlaceholder(signature):
		secret.Standing = Hosted
	default:
		secret.Standing = Possible
	}
	return secret
}

func judgeSecretKey(groups []string) Secret {
	sum := sha256.Sum256([]byte(groups[0]))
	body := groups[1]
	secret := Secret{Kind: SecretKey}
	switch classes := characterClasses(body); {
	case hex.EncodeToString(sum[:]) == demoSecretKey || len(body) < 22 || classes < 2 || isPlaceholder(body):
	case body == strings.ToLower(body) || body == strings.ToUpper(body) || countsUp.MatchString(body):
		secret.Standing = Possible
	default:
		secret.Standing = Hosted
	}
	return secret
}

func judgeAccessToken(groups []string) Secret {
	secret := Secret{Kind: AccessToken}
	switch body := groups[1]; {
	case !accessToken.MatchString(body) || isRepetitive(body):
	case countsUp.MatchString(body):
		secret.Standing = Possible
	default:
		secret.Standing = Hosted
	}
	return secret
}

func judgeURL(groups []string) Secret {
	password, host := groups[1], strings.ToLower(groups[2])
	if isStandIn(password) {
		return Secret{}
	}
	secret := Secret{Kind: DatabasePassword}
	hosted := hostedDatabase.MatchString(host)
	switch {
	case isWeakStandIn(password):
	case placeholderWords.MatchString(groups[0]) || countsUp.MatchString(groups[0]):
		if hosted {
			secret.Standing = Possible
		}
	case hosted:
		secret.Standing = Hosted
	case isPublicHost(host):
		secret.Standing = Possible
	}
	return secret
}

// judgeSetting judges a value that only its variable's name marks as a secret.
func judgeSetting(kind Kind) func([]string) Secret {
	return func(groups []string) Secret {
		value := groups[1]
		switch {
		case isStandIn(value) || variable.MatchString(value):
			return Secret{}
		case isWeakStandIn(value) || len(value) < 12 || characterClasses(value) < 3:
			return Secret{Kind: kind}
		}
		return Secret{Kind: kind, Standing: Possible}
	}
}

func judgeOther(groups []string) Secret {
	if isStandIn(groups[1]) {
		return Secret{}
	}
	return Secret{Kind: Other}
}

// judgeOpaque hides a value that only its place marks as a credential, if it
// looks random. JWTs and Supabase's own keys are judged by what they are.
func judgeOpaque(groups []string) Secret {
	value := groups[1]
	known := strings.HasPrefix(value, "eyJ") || strings.HasPrefix(value, "sb_") || strings.HasPrefix(value, "sbp_")
	if known || len(value) < 16 || !strings.ContainsAny(value, "0123456789") || variable.MatchString(value) || strings.ContainsAny(value, "()") {
		return Secret{}
	}
	return Secret{Kind: Other}
}

var standIn = lazy.Compile(`^(?:\$\{.*|\$[A-Z_]+|<.*>|\[.*\]|\{.*\}|%[sLI]|%[A-Z_]+%|\*+|PASSWORD)$`)

// isStandIn reports whether a value plainly marks where a password would go.
func isStandIn(value string) bool { return standIn.MatchString(value) }

// isWeakStandIn reports whether a value is probably made up, but could be a
// poor password, and so is still hidden.
func isWeakStandIn(value string) bool {
	// A long value with digits and both cases is a password, whatever word is in it.
	chosen := len(value) >= 16 && characterClasses(value) >= 3
	return isPlaceholder(value) || countsUp.MatchString(value) || strings.Contains(value, "${") || !chosen && placeholderPassword.MatchString(value)
}

func isPlaceholder(value string) bool {
	return placeholderWords.MatchString(value) || isRepetitive(value)
}

func isRepetitive(value string) bool {
	distinct := []byte(value)
	slices.Sort(distinct)
	return len(slices.Compact(distinct)) < 5
}

func characterClasses(value string) int {
	count := 0
	for _, class := range []string{"abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789", "!#%&*+/=?@^~"} {
		if strings.ContainsAny(value, class) {
			count++
		}
	}
	return count
}

// isPublicHost reports whether a stranger could connect to a host.
func isPublicHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsGlobalUnicast() && !address.IsPrivate()
	}
	dot := strings.LastIndexByte(host, '.')
	return dot > 0 && !strings.ContainsAny(host, "$<[{") && !slices.Contains([]string{"local", "localhost", "internal", "test", "invalid"}, host[dot+1:])
}

var serviceKeyName = lazy.Compile(`(?:SERVICE_?ROLE(?:_?(?:KEY|SECRET|TOKEN|JWT)\w*)?|(?:SUPABASE|SUPA|SB)_?(?:SERVICE|SECRET|JWT_SECRET)|(?:SUPABASE|SUPA|SB)\w*(?:SERVICE|SECRET|ADMIN)_?(?:API_?)?KEYS?|SUPABASE_(?:ROLE|PRIVATE|MASTER)_KEY)$`)

// NamesServiceKey reports whether an environment variable's name says that it
// holds a key that bypasses row level security, or the secret that signs one.
func NamesServiceKey(name string) bool { return serviceKeyName.MatchString(strings.ToUpper(name)) }
