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

// A mark is a project's state at a refresh. It is worked out at once, since the
// files that it comes from may change.
type mark struct {
	digests   map[string]string
	inventory inventory
	findings  []finding.Finding
	at        time.Time
}

type markKey struct{ project, source string }

// mark remembers a view, and returns what it was before, or nil.
func (s *server) mark(v view, judged *finding.Report) (before, now *mark) {
	key := markKey{v.Project.Dir, v.source}
	before, now = s.marks[key], &mark{v.reading.digests(), inventoryOf(v.Catalog), judged.Findings, v.asOf}
	s.marks[key] = now
	return before, now
}

func (s *server) markStart(ctx context.Context) (err error) {
	if s.last, err = read(ctx, s.Workspace, s.Analysis, reading{}); err != nil {
		return err
	}
	for _, unit := range s.last.Units {
		v := view{unit, s.last, fromMigrations, s.last.verified}
		s.mark(v, v.judge())
	}
	return nil
}

func (s *server) refresh(ctx context.Context, in origin) (result, error) {
	if in.Offset > 0 && s.refreshed != nil {
		return *s.refreshed, nil
	}
	s.last = reading{}
	v, err := s.view(ctx, in)
	if err != nil {
		return result{}, err
	}
	judged := v.judge()
	before, now := s.mark(v, judged)
	if before == nil {
		return v.answer(answer{"note": "this source had not been read before, so there is nothing to compare it with"}), nil
	}
	s.refreshed = new(v.answer(v.findingsSince(before.findings, judged), answer{
		"since":  before.at.UTC().Format(time.RFC3339),
		"files":  changes(before.digests, now.digests),
		"schema": changes(before.inventory, now.inventory),
	}))
	return *s.refreshed, nil
}

// findingsSince lists the findings that are new, and those that are gone.
func (v view) findingsSince(before []finding.Finding, now *finding.Report) answer {
	resolved := []answer{}
	for _, f := range finding.Since(now.Findings, before) {
		resolved = append(resolved, answer{"rule": f.Rule, "message": f.Message})
	}
	added := &finding.Report{Tree: now.Tree, Findings: finding.Since(before, now.Findings)}
	return answer{"new_findings": report.Locate(added, v.reading.Start).Findings, "resolved_findings": resolved}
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
	proceed, advice := !outcome.New.Reaches(finding.Error), "go on: the staged changes add no error"
	switch {
	case outcome.Skipped:
		advice = `nothing that can change a finding is staged; "git add" comes before this check`
	case !proceed:
		advice = "stop: mend the errors, stage the files and check again"
	case outcome.New.Reaches(finding.Warning) || len(outcome.New.Gaps) > 0:
		advice += ", but read the warnings and the gaps"
	}
	return result{fromIndex, now, []any{report.Locate(outcome.New, s.Workspace.Start), answer{"proceed": proceed, "advice": advice}}}, nil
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
	return before.answer(findings, answer{
		"proceed": !judged.Reaches(finding.Error),
		"schema":  changes(inventoryOf(before.Catalog), inventoryOf(after.Catalog)),
		"access":  matrix.Compare(before.Unit, after.Unit, "", before.reading.Start).Changes,
		"gaps":    report.Locate(judged, before.reading.Start).Gaps,
	}), nil
}
