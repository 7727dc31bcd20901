package replay

import (
	"errors"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

func (r *replayer) gap(at source.Span, reason string) {
	// A loop meets the same gap again and again.
	recent := r.Gaps[max(0, len(r.Gaps)-64):]
	if at.IsValid() && !slices.ContainsFunc(recent, func(gap finding.Gap) bool { return gap.At == at }) {
		r.Gaps = append(r.Gaps, finding.Gap{At: at, Reason: reason})
	}
}

func (r *replayer) doubt(d catalog.Doubt) {
	r.Catalog.Doubts = append(r.Catalog.Doubts, d)
	r.gap(d.At, d.Reason)
}

// skipped records a statement that Postgres may accept but that was not replayed.
func (r *replayer) skipped(sql string, at source.Span, reason string) {
	if sqllex.Next(sql, 0).IsAny("insert", "update", "delete", "merge", "select", "comment") {
		r.gap(at, reason)
		return
	}
	r.unsettle(sql, mayExist|mayBeGone)
	r.doubtNamed(sql, at, reason)
}

// doubtNamed puts in doubt every relation and function that a statement names.
func (r *replayer) doubtNamed(sql string, at source.Span, reason string) {
	doubt := catalog.Doubt{At: at, Reason: reason, Aspects: catalog.AnyAspect}
	named := map[string]bool{}
	for t := sqllex.Next(sql, 0); t.Kind != sqllex.EOF && len(named) < maxUnsettled; t = sqllex.Next(sql, t.End()) {
		if name, ok := sqlast.Identifier(t); ok {
			named[name] = true
		}
	}
	for _, rel := range oldestFirst(r.relations, func(rel *catalog.Relation) bool { return named[rel.Name.Name] }) {
		doubt.Objects = append(doubt.Objects, rel.ID)
	}
	for _, f := range oldestFirst(r.functions, func(f *catalog.Function) bool { return named[f.Name.Name] }) {
		doubt.Objects = append(doubt.Objects, f.ID)
	}
	r.doubt(doubt)
}

// unread records SQL whose text is not known, and which could have done anything.
func (r *replayer) unread(at source.Span, reason string) {
	doubt := catalog.Doubt{At: at, Reason: reason, Aspects: catalog.AnyAspect}
	for id := range r.relations {
		doubt.Objects = append(doubt.Objects, id)
	}
	for id := range r.functions {
		doubt.Objects = append(doubt.Objects, id)
	}
	slices.Sort(doubt.Objects)
	r.doubt(doubt)
}

// unparsed handles a statement that the parser did not accept.
func (r *replayer) unparsed(sql string, at source.Span, err error, offset int) {
	switch {
	case errors.Is(err, sqlast.ErrTooComplex):
		r.skipped(sql, at, err.Error())
	case usesNewerSyntax(sql, offset-at.Start):
		r.skipped(sql, at, "the statement uses syntax that is newer than PostgreSQL 17")
	// Flyway and goose fill these in. The Supabase CLI does not.
	case hasPlaceholder(sql) && !strings.Contains("/"+at.File, "/supabase/"):
		r.skipped(sql, at, "the statement has a ${placeholder}, which the migration tool fills in")
	case r.usesPsqlVariable(sql, offset-at.Start):
		r.skipped(sql, at, "the statement has a :variable, which psql fills in")
	default:
		r.garbled = true
		token := sqllex.Next(sql, offset-at.Start)
		at.Start, at.End = offset, max(offset, min(at.End, offset+len(firstLine(token.Text))))
		r.report(Problem{Kind: Syntax, At: at, Code: syntaxError, Reason: firstLine(err.Error())})
		r.failed(sql)
	}
}

// usesNewerSyntax recognises, at the place of an error, what PostgreSQL 18 added.
func usesNewerSyntax(sql string, offset int) bool {
	t := sqllex.Next(sql, offset)
	return t.IsAny("virtual", "enforced") || t.Is("without") && sqllex.Next(sql, t.End()).Is("overlaps")
}

func hasPlaceholder(sql string) bool {
	for t := range sqllex.Tokens(sql) {
		if t.Kind != sqllex.String && strings.HasSuffix(t.Text, "$") && strings.HasPrefix(sql[t.End():], "{") {
			return true
		}
	}
	return false
}
