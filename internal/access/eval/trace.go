package eval

import (
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/plpgsql"
)

const (
	// maxTraceSteps bounds the work on one function, with all that it calls.
	maxTraceSteps = 10 * maxSteps
	maxTraceDepth = 5
)

// A Trace is what one call of a function can do.
type Trace struct {
	Operations []*Operation
	// Incomplete says why some of the function was not followed, or is "".
	Incomplete string
	// Blind says that it never asks who is calling, so that it is the same for every role.
	Blind bool
}

// An Operation is a statement that has an effect, or that returns values to the caller.
type Operation struct {
	// Command is Select for what is returned, and Execute for a call or a command
	// that is not followed. TRUNCATE counts as Delete.
	Command catalog.Privilege
	// Row is the row that is written.
	Row *logic.Row
	// Callee is the function that is not followed, or zero for an EXECUTE.
	Callee catalog.Name
	// Flows are the values that are returned, passed or written.
	Flows []Flow
	// Path must hold for it to happen, and for its effect to be committed.
	Path *Path
	// Replaces says that an insert overwrites the row that is there, so that a second one changes nothing.
	Replaces bool
	// In and At locate it in a body.
	In *catalog.Function
	At plpgsql.Range
	// Ambiguous is a name for which Postgres refuses the statement or one before it, or "".
	Ambiguous string
}

// A Path is a condition, held in pieces that are each small enough to expand.
// With no field set it always holds, and a nil Path never does.
type Path struct {
	Holds *logic.Formula
	// All must hold as well, and one of Any if there are any.
	All, Any []*Path
}

func (p *Path) and(f *logic.Formula) *Path {
	switch {
	case p == nil || f == logic.False:
		return nil
	case f == logic.True:
		return p
	}
	return &Path{Holds: f, All: []*Path{p}}
}

func anyPath(paths ...*Path) *Path {
	paths = slices.Compact(slices.DeleteFunc(slices.Clone(paths), func(p *Path) bool { return p == nil }))
	switch len(paths) {
	case 0:
		return nil
	case 1:
		return paths[0]
	}
	return &Path{Any: paths}
}

// A Judge reads the paths of a trace while it is made.
type Judge interface {
	// IsOpen reports whether a path is worth following.
	IsOpen(*Path) bool
	// IsCaller reports whether an argument can only be the caller's id, or NULL.
	IsCaller(p *Path, argument *logic.Term) bool
}

// Expand returns the alternatives by which a formula holds. If rough is set it gives up sooner.
func (e *Evaluator) Expand(f *logic.Formula, rough bool) []*logic.Way {
	if rough {
		return e.expander.RoughWays(f)
	}
	return e.expander.Ways(f)
}

// Trace follows a call of a function. Its arguments are the columns of the subject row.
func (e *Evaluator) Trace(f *catalog.Function, judge Judge) *Trace {
	if (f.Returns == "boolean" || f.Returns == "void") && (f.Language == "sql" || f.Language == "plpgsql") && !e.behaviourOf(f).acts {
		return &Trace{}
	}
	defer e.begin()()
	e.requested = true
	arguments := Subject(&catalog.Relation{})
	var given []value
	for i, p := range f.Inputs() {
		given = append(given, logic.New(logic.Term{Kind: logic.Column, Row: arguments, Text: ParameterName(p, i)}))
	}
	return e.trace(newFrame(f, given, &frame{path: defaultPath}), judge)
}

// TraceSignup follows a trigger function on the table of accounts, for the user whose row it gets.
func (e *Evaluator) TraceSignup(f *catalog.Function, users *catalog.Relation, judge Judge) *Trace {
	defer e.begin()()
	account := &source{open: true, column: func(name string) value {
		switch name {
		case "id":
			return e.claim("sub")
		case "email", "phone":
			return e.claim(name)
		case "raw_user_meta_data":
			return e.claim("user_metadata")
		case "raw_app_meta_data":
			return e.claim("app_metadata")
		case "invited_at":
			return e.claim("invited_at")
		}
		return partial(users.Name.String() + "." + name)
	}}
	entry := newFrame(f, nil, &frame{path: defaultPath, definer: users.Owner})
	entry.variables["new"], entry.variables["old"], entry.variables["tg_op"] = account, partial("old"), apply("tg_op")
	return e.trace(entry, judge)
}

func (e *Evaluator) trace(entry *frame, judge Judge) *Trace {
	shared := &tracing{Trace: &Trace{}, judge: judge}
	e.follow(shared, entry, &Path{}, true)
	shared.Blind = !e.askedWho && e.catalog.Frame.Roles[entry.definer] != nil && e.catalog.Frame.Roles[entry.definer].BypassRLS
	return shared.Trace
}

// tracing is what the calls within one trace share.
type tracing struct {
	*Trace
	judge Judge
	spent int
	// failed is the ambiguous name of an earlier statement in the lists that are being walked.
	failed string
}

// A walker walks one body. It takes every branch, as a procedure does, but keeps
// the conditions apart and looks at every statement.
type walker struct {
	procedure
	*tracing
	// isEntry says that what the function returns goes to the caller.
	isEntry bool
	path    *Path
	at      plpgsql.Range
	// skipped is the path on which the rest of a loop's body is passed over.
	skipped *Path
	// endings are the paths on which it returns without an error.
	endings []ending
}

type ending struct {
	path *Path
	// operations is how many there were by then.
	operations int
}

// follow traces one call, and returns the path on which it comes back.
func (e *Evaluator) follow(shared *tracing, callee *frame, path *Path, isEntry bool) *Path {
	f, first := callee.function, len(shared.Operations)
	t := &walker{procedure: procedure{Evaluator: e, scope: &scope{frame: callee}}, tracing: shared, isEntry: isEntry, path: path}
	e.active = append(e.active, f.ID)
	defer func() { e.active = e.active[:len(e.active)-1] }()
	switch {
	case f.Language == "sql" && len(e.trees.all(f.Body)) > 0:
		t.sqlBody()
	case f.Language == "plpgsql" && e.trees.block(f.Body) != nil:
		callee.variables["found"] = never
		for _, name := range outputs(f) {
			if callee.variables[name] == nil {
				callee.variables[name] = null
			}
		}
		t.walk(e.trees.block(f.Body))
		t.finish(nil)
	default:
		shared.Incomplete = "the body of " + f.Name.String() + " is not SQL or PL/pgSQL that parses"
		return path
	}
	// An error rolls back what came before it, so a late check guards an early write.
	var later *Path
	for i, next := len(shared.Operations)-1, len(t.endings)-1; i >= first; i-- {
		for ; next >= 0 && t.endings[next].operations > i; next-- {
			later = anyPath(later, t.endings[next].path)
		}
		if op := shared.Operations[i]; later == nil {
			op.Path = nil
		} else if op.Path != nil {
			op.Path = &Path{All: []*Path{op.Path, later}}
		}
	}
	for _, each := range t.endings {
		later = anyPath(later, each.path)
	}
	return later
}

func (t *walker) record(op *Operation) {
	if op.Path != nil {
		op.In, op.At = t.scope.frame.function, t.at
		op.Ambiguous = t.clash()
		t.Operations = append(t.Operations, op)
	}
}

// clash returns the ambiguous name that fails the current statement, or one that must run before it.
func (t *walker) clash() string {
	f := t.scope.frame
	if f.ambiguous == "" || strings.Contains(strings.ToLower(f.function.Body), "#variable_conflict") || f.function.Settings["plpgsql.variable_conflict"] != "" {
		return t.failed
	}
	return f.ambiguous
}

// give returns a value to the caller.
func (t *walker) give(v value) {
	if f := t.scope.frame.function; t.isEntry && f.Returns != "void" && !f.IsTrigger() {
		t.record(&Operation{Command: catalog.Select, Flows: t.flows("", v), Path: t.path})
	}
}

// finish leaves the function with a value or, if that is nil, with its output parameters.
func (t *walker) finish(v value) {
	if t.path == nil {
		return
	}
	if f := t.scope.frame.function; v == nil && !f.ReturnsSet {
		v = t.outputValue()
	}
	t.give(v)
	t.endings, t.path = append(t.endings, ending{t.path, len(t.Operations)}), nil
}

// renew gives the next statement a budget of its own, and reports whether to go on.
func (t *walker) renew() bool {
	t.spent += t.steps + 1
	t.scope.frame.ambiguous = ""
	if t.path != nil && !t.judge.IsOpen(t.path) {
		t.path = nil
	}
	// Conditions are read one by one, so later ones must know what an argument was found to be.
	variables := t.scope.frame.variables
	for name, v := range variables {
		if argument, ok := v.(*logic.Term); ok && t.path != nil && argument.Kind == logic.Column && t.judge.IsCaller(t.path, argument) {
			variables[name] = choose(nullness(argument), null, t.claim("sub"))
		}
	}
	if t.steps = 0; t.spent > maxTraceSteps && t.path != nil {
		t.Incomplete = "it is too long to follow"
		t.finish(null)
	}
	return t.path != nil
}

func (t *walker) sqlBody() {
	body := t.scope.frame.function.Body
	result := &set{}
	for _, statement := range t.trees.all(body) {
		if t.at = (plpgsql.Range{Start: int(statement.GetStmtLocation()), End: len(body)}); statement.GetStmtLen() > 0 {
			t.at.End = t.at.Start + int(statement.GetStmtLen())
		}
		if t.renew() {
			result = t.execute(statement.GetStmt(), t.scope)
		}
	}
	t.finish(result)
}

func (t *walker) walk(statements ...plpgsql.Statement) {
	failed := t.failed
	for _, statement := range statements {
		if t.renew() {
			t.at = statement.Bounds()
			t.step(statement)
			if _, plain := statement.(*plpgsql.Exec); plain {
				t.failed = t.clash()
			}
		}
	}
	t.failed = failed
}

func (t *walker) step(statement plpgsql.Statement) {
	switch s := statement.(type) {
	case *plpgsql.Block:
		t.enter(s)
	case *plpgsql.Assign:
		t.assign(s.Target, t.compute(s.Value))
	case *plpgsql.If:
		t.decideFrom(s, 0)
	case *plpgsql.Loop:
		t.repeat(s)
	case *plpgsql.Exec:
		rows := t.rowsFrom(&s.Rows)
		t.scope.frame.variables["found"] = exists(rows.any())
		t.scope.frame.variables[rowCount] = count{rows.any()}
		if s.Into != nil {
			if t.assignRow(s.Into.Targets, rows); s.Into.Strict {
				t.path = t.path.and(rows.any())
			}
		}
	case *plpgsql.Exit:
		leaves := always
		if s.When != nil {
			leaves = t.truthOf(t.compute(s.When))
		}
		t.skipped, t.path = anyPath(t.skipped, t.path.and(leaves.yes)), t.path.and(leaves.notYes)
	case *plpgsql.Return:
		if s.Value == nil {
			t.finish(nil)
		} else {
			t.finish(t.compute(s.Value))
		}
	case *plpgsql.Yield:
		t.put(s)
	case *plpgsql.Raise:
		if s.IsError() {
			t.path = nil
		}
	case *plpgsql.Assert:
		t.path = t.path.and(t.truthOf(t.compute(s.Condition)).yes)
	case *plpgsql.Fetch:
		t.assignRow(s.Targets, unknownSet("a cursor"))
	case *plpgsql.Diagnostics:
		for i, target := range s.Targets {
			if t.assign(target, partial(s.Items[i])); s.Items[i] == "row_count" {
				t.assign(target, t.held(rowCount, t.scope.frame))
			}
		}
	}
}

// rowCount is the variable that holds ROW_COUNT, under a name that no body can use.
const rowCount = " row_count"

func (t *walker) put(s *plpgsql.Yield) {
	switch {
	case s.Rows != nil:
		t.give(t.rowsFrom(s.Rows))
	case s.Value != nil:
		t.give(t.compute(s.Value))
	default:
		t.give(t.outputValue())
	}
}

func (t *walker) enter(b *plpgsql.Block) {
	for _, v := range b.Variables {
		if t.renew(); v.Default != nil {
			t.assign(plpgsql.Target{Path: []string{v.Name}}, t.compute(v.Default))
		} else {
			t.declare([]*plpgsql.Variable{v})
		}
	}
	entry, f := t.path, t.scope.frame
	before := maps.Clone(f.variables)
	t.walk(b.Body...)
	// A handler that lets the function go on undoes the block's checks along with its writes.
	for _, h := range b.Handlers {
		if !slices.ContainsFunc(h.Conditions, func(c string) bool { return c == "others" || c == "raise_exception" || c == "P0001" }) {
			continue
		}
		passed, after, endings := t.path, f.variables, len(t.endings)
		t.path, f.variables = entry, maps.Clone(before)
		t.walk(h.Body...)
		for i := range t.endings[endings:] {
			t.endings[endings+i].operations = min(t.endings[endings+i].operations, t.firstWithin(b))
		}
		if passed != nil {
			f.variables = after
		}
		t.path = anyPath(passed, t.path)
	}
}

// firstWithin returns the position of the first operation that a block recorded.
func (t *walker) firstWithin(b *plpgsql.Block) int {
	i := len(t.Operations)
	for i > 0 && (t.Operations[i-1].In != t.scope.frame.function || t.Operations[i-1].At.Start >= b.Start) {
		i--
	}
	return i
}

// decideFrom walks the branches of an IF from the i-th on.
func (t *walker) decideFrom(s *plpgsql.If, i int) {
	if i == len(s.Branches) {
		if t.walk(s.Else...); s.Exhaustive {
			t.path = nil
		}
		return
	}
	test := s.Branches[i].Condition
	if s.Subject != nil {
		test = &plpgsql.SQL{Text: "(" + s.Subject.Text + "\n) in (" + test.Text + "\n)", IsExpression: true}
	}
	if t.renew() {
		t.split(t.truthOf(t.compute(test)).isTrue(), func() { t.walk(s.Branches[i].Body...) }, func() { t.decideFrom(s, i+1) })
	}
}

// split walks both sides of a condition, and merges their paths and variables.
func (t *walker) split(condition truth, then, otherwise func()) {
	f, before, variables := t.scope.frame, t.path, t.scope.frame.variables
	starts := [2]*Path{before.and(condition.yes), before.and(condition.no)}
	t.path, f.variables = starts[0], maps.Clone(variables)
	then()
	afterThen, taken := t.path, *f
	t.path, f.variables = starts[1], variables
	otherwise()
	switch {
	case afterThen == nil:
	case t.path == nil:
		t.path, f.variables = afterThen, taken.variables
	default:
		if starts == [2]*Path{afterThen, t.path} {
			t.path = before
		} else {
			t.path = anyPath(afterThen, t.path)
		}
		f.variables = t.merged(condition, &taken, f)
	}
}

// repeat walks a loop's body once, for the one element or row that matters.
func (t *walker) repeat(s *plpgsql.Loop) {
	rows := arrayOf(partial("a counter"))
	switch {
	case s.Rows != nil:
		rows = t.rowsFrom(s.Rows)
	case s.Array != nil:
		rows = t.elements(t.compute(s.Array), "")
	}
	before := t.path
	t.split(exists(rows.any()), func() {
		outer := t.skipped
		t.skipped = nil
		t.assignRow(s.Targets, rows)
		t.walk(s.Body...)
		t.path, t.skipped = anyPath(t.path, t.skipped), outer
	}, func() {})
	// A check on each element of an array is a check on the array.
	if s.Array == nil {
		t.path = before
	}
}
