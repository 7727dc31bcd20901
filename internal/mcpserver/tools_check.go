package mcpserver

import (
	"context"
	"errors"
	"path"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/checker"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/matrix"
	"github.com/rlsvet/rlsvet/internal/report"
)

func (s *server) addCheckTools(protocol *mcp.Server) {
	addTool(s, protocol, "db_reef_refresh", "Rereads everything, and says which files, objects and findings changed since the last refresh. The other tools see changes without it.", s.refresh)
	addTool(s, protocol, "tenant_leak_audit", "The tables whose rows belong to a tenant or a user, every finding, and what could not be analysed.", s.audit)
	addTool(s, protocol, "git_precommit_check", "Checks the staged files against HEAD, and says whether to go on with the commit.", s.precommit)
	addTool(s, protocol, "preview_migration", "The changes in access and the findings that a draft migration would cause. It is neither written nor run.", s.preview)
}

func (s *server) audit(ctx context.Context, in origin) (result, error) {
	v, err := s.view(ctx, in)
	if err != nil {
		return result{}, err
	}
	if err := v.reading.RequireFiles(); err != nil && !v.IsLive() {
		return result{}, err
	}
	judged := v.judge()
	return v.answer(report.Locate(judged, v.reading.Start), answer{"tables": v.ownedTables()}), nil
}

// An ownedTable is one whose rows belong to a tenant or a user.
type ownedTable struct {
	Table string `json:"table"`
	report.Location
	RLS           bool     `json:"rls"`
	TenantColumns []string `json:"tenant_columns"`
	UserColumns   []string `json:"user_columns"`
	// MembersIn makes it a tenant, and Parent is the table that it is owned through.
	MembersIn []string `json:"members_in"`
	Parent    string   `json:"parent"`
}

func (v view) ownedTables() []ownedTable {
	tables := []ownedTable{}
	for _, r := range v.Catalog.SortedRelations() {
		if !r.IsTable() || r.Origin != catalog.FromProject {
			continue
		}
		owners := v.Access.Ownership(r.Name)
		t := ownedTable{Table: r.Name.String(), Location: report.At(v.Tree, v.reading.Start, r.CreatedAt), RLS: r.RLS}
		for _, link := range owners.TenantColumns {
			t.TenantColumns = append(t.TenantColumns, link.Column)
		}
		for _, link := range owners.UserColumns {
			t.UserColumns = append(t.UserColumns, link.Column)
		}
		for _, membership := range owners.Members {
			t.MembersIn = append(t.MembersIn, membership.Table.String())
		}
		if owners.Parent != nil {
			t.Parent = owners.Parent.Table.String()
		}
		if owners.Owned() {
			tables = append(tables, t)
		}
	}
	return tables
}

func (s *server) precommit(ctx context.Context, _ page) (result, error) {
	now := time.Now()
	s.Workspace.Cache.Flush()
	outcome, err := checker.Run(ctx, s.Workspace, checker.Options{Options: s.Analysis, Staged: true})
	if err != nil {
		return result{}, err
	}
	decision := decide(outcome.New, "the staged changes add", "stage the files and check again")
	if outcome.Skipped {
		decision["advice"] = `nothing that can change a finding is staged; "git add" comes before this check`
	}
	return result{fromIndex, now, []any{report.Locate(outcome.New, s.Workspace.Start), decision}}, nil
}

// decide says whether to go on with a change, given what it adds to the findings.
func decide(added *finding.Report, changeAdds, retry string) answer {
	if added.Reaches(finding.Error) {
		return answer{"proceed": false, "advice": "stop: mend the errors, " + retry}
	}
	advice := "go on: " + changeAdds + " no error"
	if added.Reaches(finding.Warning) || len(added.Gaps) > 0 {
		advice += ", but read the warnings and the gaps"
	}
	return answer{"proceed": true, "advice": advice}
}

type draftArguments struct {
	SQL string `json:"sql" jsonschema:"the text of the next migration"`
	scope
}

func (s *server) preview(ctx context.Context, in draftArguments) (result, error) {
	if strings.TrimSpace(in.SQL) == "" {
		return result{}, errors.New("sql is empty")
	}
	before, err := s.project(ctx, in.scope)
	if err != nil {
		return result{}, err
	}
	s.Workspace.Cache.Flush()
	// The brackets keep the name from any real file's.
	after, draft := before, path.Join(before.reading.Start, "<draft>.sql")
	if after.Unit, err = before.WithDraft(ctx, draft, in.SQL); err != nil {
		return result{}, err
	}
	known, judged := before.judge(), after.judge()
	findings := after.findingsSince(known.Findings, judged)
	judged.KeepNew(known)
	return before.answer(findings, decide(judged, "the draft adds", "and try the draft again"), answer{
		"schema": changes(inventoryOf(before.Catalog), inventoryOf(after.Catalog)),
		"access": matrix.Compare(before.Unit, after.Unit, "", before.reading.Start).Changes,
		"gaps":   report.Locate(judged, before.reading.Start).Gaps,
	}), nil
}
