package access

import (
	"strings"
	"unicode"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

// Structure and policies come first. Names are the fallback, and the only
// evidence of what a value is for. Each pattern is matched against snake_case.

func named(pattern string) func(name string) bool {
	compiled := lazy.Compile(strings.Join(strings.Fields(pattern), ""))
	return lazy.Remember(func(name string) bool { return compiled().MatchString(snake(name)) })
}

// withWord matches a name that holds one of the words, or its plural.
func withWord(words string) func(string) bool {
	return named(`(^|_)(` + strings.Join(strings.Fields(words), "|") + `)(e?s)?(_|$)`)
}

// endingIn matches a name whose last word is one of the words, or its plural.
func endingIn(words string) func(string) bool {
	return named(`(^|_)(` + strings.Join(strings.Fields(words), "|") + `)(e?s)?$`)
}

func snake(name string) string {
	var out strings.Builder
	afterLower := false
	for _, r := range name {
		if unicode.IsUpper(r) && afterLower {
			out.WriteByte('_')
		}
		if afterLower = unicode.IsLower(r); unicode.IsLetter(r) || unicode.IsDigit(r) {
			out.WriteRune(unicode.ToLower(r))
		} else {
			out.WriteByte('_')
		}
	}
	return out.String()
}

// Columns.
var (
	namedLikeUserColumn = named(`^(user_?id|uid|user_uuid|auth_(user_)?id|(owner|author|creator|sender|recipient|receiver|profile)(_user)?_id|
		(created|uploaded|owned)_by(_user)?(_id)?)$`)
	// namedLikeOwner matches the user whose row it is, as opposed to one whom it is about.
	namedLikeOwner = named(`^(id|user_?id|user|uid|user_uuid|auth_(user_)?id|profile_id|account_id|owner(_user)?(_id)?)$`)
	// namedLikeActor matches the user who made the row.
	namedLikeActor = named(`^((author|creator|sender|from|actor|uploader|reporter|requester|reviewer|rater|voter|inviter|follower|blocker|host|buyer|seller)
		(_user|_profile)?(_id)?|(created|uploaded|posted|submitted|requested|reported|sent|invited|added|shared|owned)_by(_user)?(_id)?)$`)
	// namedLikeStamp matches a column that records who did something to the row.
	namedLikeStamp        = named(`_by(_user)?(_id)?$`)
	namedLikeTenantColumn = named(`^(org|organi[sz]ation|tenant|workspace)_?(id|uuid)$`)
	namedLikeRoleColumn   = named(`(^|_)(role|roles|role_name|role_id|permission|permissions|permission_level|access_level|access|member_type|privilege)$`)

	namedLikeAuthority = named(`^((user_|app_|system_|global_|platform_|account_|member_|org_|site_|team_)?(roles?|role_id|role_name|permissions?|access_level)|
		(is_|has_)?(super_?|platform_|site_|system_|org_|global_)?(admin|administrator|staff|moderator|superuser)(_access)?|is_(owner|manager))$`)
	namedLikeEntitlement = named(`^((subscription_|billing_|current_|account_|membership_|user_)?(plan|tier)(_id|_type|_name)?|
		(subscription|kyc|verification)_status|trial_ends_at|(is_|has_)(pro|premium|paid|vip|subscribed|subscription|verified|approved|banned)|
		(\w+_)?credits(_remaining|_balance|_left)?|(credit_|account_|token_|coin_)?balance(_cents)?|wallet_(balance|amount|total)|coins)$`)

	namedLikeSecret = named(`(^|_)(password|passwd|passcode|senha|contrase[nñ]a|mot_de_passe|passwort|secret|token|api_?key|private_key|secret_key|access_key|encryption_key|encrypted_key|signing_key|license_key|
		otp|totp|credentials?|key_hash|pin_hash|code_hash|connection_string|
		(verification|recovery|backup|reset|invite|invitation|join|access|confirmation|otp|auth|pin)_codes?)
		(_hash|_hashed|_encrypted|_enc|_value|_digest)?$`)
	namedLikeNoSecret   = named(`^(is|has|use|uses|requires?|show|allow|max|min|total|num|input|output|next|page|first|last)_|(^|_)(per|public|publishable|anon|maps|mapbox|design|color|sync|page|payment|reward|base|quote)_|^credentials$`)
	namedLikeInvitation = withWord(`invite invitation join`)
	namedLikeCode       = named(`^(code|pin|key|hash|value)$`)
	namedLikePersonal   = named(`^((user|customer|client|patient|guest|buyer|billing|shipping|home|personal|recipient|sender|invitee|invited|applicant|author|parent|emergency_contact)_)?
		(e_?mail(_address)?|phone(_number)?|mobile(_number)?|tele[fp]h?on[eo]?|teléfono|celular|whatsapp|correo|courriel|street_address|address_line_?1)$|
		(^|_)(ssn|social_security(_number)?|date_of_birth|dob|birth_?date|passport(_number)?|national_id|tax_id|iban|bank_account(_number)?|
		account_number|routing_number|card_number|salary|diagnosis|ip_address|stripe_customer_id|
		cpf|dni|cccd|cedula|curp|codice_fiscale|nascimento|nacimiento|naissance|geburtsdatum|salario)$|^(home|shipping|billing|delivery)_address$`)

	namedLikeContact = withWord(`email mail phone mobile whatsapp tele[fp]h?on[eo]? celular correo`)

	namedLikePublication = withWord(`public publish published shared sharing share visible visibility listed privacy private hidden draft
		approved featured discoverable searchable show showcased preview live moderation open
		public[oa] publicad[oa] visivel aprovad[oa] aprobad[oa] pubblic[oa] publie`)
	namedLikePublicState = named(`^(public|published|shared|approved|live|listed|unlisted|everyone|visible|draft|private|hidden|global|system|
		public[oa]|publicad[oa]|aprovad[oa]|aprobad[oa])$`)
	namedLikeShownFlag  = named(`^(is_)?(public|published|visible|approved|shared|listed)$`)
	namedLikeHiddenFlag = named(`^(is_)?(private|hidden|draft)$`)
	// namedLikeInternalState matches a state that nobody picks rows by in order to show them.
	namedLikeInternalState = named(`^(closed|archived|pending|paid|unpaid|overdue|cancell?ed|rejected|sent|failed)$`)
	namedLikeEditable      = withWord(`edit editable editing editor write writable collaborative`)
	namedLikeLifecycle     = named(`^(is_)?(active|ativ[oa]|activ[oa]|actif|attiv[oa]|enabled|available|verified|archived|deleted|discontinued|disabled|status|state)(_at)?$`)
	namedLikeInUse         = named(`^(is_)?(active|ativ[oa]|activ[oa]|actif|attiv[oa]|enabled|available|archived|discontinued|disabled)(_at)?$`)
	namedLikeBuiltIn       = named(`^(is_)?(template|system|default|global|builtin|built_in|preset|demo|sample|official|custom|announcement|broadcast)(_\w+)?$`)
	namedLikePosition      = endingIn(`position order index rank`)
	// namedLikePremises matches a column that an organisation has, and namedLikePerson one that it has not.
	namedLikePremises = named(`^(logo(_url|_path)?|(opening|business|operating)_hours)$`)
	namedLikePerson   = named(`^((first|last|full|given|family)_name|surname|avatar(_url)?|gender|date_of_birth|birth_?date)$`)
	// namedLikeBranding matches what an organisation shows of itself, and namedLikeBlurb what introduces a person to others.
	namedLikeBranding = endingIn(`id name slug code logo logo_url logo_path color colour description website`)
	namedLikeBlurb    = named(`^(bio|biography)$`)
	// namedLikeMarket matches a column of a table in which a token is something that is traded.
	namedLikeMarket = named(`^(symbol|ticker|chain|chain_id|contract_address|decimals|market_cap)$`)
	// namedLikeTiming matches a column that says when or in what state, and not what.
	namedLikeTiming  = named(`^(((sync|job|run)_)?(status|state)|duration(_\w+)?|(\w+_)?(interval|timeout)(_(ms|seconds|minutes|hours|days))?)$`)
	namedLikeConsent = withWord(`accepted approved confirmed`)
	// namedLikeConsumer matches a column that is NULL until the row is used up.
	namedLikeConsumer = withWord(`accepted used claimed redeemed`)
)

// Tables and buckets.
var (
	namedLikeProfileTable = named(`^((app|user|public)_)?(profile|user|account|member|customer|person|people|player|
		usuario|perfil|perfile|perfi|utilisateur|utenti|profili)s?$`)
	namedLikeMembership = named(`(^|_)(member|membership|participant|collaborator|share|guest|acces|permission|seat|staff|enrol+ment|editor|admin|manager)s?$|
		_users?$|_user_roles?$|^users?_(on_|to_)?(org|organi[sz]ation|tenant|workspace|team|compan|project|account|group)`)
	namedLikeTenantTable = endingIn(`org organization organisation tenant workspace team company companie account household clinic firm`)
	namedLikeStaffTable  = withWord(`admin administrator staff moderator operator superuser role`)
	namedLikeSecretTable = endingIn(`otp token secret credential api_key password verification_code reset verification`)
	namedLikeShareLink   = endingIn(`share_link shared_link magic_link`)
	namedLikeAccountData = endingIn(`subscription wallet credit balance entitlement billing`)
	namedLikeRequest     = endingIn(`request application submission review rating feedback report booking reservation appointment order lead
		[ie]nquir(y|ie) registration ticket response follow follower like favorite favourite bookmark vote view visit subscription rsvp`)
	namedLikeInbox = withWord(`contact feedback lead waitlist newsletter subscriber signup submission [ie]nquir(y|ie) response
		log event analytic view visit click metric error report telemetry impression`)

	// namedLikeLog matches a record of what happened, which nothing acts on.
	namedLikeLog = named(`^logs$|(^|_)(audit(_trail)?s?|analytics|telemetry|
		(audit|access|activity|request|error|event|security|system|api|usage|email|sms|webhook|delivery|login|auth|debug|sync|search|
		cron|cleanup|pruning|execution|performance)_logs?|(request|error|api)_traces?|(preview|page|ui|widget)_(interaction|view|click)s?|
		(service|system|domain|api|integration|endpoint|server|uptime)_(health_)?(check|metric|status)(e?s)?|
		(agent|ci|load|unit|e2e|smoke|api|automated)_test_(result|run)s?)(_v\d+)?$`)
	// namedLikeThrottle matches the counters of a rate limit, and namedLikeSignIn those that keep secrets from being guessed.
	namedLikeThrottle = endingIn(`rate_limit rate_limit_(counter|bucket|hit|log|window) throttle`)
	namedLikeSignIn   = withWord(`login signin sign_in auth otp password pin mfa verification`)
	// namedLikeDemo matches the name of a tenant that is there to be tried out.
	namedLikeDemo = named(`^(demo|sandbox|sample|playground)(_(tenant|org|organi[sz]ation|workspace|team|account|company))?$`)

	namedLikeSpeech     = endingIn(`message comment post reply replie vote review approval signature`)
	namedLikeAssignment = endingIn(`assignment assignee notification invitation invite mention attendee recipient grade attendance shift`)
	// namedLikeTrace matches rows that only show that somebody was there.
	namedLikeTrace = endingIn(`presence typing typing_indicator typing_status cursor read read_receipt`)
	// namedLikeRental matches a table of an app in which a tenant is somebody who rents.
	namedLikeRental     = withWord(`lease landlord tenanc(y|ie) rent`)
	namedLikeDirectory  = withWord(`leaderboard ranking directory catalog catalogue showcase`)
	namedLikeBelongings = endingIn(`note document todo task file contact chat cart cart_item preference setting reminder draft upload attachment`)
	namedLikePeople     = endingIn(`client employee student candidate applicant patient contact attendee donor resident driver guardian
		cliente clienti paciente pazienti funcionario empleado aluno alumno estudiante contato contacto kunden patienten mitarbeiter`)
	namedLikeBusiness    = withWord(`business vendor seller store shop merchant provider company companie restaurant agency agencie organizer public`)
	namedLikeIntegration = withWord(`integration connection provider account connector source`)
	// namedLikeReference matches a list of the kinds of a thing, which is public even if the things are not.
	namedLikeReference = endingIn(`type kind status template method package option rate feature level rule setting config permission role provider`)
	// namedLikeStorefront matches what a business shows to its customers.
	namedLikeStorefront = endingIn(`menu menu_item dish modifier addon variant (opening|business|working|store)_hour availabilit(y|ie) slot service
		store shop restaurant venue branch delivery_zone promotion loyalty_program course job_posting vacanc(y|ie) translation
		produto producto categoria servico servicio cardapio horario loja tienda`)
	namedForCustomer = named(`^(client|customer|user|member|patient|student)s?_`)
	// namedLikeOwnDetails matches, where rows have no owners, what the app's operator says of itself.
	namedLikeOwnDetails = endingIn(`setting config configuration method option info information detail bank_account channel`)
	namedLikeCommunal   = named(`^(community|forum|global|public|lobby|live|stream|guestbook)_`)
	namedLikeCounter    = endingIn(`view view_count visit visitor visitor_session counter analytic click`)
	// namedLikeRecord matches a word that takes its meaning from the one before it.
	namedLikeRecord = endingIn(`record entry entrie log history item line note attachment file document data detail request report result`)
	namedLikeGame   = endingIn(`room game lobby lobbie match game_session`)
	// namedLikePriceList matches what a tenant charges, which its customers need to see.
	namedLikePriceList = withWord(`price pricing tariff? tarifa precio preco`)
	// namedLikeFrontDoor matches what an app reads to find and dress a tenant before anybody has signed in.
	namedLikeFrontDoor = endingIn(`domain subdomain slug branding theme`)
	// namedLikeLookup matches a list of labels, which tell little even when they are a tenant's own.
	namedLikeLookup = endingIn(`type kind status definition theme label`)

	// Some words say so only as the table's subject: orders do, and a sort order does not.
	namedLikePrivateTable = named(`(^|_)(private|invoice|payment|payout|payslip|payroll|salary|salarie|transaction|wallet|billing|conversation|dm|
		patient|medical|health|prescription|contract|secret|credential|otp|api_key|diary|diarie|journal|tax|kyc|passport|statement|receipt|expense|
		ledger|resume|confidential|audit)s?(_|$)|
		(^|_)(orders|subscriptions|messages|notifications|appointments|bookings|tickets|tokens|invitations|invites|addresses|customers|leads|
		applications|backups?|exports)$|^order_|^(user|auth|chat|login)_sessions$`)
	namedLikePrivateBucket = withWord(`private invoice payslip payroll medical health patient prescription contract tax kyc identity id passport license
		statement receipt scan resume cv backup export confidential document doc record verification application`)
	namedLikeConfidential = withWord(`private confidential invoice payslip payroll medical patient prescription contract tax kyc passport statement
		receipt resume backup identity_doc identity_document identity_verification id_card id_document`)
	namedLikePublicTable = endingIn(`profile post comment review rating like reaction vote upvote follow follower leaderboard score ranking article blog
		listing product category categorie tag badge achievement testimonial plan price tier faq reply replie topic stat avatar logo banner
		thumbnail image photo picture icon cover asset media public gallery`)
)

// Roles.
var (
	namedLikePersona = withWord(`buyer seller customer client vendor freelancer employer candidate host guest athlete coach mentor mentee creator rider`)
	grantsAuthority  = withWord(`admin administrator superadmin superuser staff moderator owner manager root operator support`)
	namedLikeStaff   = named(`^(super_?(admin|user)|(platform|system|site|global|app|sys)_?(admin|owner|staff|support))$`)
)

// NamedLikePrivilege reports whether a column's name suggests a role, a plan or a balance.
func NamedLikePrivilege(column string) bool {
	return namedLikeAuthority(column) || namedLikeEntitlement(column)
}

// NamedLikePersonal reports whether a column's name suggests an address, a number or another fact about a person.
func NamedLikePersonal(column string) bool { return namedLikePersonal(column) }

// The words by which a policy's name says whom it was meant for.
var (
	namedForSome     = withWord(`own their owner admin`)
	namedForServer   = named(`(^|_)(service_?role|service_policy|backend|server|edge_functions?)(_|$)|^(service|system)_(can|full|manage|insert|update|only|access|all)`)
	namedForAllRows  = withWord(`all any every shared team`)
	namedForChecking = withWord(`verify verification`)
	namedForSignedIn = withWord(`authenticated signed_in logged_in`)
	namedForEveryone = named(`(^|_)(public|publicly|anyone|anybody|everyone|everybody|anon|anonymous|guest|all_users)(e?s)?(_|$)|
		^(todos_p|cualquier|qualquer|tout_le_monde|chiunque)|_p[uú]blic[oa]s?(_|$)`)
	namedForOwners  = withWord(`own their`)
	namedForMembers = withWord(`member participant`)
	// namedForDenial matches a policy that was meant to shut callers out. A permissive one can only let more in.
	namedForDenial = named(`(^|_)(deny|block|prevent|disallow|forbid|reject|no)_(all_)?(anon|anonymous|public|unauthenticated|guests?)(_|$)`)
	// namedFromTemplate matches the names that the dashboard and tutorials give to a policy, whatever its table holds.
	namedFromTemplate = named(`^(enable_(read|select)_(access_)?for_all(_users)?|(allow_|enable_)?public_(read|select)(_only)?(_access)?|public_access)$`)
)

// NamedForServer reports whether a policy's name says that it is for the server.
func NamedForServer(policy string) bool { return namedForServer(policy) }

// NamedForSome reports whether a policy's name promises a limit, as "Users read their own rows" does.
func NamedForSome(policy string) bool {
	return (namedForSome(policy) || namedForServer(policy) || namedForDenial(policy)) && !NamedForEveryone(policy)
}

// NamedForEveryone reports whether a name says that what it names is open on purpose.
func NamedForEveryone(name string) bool { return namedForEveryone(name) && !namedForDenial(name) }

// namedToSeparate reports whether a policy's name shows that users were not meant to share its rows.
func namedToSeparate(policy string) bool {
	return NamedForSome(policy) && (namedForOwners(policy) || namedForDenial(policy))
}

// namedForPrivateSubject tells rows that are private things, such as medical records, from those about them, such as medical tips.
func namedForPrivateSubject(table string) bool {
	words := snake(table)
	return namedLikePrivateTable(table) && (namedLikeRecord(table) || namedLikePrivateTable(words[strings.LastIndex(words, "_")+1:]))
}

func lastPart(path string) string { return path[strings.LastIndex(path, ".")+1:] }
