package setup

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/source"
)

const configExamples = `# What anybody is meant to reach.
# [public]
# tables = ["plans"]
# routes = ["GET /api/health"]

# A finding that you have judged harmless.
# [[ignore]]
# rule = "policy-anon-access"
# object = "public.posts"
# reason = "the blog is public"
`

func (p *planner) config() error {
	file := config.FileName
	if existing := p.result.Units[0].Project.Config.Path; existing != "" {
		file = existing
	}
	paths := p.pathsTable(path.Dir(file))
	err := p.edit(file, 0o644, func(text string) (string, error) {
		if strings.TrimSpace(text) == "" {
			text = "# Every key is optional; see docs/config.md in rlsvet's source.\n\n" + configExamples + p.expectExample()
		}
		if paths != "" {
			if merged, err := appendTOML(text, paths); err == nil {
				text, paths = merged, ""
			}
		}
		if p.modules != "" && !strings.Contains(text, "#:schema") {
			text = "#:schema ./" + source.Relative(path.Dir(file), path.Join(p.modules, "rlsvet/rlsvet.schema.json")) + "\n" + text
		}
		return text, nil
	})
	if err == nil && paths != "" {
		p.note("It has a [paths] table already; add %s to it.", strings.Join(strings.Split(strings.TrimSpace(paths), "\n")[1:], " and "))
	}
	return err
}

// pathsTable records --migrations and --layout, since the hooks run without flags.
func (p *planner) pathsTable(configDir string) string {
	known := p.result.Units[0].Project.Config.Paths
	keys := ""
	if migrations := source.Relative(configDir, p.Project.Migrations); migrations != "" && migrations != path.Clean(known.Migrations) {
		keys += fmt.Sprintf("migrations = %q\n", migrations)
	}
	if p.Project.Layout != "" && p.Project.Layout != known.Layout {
		keys += fmt.Sprintf("layout = %q\n", p.Project.Layout)
	}
	if keys == "" {
		return ""
	}
	return "[paths]\n" + keys
}

// expectExample is left as a comment: intent is for the team to declare.
func (p *planner) expectExample() string {
	for _, project := range p.Projects {
		if len(project.Tenants) == 0 {
			continue
		}
		tenant := project.Tenants[0]
		example := fmt.Sprintf("\n# What each role may do with a tenant's row. The rest must be refused.\n# [expect.%q]\n", tenant.Table)
		for _, role := range tenant.Roles {
			example += fmt.Sprintf("# %s = [\"select\"]\n", strconv.Quote(role))
		}
		return example
	}
	return ""
}
