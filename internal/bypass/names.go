package bypass

import "github.com/rlsvet/rlsvet/internal/lazy"

// Names say what a table or a column is for, where its structure does not.
var (
	// publication names a column by which an owner shows a row to everybody.
	publication = lazy.Compile(`(^|_)(public|published|publish|visibility|visible|shared|sharing|share|listed|private|approved)(_|$)`)
	// inbox names a table that takes what visitors send, or what the server notes of them.
	inbox = lazy.Compile(`contact|wait_?list|subscriber|newsletter|feedback|lead|inquir|enquir|signup|request|submission|response|application|` +
		`(^|_)(logs?|stats|events?|views?|visits?|clicks?|hits?|errors?|attempts?|otps?|codes?|nonces?|states?|challenges?)$|analytic|audit|telemetry|metric|usage|rate_?limit|cache|verification`)
	// form names a table that visitors often add to, in a tenant's name.
	form = lazy.Compile(`booking|appointment|reservation|order|checkout|review|comment|rating|rsvp|registration|vote|ticket|quote|donation|customer|session|message|report|payment|transaction|signature|entry|entries|attempt|answer`)
	// serverOnly names a table that has no policy because only the server is to read it.
	serverOnly = lazy.Compile(`(^|_)(settings|configs?|secrets|logs?|audit|jobs|queue|webhooks?|internal|admin)(_|$)`)
	// showcase names a column that identifies a person or a tenant to others.
	showcase = lazy.Compile(`^(id|slug|handle|title|bio|(user_?|display_|full_|first_|last_|nick)?name|(avatar|logo|image|picture)(_url)?|created_at)$`)
	// held names a column whose value is handed to one person or device.
	held = lazy.Compile(`^((referral|ref|promo|coupon|discount|voucher|room|event|ticket|order|booking|tracking|confirmation|short|class|group|team)_)?code$|` +
		`^((stripe_|checkout_|stripe_checkout_|guest_|anon_)?session|device|visitor|anon(ymous)?|guest)_id$|^(endpoint|fingerprint|tracking_number|(payment_|order_|booking_)?reference|tx_ref)$`)
	// visits names a table with a row for each visit, which needs no account.
	visits = lazy.Compile(`(^|_)(sessions|carts)$`)
	// admission names a column that says whether users may join a tenant by themselves.
	admission = lazy.Compile(`^(is_)?(invite_only|invitation_only|open|public|private|joinable)$|^(visibility|privacy|join_(policy|mode|type)|(allow|open)_\w*(join|signup|enrol)\w*)$`)
	// serial names a number on a receipt, and contact what a guest gives with it to find their row.
	serial  = lazy.Compile(`^id$|_(number|reference|ref|no)$|^reference$`)
	contact = lazy.Compile(`(^|_)(email|phone|last_name|postcode|zip)$`)
	// providerKey names the id that another service gave a message or a job.
	providerKey = lazy.Compile(`^(provider|external|resend|twilio|sendgrid|replicate|prediction|vapi|wa|whatsapp)_((message|email|call|job|task)_)?id$|(^|_)sid$`)
	// payable names a table in which a forged status is worth money, and whose payer knows the provider's id.
	payable = lazy.Compile(`order|payment|subscription|invoice|transaction|purchase|deposit|top_?up`)
	// checkoutKey names the id or address that a payment service gives a checkout.
	checkoutKey = lazy.Compile(`(session|payment|intent|preference|checkout|charge)_(id|url|link)$`)
	// deliveries names a table of the messages that the server has sent out.
	deliveries = lazy.Compile(`^(email|mail|sms|campaign|newsletter|whatsapp)_\w*(sends|logs?|events|recipients|deliveries|tracking|queue)$|^sent_(emails|messages)$`)
	// catalogue names a table of what a tenant offers, and onOffer the column that says that it does now.
	catalogue  = lazy.Compile(`(^|_)(services|products|menu_items|categories|plans|packages|courses|faqs|testimonials|banners|hours|locations|ticket_types|servici?os|produc?tos)$`)
	onOffer    = lazy.Compile(`^(is_)?(active|available|enabled|ativo|activo)$`)
	checkoutID = lazy.Compile(`stripe|checkout|ref`)
	settled    = lazy.Compile(`^(paid|completed|succeeded|confirmed|active)$`)
	// notices names a table whose rows are sent to the user whom they name.
	notices = lazy.Compile(`(^|_)(notifications?|notificac[a-z]+|alerts?|activity|activities|activity_feed|inbox|outbox|(email|mail|sms|notification)_queue)$`)
	// devices names a table of the addresses that notices are pushed to.
	devices = lazy.Compile(`(^|_)(push|fcm|apns|expo|device)_(subscriptions?|tokens?)$`)
	// money names a table of balances, or of the entries behind them.
	money = lazy.Compile(`wallet|balance|transaction|ledger|credit|points|coins`)
	// patronage names a table that users add to at a tenant which is not theirs.
	patronage = lazy.Compile(`(^|_)(bookings|appointments|reservations|orders|purchases|reviews|ratings|rsvps|registrations|votes|donations|` +
		`follows|followers|likes|favou?rites|bookmarks|bids|offers|cart_items|wishlists?|reservas|pedidos|agendamentos|citas)$`)
	blank = lazy.Compile(`^(0|false|free|none|inactive|pending|draft)$`)
	// receipt names a column that says that a user has seen a row.
	receipt = lazy.Compile(`^(is_)?(read|seen|dismissed|acknowledged)(_at|_by\w*)?$`)
	people  = lazy.Compile(`(profile|user|member|player)s?$`)
	// label names a column that says little of a row but which it is.
	label = lazy.Compile(`(^|_)(id|ids|uuid|domain|subdomain|colou?r|theme|locale|language|timezone|currency|size|hash|status|type|count|version)$|^(is|has)_|` +
		`^(starts?|ends?)(_at|_time|_date)?$|^((appointment|booking|scheduled)_(at|date|time)|duration(_minutes)?)$`)
	// confidential names a table whose rows nobody publishes.
	confidential = lazy.Compile(`(^|_)(invoice|payment|payout|transfer|withdrawal|payroll|salar(y|ie)|transaction|wallet|billing|conversation|message|patient|medical|contract|` +
		`note|document|task|todo|journal|expense|ledger|order|ticket|customer|client|lead|contact|invitation|notification|subscription|matter|time_entrie|employee|student)s?$|` +
		`(^|_)(private|audit|secret)`)
	// substance names a column of which even a total or an excerpt tells much.
	substance = lazy.Compile(`(^|_)(amount|total|balance|revenue|salary|pay|cost|body|content|text|transcript)(_|$)`)
	// bookkeeping names a column in which the server notes that something was seen or tried.
	bookkeeping = lazy.Compile(`^(updated_at|last_\w+|\w*(views?|clicks?|visits?|downloads?|opens?|access|hits?|scans?)(_count)?|` +
		`(viewed|opened|clicked|accessed|seen|synced|checked)_at|\w*sync_(status|error)|error_message|(\w+_)?(sha|checksum|etag)|(\w+_)?(attempts|failures))$`)
	// milestone names a time whose being set changes what a row means.
	milestone = lazy.Compile(`(deleted|archived|paid|revoked|cancell?ed|approved|accepted|verified|confirmed|banned|suspended|published|refunded|completed|resolved|closed|ended|signed)_?[aA]t$`)
	timestamp = lazy.Compile(`_at$|expir`)
	// tenants names a table with a row for each customer's organisation.
	tenants = lazy.Compile(`(^|_)(orgs?|organi[sz]ations?|tenants?|workspaces?|compan(y|ies)|teams?|shops?|stores?|business(es)?|empresas?)$`)
	// tenantKey names whose a row is, in a table that no migration describes.
	tenantKey = lazy.Compile(`^(org|organi[sz]ation|tenant|workspace|company|team)_id$`)
	// author names the user in whose name a row is made.
	author = lazy.Compile(`^(id|(user|owner|author|sender|profile|account|buyer)(_id)?|userId|\w+_by)$`)
)
