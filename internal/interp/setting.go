package interp

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqleval"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// serverVersion is that of a new Supabase project.
const serverVersion = "170004"

// setting is set_config, or current_setting.
func (s *Session) setting(call sqleval.Call) value {
	name := strings.ToLower(call.Arguments[0].Text())
	if call.Name == "set_config" && len(call.Arguments) == 3 {
		v := call.Arguments[1]
		s.under(call.Presence.And(presence{Cause: sqlvalue.DoubtOf(call.Arguments)}), func() {
			switch scope := map[bool]string{true: "LOCAL "}[call.Arguments[2].IsTrue()]; {
			case s.path.Absent:
			case name == "search_path":
				s.apply("SET " + scope + "search_path = " + pathLiteral(sqlast.SplitSearchPath(v.Text())))
			case name == "role":
				s.apply("SET " + scope + "ROLE " + sqlast.QuoteLiteral(v.Text()))
			default:
				s.settings[name] = v
			}
		})
		return v
	}
	switch v, set := s.settings[name]; {
	case set:
		return v
	case name == "search_path":
		return sqlvalue.Of(strings.Join(s.host.SearchPath(), ", "))
	case name == "server_version_num":
		return sqlvalue.Of(serverVersion)
	case len(call.Arguments) > 1 && strings.Contains(name, "."):
		return value{Cause: &cause{Level: sqlvalue.Guessed, Why: "the setting " + name}}
	}
	return sqlvalue.Of(&cause{Level: sqlvalue.Unknown, Why: "the setting " + name})
}

func pathLiteral(schemas []string) string {
	if len(schemas) == 0 {
		return "''"
	}
	quoted := make([]string, len(schemas))
	for i, schema := range schemas {
		quoted[i] = sqlast.QuoteLiteral(schema)
	}
	return strings.Join(quoted, ", ")
}

// setLocal changes a setting until restore is called.
func (s *Session) setLocal(setting, from, to string) (restore func()) {
	if from == to || s.host.Run("SET LOCAL "+setting+to, s.locate("SET LOCAL "+setting+to)) != nil {
		return func() {}
	}
	return func() {
		// It was set so a moment ago, and can only fail if the function dropped that role.
		_ = s.host.Run("SET LOCAL "+setting+from, s.locate("SET LOCAL "+setting+from))
	}
}
