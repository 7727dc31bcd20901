package agents

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
)

// An Approval lets an agent use tools that change a project, without asking.
type Approval struct {
	At source.Span
	// Cause is the flag or setting, as the subject of a sentence.
	Cause string
	// Server is nil when the tools are those of a server that is set up outside
	// the repository, or of the Supabase CLI.
	Server *Server
	Tools  []string
}

// Scripted reports whether a script or a workflow gives the approval, so that
// nobody is even watching.
func (a Approval) Scripted() bool { return !IsConfig(a.At.File) }

func (s *Setup) approve(server *Server, at source.Span, cause string, approves func(tool string) bool) {
	tools := slices.DeleteFunc(server.WritingTools(), func(tool string) bool { return !approves(tool) })
	if len(tools) == 0 {
		return
	}
	// Several rules in one file are one cause.
	for i, earlier := range s.Approvals {
		if earlier.At.File == at.File && earlier.Server == server && earlier.Cause == cause {
			tools = slices.DeleteFunc(tools, func(tool string) bool { return slices.Contains(earlier.Tools, tool) })
			s.Approvals[i].Tools = slices.Concat(earlier.Tools, tools)
			return
		}
	}
	s.Approvals = append(s.Approvals, Approval{At: at, Cause: cause, Server: server, Tools: tools})
}

// permissions are Claude Code's rules that outrank an allow.
type permissions struct {
	deny, ask []string
}

func (p permissions) holdsBack(server *Server, tool string) bool {
	return slices.ContainsFunc(slices.Concat(p.deny, p.ask), func(rule string) bool {
		matches, _ := path.Match(rule, "mcp__"+server.Name+"__"+tool)
		return matches || allows(rule, server, tool)
	})
}

// allows reports whether a rule names a tool. A bare mcp__* allows nothing.
func allows(rule string, server *Server, tool string) bool {
	prefix := "mcp__" + server.Name
	matches, _ := path.Match(rule, prefix+"__"+tool)
	return rule == prefix || matches && strings.HasPrefix(rule, prefix+"__")
}

// applyClaudeSettings takes away the servers and tools that Claude Code's
// settings refuse, and returns the rules that bind every approval.
func (s *Setup) applyClaudeSettings(configs []*clientConfig) permissions {
	var rules permissions
	var disabled []string
	for _, c := range configs {
		if c.client == claude {
			rules.deny = append(rules.deny, c.values.child("permissions").strings("deny")...)
			rules.ask = append(rules.ask, c.values.child("permissions").strings("ask")...)
			disabled = append(disabled, c.values.strings("disabledMcpjsonServers")...)
		}
	}
	s.Servers = slices.DeleteFunc(s.Servers, func(server *Server) bool { return server.client == claude && slices.Contains(disabled, server.Name) })
	for _, server := range s.serversOf(claude) {
		for _, tool := range server.WritingTools() {
			if (permissions{deny: rules.deny}).holdsBack(server, tool) {
				server.excluded = append(server.excluded, tool)
			}
		}
	}
	return rules
}

func (s *Setup) serversOf(c client) []*Server {
	return slices.DeleteFunc(slices.Clone(s.Servers), func(server *Server) bool { return server.client != c })
}

func (s *Setup) addClientApprovals(c *clientConfig, rules permissions) {
	blanket := func(key string) {
		for _, server := range s.serversOf(c.client) {
			s.approve(server, c.findText(key, 0), key, func(tool string) bool { return c.client != claude || !rules.holdsBack(server, tool) })
		}
	}
	switch c.client {
	case claude:
		// Claude Code drops this mode when the shared settings file sets it.
		if c.values.child("permissions")["defaultMode"] == "bypassPermissions" && path.Base(c.path) == "settings.local.json" {
			blanket("bypassPermissions")
		}
		for _, rule := range c.values.child("permissions").strings("allow") {
			s.allowRule(rule, c.findText(`"`+rule+`"`, 0), s.serversOf(claude), rules)
		}
	case codex:
		if c.values["approval_policy"] == "never" {
			blanket("approval_policy")
		}
	case vscode:
		for _, key := range []string{"chat.tools.autoApprove", "chat.tools.global.autoApprove"} {
			if c.values[key] == true {
				blanket(key)
			}
		}
	}
}

var (
	supabaseRule = lazy.Compile(`(?i)^mcp__(\w*?supabase[\w-]*?)(?:__|$)`)
	pushRule     = lazy.Compile(`^Bash\((?:npx |pnpm |bunx )?supabase(?: db(?: push)?)?(?::\*| \*)\)$|^Bash\((?:npx |pnpm |bunx )?supabase db push\)$`)
)

// allowRule reads one of Claude Code's allow rules.
func (s *Setup) allowRule(rule string, at source.Span, servers []*Server, rules permissions) {
	const cause = "this allow rule"
	for _, server := range servers {
		s.approve(server, at, cause, func(tool string) bool { return allows(rule, server, tool) && !rules.holdsBack(server, tool) })
	}
	var tools []string
	if m := supabaseRule.FindStringSubmatch(rule); m != nil && !s.named[m[1]] && !strings.Contains(m[1], "local") {
		// The server is in the user's own config, which may or may not be read-only.
		unseen := &Server{Name: m[1], features: []string{"database"}}
		tools = slices.DeleteFunc(unseen.WritingTools(), func(tool string) bool { return !allows(rule, unseen, tool) || rules.holdsBack(unseen, tool) })
	}
	guardsPush := func(rule string) bool {
		return strings.Contains(rule, "supabase db push") || pushRule.MatchString(rule)
	}
	if pushRule.MatchString(rule) && !slices.ContainsFunc(slices.Concat(rules.deny, rules.ask), guardsPush) {
		tools = []string{"supabase db push"}
	}
	if len(tools) == 0 {
		return
	}
	if i := slices.IndexFunc(s.Approvals, func(a Approval) bool { return a.At.File == at.File && a.Server == nil }); i < 0 {
		s.Approvals = append(s.Approvals, Approval{At: at, Cause: cause, Tools: tools})
	} else if !slices.Contains(s.Approvals[i].Tools, tools[0]) {
		s.Approvals[i].Tools = append(s.Approvals[i].Tools, tools...)
	}
}
