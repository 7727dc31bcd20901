package agents

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/jsonc"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A client is the agent that reads a config file, named as its command is.
type client string

const (
	claude client = "claude"
	cursor client = "cursor-agent"
	codex  client = "codex"
	gemini client = "gemini"
	vscode client = "code"
	other  client = ""
)

var configFiles = []struct {
	pattern lazy.Regexp
	client  client
}{
	{lazy.Compile(`(^|/)(\.mcp\.json|\.claude/settings(\.local)?\.json)$`), claude},
	{lazy.Compile(`(^|/)\.cursor/mcp\.json$`), cursor},
	{lazy.Compile(`(^|/)\.codex/config\.toml$`), codex},
	{lazy.Compile(`(^|/)\.gemini/settings\.json$`), gemini},
	{lazy.Compile(`(^|/)\.vscode/(mcp|settings)\.json$`), vscode},
	{lazy.Compile(`(^|/)(opencode\.jsonc?|\.zed/settings\.json|claude_desktop_config\.json|([\w-]+[._-])?mcp([_-](config|servers|settings))?\.json)$`), other},
}

// The name of each of configFiles holds one of these.
var configWords = []string{"mcp", "settings", "config.toml", "opencode", "claude_desktop"}

// IsConfig reports whether a file is one in which a client lists MCP servers or permissions.
func IsConfig(file string) bool {
	_, ok := clientOf(file)
	return ok
}

func clientOf(file string) (client, bool) {
	// Most paths fail this far sooner than they would the patterns.
	if base := path.Base(file); slices.ContainsFunc(configWords, func(word string) bool { return strings.Contains(base, word) }) &&
		slices.Contains([]string{".json", ".jsonc", ".toml"}, path.Ext(base)) {
		for _, c := range configFiles {
			if c.pattern.MatchString(file) {
				return c.client, true
			}
		}
	}
	return other, false
}

// A clientConfig is one client file.
type clientConfig struct {
	path, text string
	client     client
	values     object
}

// An object is a JSON object or a TOML table. Its accessors forgive any type.
type object map[string]any

func (o object) child(key string) object {
	child, _ := o[key].(map[string]any)
	return child
}

// strings returns a string or a list of them. It is nil if the key is absent.
func (o object) strings(keys ...string) []string {
	var found []string
	for _, key := range keys {
		switch value := o[key].(type) {
		case string:
			found = append(found, value)
		case []any:
			found = slices.Grow(found, 1)
			for _, item := range value {
				found = append(found, fmt.Sprint(item))
			}
		}
	}
	return found
}

// readConfig returns nil for a file that cannot be read.
func (s *Setup) readConfig(file string, client client) *clientConfig {
	text, err := s.tree.Text(file)
	c := &clientConfig{path: file, text: text, client: client}
	switch {
	case err != nil, strings.TrimSpace(text) == "":
	case client == codex:
		err = config.DecodeTOML(file, text, &c.values)
	default:
		err = jsonc.Unmarshal(text, &c.values)
	}
	if err == nil {
		return c
	}
	if text == "" || strings.Contains(strings.ToLower(text), "supabase") {
		// A parser's error may quote the file, secrets and all.
		s.Gaps = append(s.Gaps, finding.Gap{At: source.Span{File: file}, Reason: "this agent config cannot be read or parsed, so its servers were not checked"})
	}
	return nil
}

// entries returns a config's servers by name, under whichever key its client uses.
func (c *clientConfig) entries() object {
	all := object{}
	for _, servers := range []object{
		c.values.child("mcpServers"), c.values.child("servers"), c.values.child("mcp_servers"), c.values.child("context_servers"),
		c.values.child("mcp"), c.values.child("mcp").child("servers"),
	} {
		maps.Copy(all, servers)
	}
	if len(all) == 0 && path.Base(c.path) == ".mcp.json" {
		return c.values // a plugin's file has them at the top
	}
	return all
}

func (s *Setup) addServers(c *clientConfig) {
	entries := c.entries()
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry := entries.child(name)
		s.named[name] = s.named[name] || c.client == claude
		server := serverOf(slices.Concat(entry.strings("url", "httpUrl", "serverUrl", "command", "args"), entry.child("command").strings("path", "args")))
		if server == nil || entry["enabled"] == false || entry["disabled"] == true {
			continue
		}
		server.Name, server.client = name, c.client
		server.included = entry.strings("includeTools", "enabled_tools")
		server.excluded = entry.strings("excludeTools", "disabled_tools", "disabledTools")
		start := c.entryStart(name)
		if server.At = c.find(serverPackage().FindStringIndex, start); server.url != "" {
			server.At = c.find(hostedURL().FindStringIndex, start)
		}
		s.Servers = append(s.Servers, server)

		approved := entry.strings("alwaysAllow", "autoApprove")
		if entry["trust"] == true {
			approved = []string{"*"}
		}
		s.approve(server, c.find(approvalKey().FindStringIndex, start), "this setting", func(tool string) bool {
			return slices.Contains(approved, tool) || slices.Contains(approved, "*")
		})
	}
}

var (
	approvalKey = lazy.Compile(`"(trust|alwaysAllow|autoApprove)"`)
	// These match what follows the name of a server where its entry starts.
	afterJSONName = lazy.Compile(`^"\s*:\s*\{`)
	afterTOMLName = lazy.Compile(`^["']?\s*[\]=]`)
)

// entryStart returns the offset just past the name of a server's entry, or 0.
func (c *clientConfig) entryStart(name string) int {
	key, follows := `"`+name, afterJSONName
	if c.client == codex {
		key, follows = name, afterTOMLName
	}
	for at := c.findText(key, 0); at.End > at.Start; at = c.findText(key, at.End) {
		if follows.MatchString(c.text[at.End:]) {
			return at.End
		}
	}
	return 0
}

// find returns the first match from an offset that is not in a comment line, or
// else the offset itself. A search gives the bounds of its first match, or nil.
func (c *clientConfig) find(search func(text string) []int, from int) source.Span {
	for offset := from; ; {
		m := search(c.text[offset:])
		if m == nil || m[0] == m[1] {
			return source.Span{File: c.path, Start: from, End: from}
		}
		if start := offset + m[0]; !isComment(c.text[strings.LastIndexByte(c.text[:start], '\n')+1 : start]) {
			return source.Span{File: c.path, Start: start, End: offset + m[1]}
		}
		offset += m[1]
	}
}

func (c *clientConfig) findText(wanted string, from int) source.Span {
	return c.find(func(text string) []int {
		if i := strings.Index(text, wanted); i >= 0 {
			return []int{i, i + len(wanted)}
		}
		return nil
	}, from)
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//")
}
