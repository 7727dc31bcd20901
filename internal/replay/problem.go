package replay

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// A ProblemKind is a class of reasons for which Postgres refuses a statement.
type ProblemKind uint8

// The kinds of problem.
const (
	// Illegal is anything that is none of the others.
	Illegal ProblemKind = iota
	Syntax
	Duplicate
	// Missing is the use of an object that is not there. It is reported once for each object.
	Missing
)

// A Problem is Postgres's refusal of a statement.
type Problem struct {
	Kind ProblemKind
	At   source.Span
	// Code is the SQLSTATE, and Reason the message as Postgres words it.
	Code, Reason string
	Subject
	// Earlier is the statement that made a duplicate, or that removed what is missing.
	Earlier source.Span
	// Later is the statement that creates what is missing, too late.
	Later source.Span
}

// A Subject is the object that a problem is about.
type Subject struct {
	Class string // "relation", "column", "policy", "function", "role" and so on
	// Object is the object itself, or the relation of which Part is a part.
	Object catalog.Name
	Part   string
}

func partOf(rel *catalog.Relation, class, name string) Subject {
	return Subject{Class: class, Object: rel.Name, Part: name}
}

// global is the subject for an object that has no schema.
func global(class, name string) Subject { return Subject{Class: class, Part: name} }

func (s Subject) name() string {
	if s.Part != "" {
		return s.Part
	}
	return s.Object.Name
}

func (p *Problem) Error() string { return p.Reason }

// SQLState tells exception handlers which condition this is.
func (p *Problem) SQLState() string { return p.Code }

// The SQLSTATEs, under their names in PL/pgSQL.
const (
	featureNotSupported       = "0A000"
	invalidGrantOperation     = "0LP01"
	invalidParameterValue     = "22023"
	invalidText               = "22P02"
	uniqueViolation           = "23505"
	dependentObjectsExist     = "2BP01"
	invalidSavepoint          = "3B001"
	invalidSchemaName         = "3F000"
	syntaxError               = "42601"
	duplicateColumn           = "42701"
	undefinedColumn           = "42703"
	undefinedObject           = "42704"
	duplicateObject           = "42710"
	duplicateFunction         = "42723"
	ambiguousFunction         = "42725"
	groupingError             = "42803"
	wrongObjectType           = "42809"
	invalidForeignKey         = "42830"
	undefinedFunction         = "42883"
	undefinedTable            = "42P01"
	duplicateSchema           = "42P06"
	duplicateTable            = "42P07"
	invalidFunctionDefinition = "42P13"
	invalidTableDefinition    = "42P16"
	invalidObjectDefinition   = "42P17"
	tooManyColumns            = "54011"
	notInPrerequisiteState    = "55000"
)

// refuse abandons the statement. As in Postgres, it unwinds to where the
// statement began: attempt recovers it, and undoes what was done.
func refuse(subject Subject, code, format string, args ...any) {
	panic(&Problem{Code: code, Reason: fmt.Sprintf(format, args...), Subject: subject})
}

// refuseDuplicate is refuse for a name that the statement at earlier has taken.
func refuseDuplicate(subject Subject, earlier source.Span, code, format string, args ...any) {
	panic(&Problem{Kind: Duplicate, Code: code, Reason: fmt.Sprintf(format, args...), Subject: subject, Earlier: earlier})
}

// missing reports an object that is not there. Unless the statement is strict,
// it returns, and the caller goes on as if the object had been made by hand.
func (r *replayer) missing(subject Subject, code, format string, args ...any) {
	problem := &Problem{Kind: Missing, At: r.at, Code: code, Reason: fmt.Sprintf(format, args...), Subject: subject}
	if r.strict {
		panic(problem)
	}
	r.report(*problem)
}

// An uncertainty is what a statement that did not run leaves open about a name.
type uncertainty uint8

const (
	mayExist uncertainty = 1 << iota
	mayBeGone
)

// report records a problem, unless it only follows from an earlier one.
func (r *replayer) report(p Problem) {
	open := r.Unsettled[p.name()]
	switch {
	case r.origin != catalog.FromProject:
		return
	case p.Kind == Missing && p.Class == "relation" && r.Catalog.Relations[p.Object] != nil:
		p.Kind, p.Reason = Illegal, p.Reason+"; it needs its schema, which is not on the search path"
	case p.Kind == Missing:
		if open&mayExist != 0 || r.isForeign(p.Subject) || r.Missed[p.Subject] {
			return
		}
		r.Missed[p.Subject], p.Earlier = true, r.removalOf(p.Subject)
		if p.Class == "column" { // a subquery may name it again, with no sign of its table
			r.Missed[global("column", p.Part)] = true
		}
	case p.Kind != Syntax && open&mayBeGone != 0:
		return
	}
	r.Problems = append(r.Problems, p)
}

func (r *replayer) removalOf(s Subject) source.Span {
	for _, removal := range slices.Backward(r.Catalog.Removed) {
		if removal.Kind == s.Class && removal.Name == s.Object && removal.Column == s.Part && s.Class != "function" {
			return removal.At
		}
	}
	return source.Span{}
}

// creationOf returns the statement that made a table, if one did. Other
// objects are often created again, with OR REPLACE or after a DROP, though made by hand.
func (r *replayer) creationOf(s Subject) source.Span {
	if rel := r.Catalog.Relations[s.Object]; s.Class == "relation" && rel != nil && rel.Origin == catalog.FromProject && rel.IsTable() {
		return rel.CreatedAt
	}
	return source.Span{}
}

// maxUnsettled bounds the names taken from one statement.
const maxUnsettled = 2000

// unsettle notes the names in SQL that did not run as it was meant to.
func (r *replayer) unsettle(sql string, open uncertainty) {
	left := maxUnsettled
	var scan func(text string, nested bool)
	scan = func(text string, nested bool) {
		for t := sqllex.Next(text, 0); t.Kind != sqllex.EOF && left > 0; t = sqllex.Next(text, t.End()) {
			left--
			if name, ok := sqlast.Identifier(t); ok {
				r.Unsettled[strings.Clone(name)] |= open
			} else if t.Kind == sqllex.String && !nested {
				scan(strings.Trim(t.Text, "'"), true)
			}
		}
	}
	scan(sql, false)
}

// failed notes what a statement that Postgres refuses was meant to make or remove.
func (r *replayer) failed(sql string) {
	switch first := sqllex.Next(sql, 0); {
	case first.Is("drop"):
		r.unsettle(sql, mayBeGone)
	case first.IsAny("create", "alter"):
		r.unsettle(sql, mayExist)
	}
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
	default:
		r.garbled = true
		token := sqllex.Next(sql, offset-at.Start)
		at.Start, at.End = offset, max(offset, min(at.End, offset+len(firstLine(token.Text))))
		r.report(Problem{Kind: Syntax, At: at, Code: syntaxError, Reason: firstLine(err.Error())})
		r.failed(sql)
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return sqlast.Clip(strings.TrimSpace(line), 200)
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

// skipped records a statement that Postgres may accept but that was not replayed.
func (r *replayer) skipped(sql string, at source.Span, reason string) {
	if sqllex.Next(sql, 0).IsAny("insert", "update", "delete", "merge", "select", "comment") {
		r.gap(at, reason)
		return
	}
	r.unsettle(sql, mayExist|mayBeGone)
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

func (r *replayer) doubt(d catalog.Doubt) {
	r.Catalog.Doubts = append(r.Catalog.Doubts, d)
	r.gap(d.At, d.Reason)
}

func (r *replayer) gap(at source.Span, reason string) {
	// A loop meets the same gap again and again.
	recent := r.Gaps[max(0, len(r.Gaps)-64):]
	if at.IsValid() && !slices.ContainsFunc(recent, func(gap finding.Gap) bool { return gap.At == at }) {
		r.Gaps = append(r.Gaps, finding.Gap{At: at, Reason: reason})
	}
}

// psqlCommand passes over a backslash command, unless it runs SQL that we do not see.
func (r *replayer) psqlCommand(text string, at source.Span) {
	switch command := strings.Fields(text)[0]; command {
	case `\i`, `\ir`, `\include`, `\include_relative`, `\gexec`:
		r.unread(at, "the SQL that psql's "+command+" runs is not followed")
	case `\if`:
		r.gap(at, `psql's \if is not evaluated, so every branch was replayed`)
	}
}
