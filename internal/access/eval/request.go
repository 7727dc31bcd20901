package eval

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

var (
	token = logic.New(logic.Term{Kind: logic.Claim, NotNull: true})
	// userSetting matches the settings in which plain Postgres apps put the user's id.
	userSetting = lazy.Compile(`[._](user|uid|sub)(_?id|_?uuid)?$|\.current_?user(_?id)?$`)
)

// claim returns the part of the request's token at a dotted path.
func (e *Evaluator) claim(path string) *logic.Term {
	e.askedWho = true
	top, _, _ := strings.Cut(path, ".")
	switch {
	case path == "":
		return token
	case path == "role":
		return logic.Const(cmp.Or(e.request.TokenRole, e.request.Role))
	case strings.HasPrefix(path, "app_metadata.provider") && !strings.HasSuffix(path, "id") && e.request.SignedIn:
		return logic.New(logic.Term{Kind: logic.Session, Text: path, NotNull: true})
	case top == "iss" || top == "iat" || top == "exp":
		return logic.New(logic.Term{Kind: logic.Session, Text: path, NotNull: true})
	case !e.request.SignedIn:
		return null
	}
	switch top {
	case "sub":
		return logic.New(logic.Term{Kind: logic.User, Text: "id", NotNull: true})
	case "email", "phone":
		return logic.New(logic.Term{Kind: logic.User, Text: top, NotNull: true})
	case "user_metadata":
		return logic.New(logic.Term{Kind: logic.Metadata, Text: path})
	case "aud":
		return logic.Const("authenticated")
	case "aal", "amr", "session_id", "is_anonymous":
		return logic.New(logic.Term{Kind: logic.Session, Text: path, NotNull: true})
	}
	return logic.New(logic.Term{Kind: logic.Claim, Text: path})
}

// requestPart returns a key of the token or of the headers, or nil if of is neither.
func (e *Evaluator) requestPart(of, key *logic.Term) *logic.Term {
	switch {
	case of.Kind == logic.Null || key.Kind == logic.Null:
		return null
	case key.Kind != logic.Constant:
		return nil
	case of.Kind == logic.Claim || of.Kind == logic.Metadata:
		return e.claim(strings.TrimPrefix(of.Text+"."+key.Text, "."))
	case of.Kind == logic.Header:
		return logic.New(logic.Term{Kind: logic.Header, Text: key.Text})
	}
	return nil
}

// setting is current_setting(name).
func (e *Evaluator) setting(name string) *logic.Term {
	e.askedWho = true
	name = strings.ToLower(name)
	if path, ok := strings.CutPrefix(name, "request.jwt.claim."); ok {
		return e.claim(path)
	}
	switch {
	case name == "request.jwt.claims" || name == "request.jwt.claim" || name == "request.jwt":
		return token
	case name == "role":
		return e.claim("role")
	case name == "request.headers" || name == "request.cookies":
		return logic.New(logic.Term{Kind: logic.Header, Text: name, NotNull: true})
	case strings.HasPrefix(name, "request.header.") || strings.HasPrefix(name, "request.cookie."):
		return logic.New(logic.Term{Kind: logic.Header, Text: name[strings.LastIndex(name, ".")+1:]})
	case strings.HasPrefix(name, "request.") || !strings.Contains(name, "."):
		return logic.New(logic.Term{Kind: logic.Session, Text: name})
	case !e.request.SignedIn:
		return null
	case userSetting.MatchString(name):
		return logic.New(logic.Term{Kind: logic.User, Text: "id", NotNull: true, Setting: name})
	}
	return logic.New(logic.Term{Kind: logic.Claim, Text: name, Setting: name})
}

// identity evaluates the platform's functions that describe the request. It
// returns nil for any other.
func (e *Evaluator) identity(name catalog.Name) *logic.Term {
	switch name.String() {
	case "auth.uid", "auth.user_id":
		return e.claim("sub")
	case "auth.jwt":
		return token
	case "auth.role", "auth.email":
		return e.claim(name.Name)
	case "realtime.topic":
		// The server sets it to the topic of the messages being sent or read.
		if messages := e.catalog.Relation(catalog.Name{Schema: "realtime", Name: "messages"}); messages != nil {
			return logic.New(logic.Term{Kind: logic.Column, Row: Subject(messages), Text: "topic", NotNull: true})
		}
	}
	return nil
}

func (e *Evaluator) keyword(n *pg.SQLValueFunction, s *scope) value {
	switch n.GetOp() {
	case pg.SQLValueFunctionOp_SVFOP_CURRENT_USER, pg.SQLValueFunctionOp_SVFOP_CURRENT_ROLE, pg.SQLValueFunctionOp_SVFOP_USER:
		return logic.Const(e.currentUser(s))
	case pg.SQLValueFunctionOp_SVFOP_SESSION_USER:
		if e.catalog.Frame.Roles["authenticator"] != nil {
			return logic.Const("authenticator")
		}
		return logic.Const(e.request.Role)
	}
	return apply("now")
}

func (e *Evaluator) currentUser(s *scope) string {
	if s.frame.definer != "" {
		return s.frame.definer
	}
	return e.request.Role
}
