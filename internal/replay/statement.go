package replay

import (
	"cmp"
	"errors"
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/interp"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// A statement is parsed SQL and its place.
type statement struct {
	node *pg.Node
	text string // what the locations in node count from
	at   source.Span
}

// within returns the place of a part of the text. SQL that was put together at
// run time has only the place of the whole.
func (s statement) within(start, end int) source.Span {
	if s.at.End-s.at.Start != len(s.text) {
		return s.at
	}
	return source.Span{File: s.at.File, Start: s.at.Start + start, End: s.at.Start + end}
}

// running is a statement under way.
type running struct {
	statement
	// strict makes a missing object an error, as it is in Postgres.
	strict bool
	// commands are what event triggers will be told.
	commands []interp.Command
}

// internalError starts the reason of a gap that a fault of ours left.
const internalError = "internal error"

// attempt runs a statement. If Postgres would refuse it, it changes nothing.
func (r *replayer) attempt(s statement, strict bool) *Problem {
	return r.guarded(s, strict, func() {
		r.execute(s.node)
		if len(r.commands) > 0 && len(r.Catalog.EventTriggers) > 0 {
			r.ranCode(r.code.Fire(r.commands, s.at))
		}
	})
}

// guarded does the work of a statement, and undoes it after a refusal or a fault of ours.
func (r *replayer) guarded(s statement, strict bool, work func()) (problem *Problem) {
	outer, start := r.running, r.mark()
	r.running = running{statement: s, strict: strict}
	defer func() {
		r.running = outer
		cause := recover()
		if cause == nil {
			return
		}
		r.rollBackTo(start)
		if problem, _ = cause.(*Problem); problem == nil {
			r.skipped(s.text, s.at, fmt.Sprintf("%s: %v", internalError, cause))
			return
		}
		if problem.At = cmp.Or(problem.At, s.at); problem.Kind == Duplicate && problem.Earlier == s.at {
			problem.Kind, problem.Earlier = Illegal, source.Span{} // it contradicts itself
		}
	}()
	work()
	return nil
}

// apply runs a statement that no exception handler guards, and reports its failure.
func (r *replayer) apply(s statement) {
	if problem := r.attempt(s, false); problem != nil {
		r.report(*problem)
		r.failed(s.text)
	}
}

// runOwn runs a statement that stands in a file.
func (r *replayer) runOwn(s statement) {
	if r.project.Declarative {
		r.runOrPostpone(s)
	} else {
		r.apply(s)
	}
}

// ranCode takes the outcome of procedural code. What the code did before it
// failed is kept, as the rest of a file is after an error.
func (r *replayer) ranCode(err error) {
	if err == nil {
		return
	}
	problem := Problem{At: r.at, Reason: err.Error()}
	if own, ok := errors.AsType[*Problem](err); ok {
		problem = *own
	} else if coded := (interface{ SQLState() string })(nil); errors.As(err, &coded) {
		problem.Code = coded.SQLState()
	}
	if failure, ok := errors.AsType[*interp.Failure](err); ok && failure.At.IsValid() {
		problem.At = failure.At
	}
	if r.strict {
		panic(&problem)
	}
	r.report(problem)
}

// did notes an object for event triggers.
func (r *replayer) did(tag, objectType string, id catalog.ID) {
	r.commands = append(r.commands, interp.Command{Tag: tag, ObjectType: objectType, Object: id})
}

// execute passes over the statements that change nothing which the catalog holds.
func (r *replayer) execute(node *pg.Node) {
	switch s := sqlast.Unwrap(node).(type) {
	case *pg.CreateStmt:
		r.createTable(s, "")
	case *pg.CreateForeignTableStmt:
		r.createTable(s.BaseStmt, s.Servername)
	case *pg.ImportForeignSchemaStmt:
		r.importForeignSchema(s)
	case *pg.CreateTableAsStmt:
		r.createTableAs(s)
	case *pg.ViewStmt:
		r.createView(s)
	case *pg.AlterTableStmt:
		r.alterTable(s)
	case *pg.IndexStmt:
		r.createIndex(s)
	case *pg.CreateSeqStmt:
		r.createSequence(s)
	case *pg.AlterSeqStmt:
		r.alterSequence(s)
	case *pg.CreatePolicyStmt:
		r.createPolicy(s)
	case *pg.AlterPolicyStmt:
		r.alterPolicy(s)
	case *pg.CreateTrigStmt:
		r.createTrigger(s)
	case *pg.CreateEventTrigStmt:
		r.createEventTrigger(s)
	case *pg.AlterEventTrigStmt:
		r.alterEventTrigger(s)
	case *pg.RuleStmt:
		r.createRule(s)
	case *pg.CreateFunctionStmt:
		r.createFunction(s)
	case *pg.AlterFunctionStmt:
		r.alterFunction(s)
	case *pg.DefineStmt:
		r.define(s)
	case *pg.CreateEnumStmt:
		r.createEnum(s)
	case *pg.AlterEnumStmt:
		r.alterEnum(s)
	case *pg.CompositeTypeStmt:
		r.createComposite(s)
	case *pg.CreateRangeStmt:
		r.createRange(s)
	case *pg.CreateDomainStmt:
		r.createDomain(s)
	case *pg.AlterDomainStmt:
		r.alterDomain(s)
	case *pg.CreateSchemaStmt:
		r.createSchema(s)
	case *pg.CreateExtensionStmt:
		r.createExtension(s)
	case *pg.CreatePublicationStmt:
		r.createPublication(s)
	case *pg.AlterPublicationStmt:
		r.alterPublication(s)
	case *pg.GrantStmt:
		r.grant(s)
	case *pg.AlterDefaultPrivilegesStmt:
		r.alterDefaultPrivileges(s)
	case *pg.CreateRoleStmt:
		r.createRole(s)
	case *pg.AlterRoleStmt:
		r.alterRole(s)
	case *pg.AlterRoleSetStmt:
		r.setRoleDefault(s)
	case *pg.AlterDatabaseSetStmt:
		r.setDefaultPath(&r.DatabasePath, s.Setstmt)
	case *pg.GrantRoleStmt:
		r.grantRole(s)
	case *pg.DropRoleStmt:
		r.dropRoles(s)
	case *pg.AlterOwnerStmt:
		r.alterOwner(s)
	case *pg.ReassignOwnedStmt:
		r.reassignOwned(s)
	case *pg.DropOwnedStmt:
		r.dropOwned(s)
	case *pg.RenameStmt:
		r.rename(s)
	case *pg.AlterObjectSchemaStmt:
		r.setSchema(s)
	case *pg.DropStmt:
		r.drop(s)
	case *pg.CommentStmt:
		r.comment(s)
	case *pg.VariableSetStmt:
		r.setVariable(s)
	case *pg.TransactionStmt:
		r.controlTransaction(s)
	case *pg.DoStmt:
		r.do(s)
	case *pg.SelectStmt:
		r.query(s)
	case *pg.CallStmt:
		r.ranCode(r.code.Query(r.text, r.at))
	case *pg.CopyStmt:
		if s.IsFrom {
			r.ranCode(r.code.Write(r.text, r.at))
		}
	case *pg.InsertStmt, *pg.UpdateStmt, *pg.DeleteStmt, *pg.MergeStmt, *pg.TruncateStmt:
		r.write(node)
	}
}
