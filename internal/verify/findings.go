package verify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/verify/isolation"
)

func detail(f *isolation.Failure) string { return strings.TrimSpace(string(f.Claim) + " " + f.Detail) }

func (s *session) finding(f *isolation.Failure, result *Result) finding.Finding {
	made := finding.Finding{
		Rule: f.Rule, Severity: f.Severity, At: s.blame(f), Message: f.Text(), Fold: f.Fold,
		Help:     f.Help + "\nto see it, on the rows of rlsvet seed:\n" + result.runner.Reproduction(f.Probe),
		Identity: finding.Identity{Object: f.Object.String(), Callers: f.Callers, Commands: f.Commands.Names(), Detail: detail(f)},
	}
	if f.Function != nil {
		made.Signature = f.Function.Signature()
	}
	cfg := s.unit.Project.Config
	if f.Caller != "" {
		made.Related = []finding.Place{{At: cfg.Locate("expect", s.unit.Access.ExpectationKey(f.Object), f.Caller), Message: "declared here"}}
	}
	return made
}

// blame finds the statement to change. Postgres does not say which policy let
// a row through, so it is the one that check blames, or else the latest.
func (s *session) blame(f *isolation.Failure) source.Span {
	replayed := s.unit.Catalog
	if f.Function != nil {
		for _, overload := range replayed.Functions[f.Object] {
			if overload.Signature() == f.Function.Signature() {
				return overload.DefinedAt
			}
		}
	}
	if triggers := replayed.Functions[f.Trigger]; len(triggers) > 0 {
		return triggers[0].DefinedAt
	}
	for _, static := range s.Static {
		if static.Object == f.Object.String() && static.Severity > finding.Note && slices.Contains(claims[static.Rule], f.Claim) && static.At.File != s.unit.Project.Config.Path &&
			(len(static.Commands) == 0 || commandsOf(static)&f.Commands != 0) {
			return static.At
		}
	}
	relation := replayed.Relations[f.Object]
	if relation == nil {
		return s.placeOf(f.Object.String())
	}
	var latest source.Span
	for _, at := range s.causes(relation, f.Commands) {
		if at.Compare(latest) > 0 {
			latest = at
		}
	}
	return cmp.Or(latest, s.placeOf(f.Object.String()))
}

func (s *session) causes(r *catalog.Relation, commands catalog.Privilege) []source.Span {
	var places []source.Span
	for _, grant := range r.ACL {
		if commands == catalog.Truncate && grant.Privileges&commands != 0 && slices.Contains(s.unit.Project.Settings.APIRoles(), grant.Grantee) {
			places = append(places, grant.At)
		}
	}
	for _, p := range r.Policies {
		for _, e := range []*catalog.Expr{p.Using, p.WithCheck} {
			if e != nil && r.RLS && p.Commands&commands != 0 {
				places = append(places, e.SetAt)
			}
		}
	}
	return places
}

// placeOf returns where a relation is defined, or the last migration if replay does not know.
func (s *session) placeOf(object string) source.Span {
	schema, name, _ := strings.Cut(object, ".")
	if r := s.unit.Catalog.Relations[catalog.Name{Schema: schema, Name: name}]; r != nil && r.CreatedAt.IsValid() {
		return r.CreatedAt
	}
	migrations := s.unit.Project.Migrations
	return source.Span{File: migrations[len(migrations)-1].Path}
}
