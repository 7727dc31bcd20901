package synth

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

// Structure says whose a row is. Names are all there is to say what a flag or
// a second user column means.
var (
	authorColumn  = words(`by|author|creator|sender|from|owner|uploader|reporter|requester|inviter|actor`)
	subjectColumn = words(`assignee|assigned|recipient|receiver|to|with|target|invitee|followee|followed|blocked|mentioned|reviewer|approver|manager|lead`)
	// laterColumn names somebody who acts on a row after it is made.
	laterColumn = words(`(updated|modified|edited|approved|reviewed|deleted|resolved|closed|revoked|verified|accepted|completed|cancell?ed|archived)_by`)

	publicColumn  = words(`public|publicly|published|shared|sharing|share|visible|listed|live|approved|featured|discoverable|searchable|link`)
	privateColumn = words(`private|hidden|draft|internal|confidential|secret|restricted`)
	publicValue   = words(`public|published|listed|unlisted|live|approved|visible|everyone|anyone|anybody|link|shared|open|all`)
	sharingColumn = words(`visibility|privacy|sharing|audience|(link|public|general)_(access|role|permission)`)
	closedValue   = words(`private|none|off|restricted|draft|only|hidden`)

	endedColumn  = words(`deleted|revoked|removed|left|archived|suspended|banned|blocked|disabled|deactivated|ended|cancell?ed|trashed|expired|locked|terminated`)
	expiryColumn = words(`expires?|expiry|expiration|until|ends?|valid_to|deadline|due`)
	spanEnd      = words(`ends?|due|deadline`)
	activeColumn = words(`active|enabled|accepted|confirmed|verified|approved|available|valid|activated|joined`)
	// membershipEnd is stricter, since a member's row also has flags such as email_enabled.
	membershipEnd = lazy.Compile(`^(is_|has_|access_|membership_|share_)?(deleted|revoked|removed|left|suspended|banned|disabled|deactivated|ended|expired|expires|valid_until|active|enabled|status|state)(_at|_on)?$`)
	inviteName    = words(`invites?|invitations?`)
	usedColumn    = words(`accepted|used|claimed|redeemed|consumed`)
	inviteColumn  = words(`token|invite|invitation|accepted`)
	emailColumn   = words(`email`)
	statusColumn  = words(`status|state`)
	liveValue     = lazy.Compile(`(?i)^(active|accepted|approved|confirmed|joined|enabled|member|live|valid|granted)$`)
	endedValue    = lazy.Compile(`(?i)^(deleted|revoked|removed|left|archived|suspended|banned|blocked|disabled|deactivated|inactive|expired|terminated|declined|rejected|dropped|withdrawn|kicked|former)$`)
	waitingValue  = words(`pending|requested|invited|applied|waiting|waitlisted`)

	privilegedName = words(`admins?|administrators?|superadmins?|superusers?|super|staff|moderators?|operators?|roles?|permissions?|owners?`)
	ordinaryRole   = lazy.Compile(`(?i)^(member|user|editor|edit|write|writer|contributor|customer|basic|free|employee|student)$`)
	profileName    = words(`profiles?|users?|accounts?|settings|preferences`)
	touchedColumn  = words(`(updated|modified|edited|changed)_(at|on|time|date)|last_(updated|modified)`)
	tenantKey      = words(`(org|organi[sz]ation|tenant|team|workspace|company|account|clinic|school|store|shop)s?(_ids?)?`)
	userKey        = words(`(user|member|profile|actor)(_id)?|uid|sub`)
)

// wordList matches whole words of a name, in snake_case or camelCase.
type wordList struct{ pattern lazy.Regexp }

func words(alternatives string) wordList {
	return wordList{lazy.Compile(`(^|[_. -])(` + alternatives + `)($|[_. -])`)}
}

func (l wordList) in(name string) bool { return l.pattern.MatchString(Snake(name)) }

var camelHump = lazy.Compile(`([a-z0-9])([A-Z])`)

// Snake spells a name in snake_case.
func Snake(name string) string {
	if lower := strings.ToLower(name); lower == name {
		return name
	}
	return strings.ToLower(camelHump().ReplaceAllString(name, "${1}_${2}"))
}
