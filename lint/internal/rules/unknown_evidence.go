package rules

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/dbtypes"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/source"
)

func databaseTypes(p *Pass) []*dbtypes.File {
	return shared(p, func(p *Pass) []*dbtypes.File { return dbtypes.Find(p.Tree, p.Sources) })
}

// existsUnmigrated reports whether the project shows that the database has a name
// which no migration creates. The call then works, and types-stale tells of the lag once.
func existsUnmigrated(p *Pass, broken reference.Broken) bool {
	if p.IsLive() || broken.Removal != nil {
		return false
	}
	return slices.ContainsFunc(databaseTypes(p), func(types *dbtypes.File) bool { return isTyped(types, broken) }) ||
		broken.Kind == reference.Function && broken.Missing && shared(p, findAlteredFunctions)[broken.Name.String()]
}

func isTyped(types *dbtypes.File, broken reference.Broken) bool {
	switch {
	case broken.Kind == reference.Column:
		return types.HasColumn(broken.Name, broken.Column)
	case broken.Arguments != nil:
		return len(broken.Arguments.Unknown) > 0 && types.HasFunction(broken.Name, broken.Arguments.Unknown)
	case broken.Kind == reference.Function:
		return types.HasFunction(broken.Name, nil)
	case broken.Missing:
		return types.HasRelation(broken.Name)
	}
	return broken.Embed != nil && broken.Embed.Hint == "" && types.Joins(broken.Embed.From, broken.Name)
}

type alteredFunctions map[string]bool

// An indented statement may lie in a block that first asks whether the function exists.
var alterFunction = lazy.Compile(`(?im)^alter\s+function\s+([\w."]+)`)

func findAlteredFunctions(p *Pass) alteredFunctions {
	altered := alteredFunctions{}
	for _, file := range p.Project.Migrations {
		// The replay reports a file that cannot be read.
		names, _ := source.Fact(p.Tree, "altered functions", file.Path, func(text string) (names []string) {
			for _, match := range alterFunction().FindAllStringSubmatch(text, -1) {
				names = append(names, strings.ToLower(strings.ReplaceAll(match[1], `"`, "")))
			}
			return names
		})
		for _, name := range names {
			altered[name], altered["public."+name] = true, true
		}
	}
	return altered
}
