package replay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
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
	tooManyArguments          = "54023"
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

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return sqlast.Clip(strings.TrimSpace(line), 200)
}
