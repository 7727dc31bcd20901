package app

import (
	"strings"
	"unicode"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

// Names never make a guard. They only say what kind of data a column, a header
// or a variable holds, and which unresolved calls are worth a doubt.
var (
	credentialName = vocabulary(`headers?|cookies?|authorization|token|secret|signature|api_?key|jwt`)
	secretHeader   = vocabulary(`authorization|token|secret|signature|api_?key|password`)
	// selfDeclared members of a user are theirs to set.
	selfDeclared = vocabulary(`^(raw_)?(user|unsafe)_meta_?data$`)
	// unguessable columns and arguments hold a value that serves as a password.
	unguessable = vocabulary(`token|secret|hash(ed)?|api_?key|(access|private|license|licence|share|session|device|client)_key|^key$|nonce|magic|otp|password|passcode|^pin$|pin_code|qr_code|` +
		`(invite|invitation|access|verification|confirmation|reset|share|join|auth|activation|claim|pairing|device|login|secret)_code|^code$|^state$`)
	tokenTable    = vocabulary(`tokens?|keys?|apikeys?|sessions?|invit[a-z]+|o_?auth|verifications?|otps?|links?|resets?|shares?|(sms|email|phone|login|auth|recovery|access|magic)_codes`)
	staffTable    = vocabulary(`admins?|admin_users?|administrators?|staff|super_?(admins?|users?)|moderators?|operators?|(allow|white)_?list|(allowed|authori[sz]ed)_(users|emails)`)
	settingsTable = vocabulary(`settings|config(s|uration)?`)
	// lockName is a stored secret that callers must send, if there is one.
	lockName       = vocabulary(`^((webhook|signing|shared)_secret|passcode|pin|(share|access)_password)$`)
	comparisonName = vocabulary(`timing_safe_(equals?|compare)|constant_time_(equals?|compare)|(safe|secure)_(compare|equals?)`)
	answerName     = vocabulary(`allow(ed)?|granted|enabled|^(is|can|has)`)
	// assertionName is that of a function which raises an error rather than return false.
	assertionName = vocabulary(`^(assert|ensure|require)`)
	// roleName holds one of several roles; staffFlag is true for staff alone.
	roleName = vocabulary(`roles?|permissions?|privileges?|capabilit(y|ies)|get_(my_|user_)?claims|(user|account|profile|member)_type|access_level|scopes?|groups|` +
		`perfil|papel|papeis|cargo|rol|tipo(_usuario)?|funcao|nivel(_acesso)?|permis(os?|soes|sao)|ruolo|rolle|rola|fonction|vai_tro|quyen|peran|jabatan|yetki`)
	permissionName = vocabulary(`permissions?|privileges?|capabilities|rights`)
	staffFlag      = vocabulary(`admins?|administrat[a-z]+|administrador[a-z]*|super_?(admin|user)|staff|moderator|operator|sudo|^can|^is_(owner|manager|internal|employee|support)`)
	// ordinaryRole is held by users who are not staff.
	ordinaryRole = vocabulary(`^(|user|member|authenticated|anon|anonymous|viewer|guest|customer|client|student|free|basic|none|banned|blocked|suspended|pending)$`)
	lowestRole   = vocabulary(`^(user|customer|client|student|patient|buyer|guest|employee|cliente|usuario|aluno|alumno|paciente)$`)
	// predicateName answers yes or no. everydayState is what any user may come to be.
	predicateName = vocabulary(`^(is|has|es|eh|ist|est|la|tem|tiene|check|verify|user_(is|has))_[a-z]+`)
	everydayState = vocabulary(`status|state|estado|plan|plano|tier|subscri[a-z]+|billing|trial[a-z]*|pro|premium|paid|credits?|quota|usage|balance|limited|` +
		`active|activo|ativo|enabled|verified|confirmed|complete[d]?|onboard[a-z]*|banned|blocked|deleted|anonymous|public|private|default|` +
		`locale|language|currency|country|theme|gender|provider|aud|iss|typ|mode|event|object|access|refresh|session|email`)
	rankName = vocabulary(`level|rank|clearance|hierarchy`)
	// ownerName says whose a row is.
	ownerName = vocabulary(`^(user|owner|author|org|organi[sz]ation|tenant|workspace|company|team|account)_id$|^created_by$`)
	userKey   = vocabulary(`^(auth_(user_)?|clerk_(user_)?|user_)id$`)
	// accountTable has one row for each user.
	accountTable = vocabulary(`(profiles?|users|user_roles)$`)
	passwordName = vocabulary(`^((admin|master|staff)_(key|code|pin|password|secret)|password|passcode|pin|senha|secret|secret_key)$`)
	// approval is what a payment or identity service answers when it agrees, and vouches is a flag for the same.
	approval = vocabulary(`^(success|successful|approved|paid|verified|valid|confirmed|captured|settlement|succeeded|received|authori[sz]ed)$`)
	vouches  = vocabulary(`^(is_)?(valid|verified|paid|approved|authori[sz]ed)$`)
	// senderAddress is a header that a proxy sets. loopback is what code puts in its place when it is missing.
	senderAddress = vocabulary(`forwarded_for|(real|connecting|client)_ip|^ip$`)
	loopback      = vocabulary(`^(127|0|localhost|unknown|anonymous)|^_*1$`)
	hostHeader    = vocabulary(`^((x_forwarded_)?host|hostname)$`)
	// admitted and listOfPeople together name a variable that lists who may come in.
	admitted     = vocabulary(`admins?|super_?admins?|staff|owners?|operators?|allow(ed)?|authori[sz]ed|(allow|white)_?list(ed)?`)
	listOfPeople = vocabulary(`(emails?|u?ids?|users|admins|(allow|white)_?list)$`)
	// optIn switches on what is otherwise refused.
	optIn = vocabulary(`^allow|^enable_(seed|reset|setup|bootstrap|migrat[a-z]+)`)
	// servesUsers is told who the caller is, but does not decide whose rows they get.
	servesUsers = vocabulary(`redis|ioredis|kv|stripe|openai|anthropic|ai|genai|resend|sendgrid|nodemailer`)
	// converter turns data into a file or a text.
	converter = vocabulary(`papaparse|blob|text_encoder|^_file$|csv|json2csv|xlsx|exceljs|jszip|pdf|jspdf|yaml|superjson|marked|dompurify|sanitize|lodash|toolkit|ramda`)
	// gateName suggests that code which cannot be read may check the caller.
	gateName = vocabulary(`auth[a-z]*|o_?auth|session|verify|verified|guard|protect(ed)?|permissions?|permit|jwt|jwks|token|signature|require[sd]?|ensure|assert|` +
		`access|admin|roles?|can|allowed|login|logged|signed|user|passport|clerk|kinde|lucia|unkey|member(ship)?|api_?key|webhooks?|acl|rbac`)
	// notAGate limits or checks requests, but says nothing of who makes them.
	notAGate = vocabulary(`limit(er)?|ratelimit|throttle|captcha|recaptcha|hcaptcha|turnstile|cors|csrf|helmet|log(ger)?|track|capture|sentry|posthog|analytics|parser?|zod|yup|valibot|joi`)

	secretVariable  = vocabulary(`secrets?|keys?|tokens?|password|pass|passcode|pin|auth|signature|hmac|salt|apikey|credentials?|pw|pwd|hash|(access|admin|invite)_code`)
	publicVariable  = vocabulary(`^(next_public|vite|public|expo_public|nuxt_public|react_app|gatsby|vue_app)|anon|publishable|public_key`)
	addressVariable = vocabulary(`urls?|uris?|origins?|hosts?|hostname|domains?|price|plan|product|version|locale`)
	serviceKey      = vocabulary(`service|secret|admin|private|servicerole`)
	clientName      = vocabulary(`supabase|supa|sb|client|db|admin|database`)
	// developmentFlag is off in production.
	developmentFlag = vocabulary(`skip|disabled?|bypass|dev|development|debug|mock|demo|test|testing|e2e|local|insecure|unsafe`)
	stageVariable   = vocabulary(`^((node|vercel|app|deno|next_public_vercel|next_public_app)_env|env|environment|mode)$`)
)

// A wordSet matches whole words of a name, in any case style.
type wordSet struct {
	has func(name string) bool
}

func vocabulary(words string) *wordSet {
	pattern := lazy.Compile(`(?:^|_)(?:` + words + `)(?:_|$)`)
	return &wordSet{lazy.Remember(func(name string) bool { return pattern().MatchString(snakeCase(name)) })}
}

// snakeCase spells isAdmin, IS_ADMIN and is-admin as is_admin.
func snakeCase(name string) string {
	var out strings.Builder
	previous := '_'
	for _, r := range name {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = '_'
		}
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return out.String()
}

// isVariableName reports whether a name is spelled as environment variables are.
func isVariableName(name string) bool {
	return strings.Contains(name, "_") && name[0] != '_' && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && !unicode.IsUpper(r) && !unicode.IsDigit(r)
	})
}
