package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/deployed"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/usage"
	"github.com/rlsvet/rlsvet/lint"
)

// The sources of an answer.
const (
	fromMigrations = "migrations"
	fromLive       = "live"
	fromIndex      = "index"
)

var errNotConnected = errors.New(`no live database is set up: the user can run "rlsvet connect", or start this server with --db-env NAME`)

// A scope picks one of a repository's projects.
type scope struct {
	page
	Project string `json:"project,omitempty" jsonschema:"the project's folder, if the repository has several"`
}

// An origin picks the catalog that a tool reads.
type origin struct {
	scope
	Source string `json:"source,omitempty" jsonschema:"migrations (the default) or live"`
}

// A view is one project, with the catalog that a tool was asked about.
type view struct {
	*analysis.Unit
	reading reading
	source  string
	asOf    time.Time
}

// project returns the replayed project, which may have no migrations.
func (s *server) project(ctx context.Context, in scope) (v view, err error) {
	if s.last, err = read(ctx, s.Workspace, s.Analysis, s.last); err != nil {
		return view{}, err
	}
	unit, err := s.pick(in.Project)
	return view{unit, s.last, fromMigrations, s.last.verified}, err
}

func (s *server) pick(folder string) (*analysis.Unit, error) {
	r := s.last.Result
	// With no migrations there is still a unit, whose code can be asked about.
	if unit, _ := r.Single(); unit != nil && folder == "" {
		return unit, nil
	}
	dir, err := s.Workspace.Path(folder)
	var choices []string
	for _, unit := range r.Units {
		if err == nil && folder != "" && (dir == unit.Project.Dir || dir == unit.Project.Home()) {
			return unit, nil
		}
		choices = append(choices, source.Relative(r.Start, unit.Project.Dir))
	}
	return nil, fmt.Errorf(`set the argument "project" to one of: %s`, strings.Join(choices, ", "))
}

func (s *server) view(ctx context.Context, in origin) (view, error) {
	if !slices.Contains([]string{"", fromMigrations, fromLive}, in.Source) {
		return view{}, fmt.Errorf("source must be %q or %q", fromMigrations, fromLive)
	}
	v, err := s.project(ctx, in.scope)
	if err != nil || in.Source != fromLive {
		return v, err
	}
	if !s.database(v).IsNamed() {
		return view{}, errNotConnected
	}
	v.source, v.asOf = fromLive, time.Now()
	v.Unit, _, err = s.database(v).Read(ctx, v.Unit)
	return v, err
}

func (s *server) database(v view) deployed.Target {
	return deployed.Target{Workspace: s.Workspace, Project: v.Project, Env: s.DatabaseEnv}
}

// answer says what was read besides, since a gap makes any answer partial.
func (v view) answer(values ...any) result {
	basis := answer{}
	switch migrations := v.Project.Migrations; {
	case v.IsLive():
	case len(migrations) == 0:
		basis["caveat"] = "no migrations were found, so the schema is not known"
	default:
		basis["last_migration"] = v.relative(migrations[len(migrations)-1].Path)
		if gaps := len(v.Replay.Gaps); gaps > 0 {
			basis["caveat"] = fmt.Sprintf("statements that could not be replayed: %d; tenant_leak_audit lists them", gaps)
		}
	}
	return result{v.source, v.asOf, append(values, basis)}
}

func (v view) relative(file string) string { return source.Relative(v.reading.Start, file) }

// local makes the absolute path of one of the project's files relative, since
// agents hold such paths. Anything else, such as a route, stays as it is.
func (s *server) local(v view, name string) string {
	if file, err := s.Workspace.Path(name); err == nil && v.Tree.Has(file) {
		return v.relative(file)
	}
	return name
}

// A memo keeps what several tools work out from one project.
type memo struct {
	index  *usage.Index
	judged *finding.Report
}

// memo is new each time for a live catalog or a draft, which are not asked about again.
func (v view) memo() *memo {
	if !slices.Contains(v.reading.Units, v.Unit) {
		return &memo{}
	}
	if v.reading.memos[v.Unit] == nil {
		v.reading.memos[v.Unit] = &memo{}
	}
	return v.reading.memos[v.Unit]
}

func (v view) index() *usage.Index {
	m := v.memo()
	if m.index == nil {
		m.index = usage.New(v.Unit, v.reading.Start)
	}
	return m.index
}

// judge applies the rules to this project alone. The report is shared.
func (v view) judge() *finding.Report {
	m := v.memo()
	if m.judged != nil {
		return m.judged
	}
	only := *v.reading.Result
	only.Tree, only.Units, only.Unselected = v.Tree, []*analysis.Unit{v.Unit}, slices.Clone(only.Unselected)
	for _, other := range v.reading.Units {
		if other.Project.Dir != v.Project.Dir {
			only.Unselected = append(only.Unselected, other.Project)
		}
	}
	m.judged = lint.Judge(&only)
	return m.judged
}

// find returns the object that a tool's arguments name, whether or not it exists.
func (v view) find(index *usage.Index, schema, name string, kinds ...reference.Kind) (usage.Object, error) {
	if schema != "" && !strings.HasPrefix(name, schema+".") {
		name = schema + "." + name
	}
	object, err := index.Find(name, kinds...)
	if err != nil && !v.SchemaKnown() {
		err = analysis.ErrNoMigrations
	}
	return object, err
}

// existing is find for an object that must be in the catalog.
func (v view) existing(schema, name string, kind reference.Kind) (usage.Object, error) {
	index := v.index()
	object, err := v.find(index, schema, name, kind)
	if err != nil {
		return object, err
	}
	return object, index.Require(object)
}
