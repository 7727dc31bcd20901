package agents

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
)

func isScript(file string) bool {
	switch path.Ext(file) {
	case ".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd", ".mk":
		return true
	case ".yml", ".yaml":
		// Workflows lie in .github, .circleci and the like, or are .gitlab-ci.yml.
		return strings.HasPrefix(file, ".") || strings.Contains(file, "/.") || strings.HasPrefix(path.Base(file), "Taskfile")
	}
	return slices.Contains([]string{"package.json", "Makefile", "justfile", "Justfile", "Dockerfile", "Procfile", "crontab"}, path.Base(file))
}

// bypasses match, for each client, the flag that approves every tool.
var bypasses = []struct {
	client client
	flag   lazy.Regexp
}{
	{claude, lazy.Compile(`(?:^|[\s"'])(--dangerously-skip-permissions|--permission-mode[ =]["']?bypassPermissions)`)},
	{gemini, lazy.Compile(`\bgemini(?:-cli)?\b.*?\s(--yolo|-y|--approval-mode[ =]yolo)\b`)},
	{codex, lazy.Compile(`\bcodex\b.*?\s(--dangerously-bypass-approvals-and-sandbox|--yolo|--full-auto|(?:--ask-for-approval|-a)[ =]never)\b`)},
	{cursor, lazy.Compile(`\bcursor-agent\b.*?\s(--force|-f|--yolo)\b`)},
}

var (
	continuation = lazy.Compile(`\\\r?\n`)
	toolList     = lazy.Compile(`(?i)(dis)?allowed[-_]?tools|mcp__[\w*-]+`)
	allowWord    = lazy.Compile(`(?i)allow`)
	configFlag   = lazy.Compile(`(?:--mcp-config[ =]|mcp_config:)\s*["']?([\w./-]+\.json)`)
	// inlineName finds the name in `claude mcp add NAME` or in `"NAME": {`.
	inlineName = lazy.Compile(`mcp add(?:-json)?(?:\s+-[\w-]+[ =]\S+)*\s+([\w-]+)|"([\w-]+)\\?"\s*:\s*\{`)
	// inlineArguments matches what follows the package: the rest of a JSON list, or of a command.
	inlineArguments = lazy.Compile(`^(?:\\?",[^\]]*|[^\n;&|]*)`)
)

const maxScript = 1 << 20

// A script is empty unless it names an agent. Its lists hold the bounds of
// matches in its commands, as package regexp gives them.
type script struct {
	commands string
	tooLarge bool
	// servers are where Supabase's server is named, and configs the files given to --mcp-config.
	servers [][]int
	configs []string
	// tools are the tools that it lists, and the flags that start a list.
	tools      [][]int
	firstAllow []int
	// bypassFlags has the matches of each of bypasses.
	bypassFlags [][][]int
}

func agentScript(text string) script {
	switch {
	case !slices.ContainsFunc([]client{claude, gemini, codex, cursor}, func(c client) bool { return strings.Contains(text, string(c)) }):
		return script{}
	case len(text) > maxScript:
		return script{tooLarge: true}
	}
	text = commandLines(text)
	found := script{
		commands: text, servers: slices.Concat(hostedURL().FindAllStringIndex(text, -1), serverPackage().FindAllStringIndex(text, -1)),
		tools: toolList().FindAllStringSubmatchIndex(text, -1), firstAllow: allowWord().FindStringIndex(text),
	}
	for _, m := range configFlag().FindAllStringSubmatch(text, -1) {
		found.configs = append(found.configs, path.Clean(m[1]))
	}
	for _, bypass := range bypasses {
		found.bypassFlags = append(found.bypassFlags, bypass.flag().FindAllStringSubmatchIndex(text, -1))
	}
	return found
}

// readScript finds the servers that a script or a workflow sets up, and the
// agents that it runs with their tools approved.
func (s *Setup) readScript(file string, rules permissions) {
	// One that cannot be read cannot be run.
	read, _ := source.Fact(s.tree, "agent script", file, agentScript)
	if read.tooLarge {
		reason := fmt.Sprintf("this script is larger than the limit of %d MB, so the agents that it runs were not checked", maxScript>>20)
		s.Gaps = append(s.Gaps, finding.Gap{At: source.Span{File: file}, Reason: reason})
	}
	text := read.commands
	if text == "" {
		return
	}
	inline := s.addInlineServers(file, read)
	span := func(start, end int) source.Span { return source.Span{File: file, Start: start, End: end} }

	servers := map[client][]*Server{claude: s.claudeServers(read, inline)}
	var allowed []source.Span
	denying := false
	for _, m := range read.tools {
		switch word := text[m[0]:m[1]]; {
		case !strings.HasPrefix(word, "mcp__"):
			denying = m[2] >= 0
		case denying:
			rules.deny = append(slices.Clip(rules.deny), word)
		case read.firstAllow != nil && read.firstAllow[1] <= m[0]:
			allowed = append(allowed, span(m[0], m[1]))
		}
	}
	before := len(s.Approvals)
	for i, bypass := range bypasses {
		if bypass.client != claude {
			servers[bypass.client] = slices.Concat(s.serversOf(bypass.client), inline)
		}
		for _, m := range read.bypassFlags[i] {
			for _, server := range servers[bypass.client] {
				s.approve(server, span(m[2], m[3]), text[m[2]:m[3]], func(tool string) bool { return bypass.client != claude || !rules.holdsBack(server, tool) })
			}
		}
	}
	if len(s.Approvals) == before {
		for _, at := range allowed {
			s.allowRule(text[at.Start:at.End], at, servers[claude], rules)
		}
	}
}

// commandLines blanks comments and joins continued lines, keeping every offset.
func commandLines(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if isComment(line) {
			line = strings.Repeat(" ", len(line)-1) + "\n"
		}
		out.WriteString(line)
	}
	return continuation().ReplaceAllStringFunc(out.String(), func(s string) string { return strings.Repeat(" ", len(s)) })
}

// claudeServers lists the servers that Claude Code loads in a script.
func (s *Setup) claudeServers(read script, inline []*Server) []*Server {
	strict := strings.Contains(read.commands, "--strict-mcp-config")
	return slices.DeleteFunc(slices.Clone(s.Servers), func(server *Server) bool {
		return !slices.Contains(inline, server) && !slices.Contains(read.configs, server.At.File) && (strict || server.client != claude)
	})
}

func (s *Setup) addInlineServers(file string, read script) (servers []*Server) {
	text := read.commands
	for _, m := range read.servers {
		names := inlineName().FindAllStringSubmatch(text[max(0, m[0]-300):m[0]], -1)
		if len(names) == 0 {
			continue
		}
		name := names[len(names)-1][1] + names[len(names)-1][2]
		command := text[m[0]:m[1]]
		if !strings.HasPrefix(command, "https:") {
			command += strings.NewReplacer(`","`, " ", `\"`, "").Replace(inlineArguments().FindString(text[m[1]:]))
		}
		// In a package.json these are the keys around a mere dependency.
		if strings.HasSuffix(strings.ToLower(name), "dependencies") {
			continue
		}
		s.named[name] = true
		if server := serverOf([]string{command}); server != nil {
			server.Name, server.At = name, source.Span{File: file, Start: m[0], End: m[1]}
			servers = append(servers, server)
		}
	}
	s.Servers = append(s.Servers, servers...)
	return servers
}
