package agents

import (
	"maps"
	"slices"
)

// A group is one of the server's feature groups.
type group struct {
	reads, writes []string
}

var groups = map[string]group{
	"database": {[]string{"list_tables", "list_extensions", "list_migrations"}, []string{"execute_sql", "apply_migration"}},
	"account": {
		[]string{"list_projects", "get_project", "list_organizations", "get_organization", "get_cost", "confirm_cost"},
		[]string{"create_project", "pause_project", "restore_project"},
	},
	"functions":   {[]string{"list_edge_functions", "get_edge_function"}, []string{"deploy_edge_function", "create_edge_function_secret"}},
	"branching":   {[]string{"list_branches"}, []string{"create_branch", "delete_branch", "merge_branch", "reset_branch", "rebase_branch"}},
	"storage":     {[]string{"list_storage_buckets", "get_storage_config"}, []string{"update_storage_config"}},
	"debugging":   {reads: []string{"get_logs", "query_logs", "get_advisors"}},
	"development": {reads: []string{"get_project_url", "get_publishable_keys", "generate_typescript_types"}},
	"docs":        {reads: []string{"search_docs"}},
}

// Groups lists the feature groups of which the agent gets any tool.
func (s *Server) Groups() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(groups)), func(name string) bool {
		enabled := slices.Contains(s.features, name) || s.features == nil && name != "storage"
		tools := slices.Concat(groups[name].reads, groups[name].writes)
		return !enabled || name == "account" && s.ProjectRef != "" || !slices.ContainsFunc(tools, s.offers)
	})
}

// WritingTools lists the tools with which the agent can change a project, those
// of the database first.
func (s *Server) WritingTools() []string {
	if s.ReadOnly {
		return nil
	}
	var tools []string
	for _, name := range s.Groups() {
		if name == "database" {
			tools = slices.Concat(groups[name].writes, tools)
		} else {
			tools = append(tools, groups[name].writes...)
		}
	}
	return slices.DeleteFunc(tools, func(tool string) bool { return !s.offers(tool) })
}

func (s *Server) offers(tool string) bool {
	return (s.included == nil || slices.Contains(s.included, tool)) && !slices.Contains(s.excluded, tool)
}
