package agents

import (
	"testing"
	"testing/fstest"

	"github.com/rlsvet/rlsvet/internal/source"
)

// Whatever the files hold, each server lies in its file, and its corrected line is read-only.
func FuzzRead(f *testing.F) {
	f.Add(`{"mcpServers": {"s": {"url": "https://mcp.supabase.com/mcp?read_only-true&features=a%2Cb", "trust": true}}}`)
	f.Add(`{"mcp": {"s": {"command": ["npx", "@supabase/mcp-server-supabase@1", "--project-ref", "${R:-x}"]}}, "permissions": {"allow": ["mcp__s"]}}`)
	f.Add("[mcp_servers.s]\nurl = 'https://mcp.supabase.com/mcp'")
	f.Add("# x\nclaude mcp add s -- npx mcp-server-supabase \\\n --features=database\nclaude --dangerously-skip-permissions")
	f.Fuzz(func(t *testing.T, text string) {
		names := []string{".mcp.json", ".claude/settings.json", ".codex/config.toml", "run.sh"}
		files := fstest.MapFS{}
		for _, name := range names {
			files[name] = &fstest.MapFile{Data: []byte(text)}
		}
		tree := source.NewTree(files, names)
		decoded, _ := tree.Text(names[0])
		for _, server := range Read(tree).Servers {
			if server.At.Start > server.At.End || server.At.End > len(decoded) {
				t.Errorf("%s lies at %+v", server.Name, server.At)
			}
			line := server.With(OptionReadOnly, "true")
			if corrected := serverOf([]string{line}); corrected != nil && !corrected.ReadOnly {
				t.Errorf("%q is not read-only", line)
			}
		}
	})
}
