package eval

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/access/watched"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

func (e *Evaluator) call(n *pg.FuncCall, s *scope) value {
	schema, name := sqlast.SplitName(n.GetFuncname())
	if t := e.identity(catalog.Name{Schema: schema, Name: name}); t != nil && len(n.GetArgs()) == 0 {
		return t
	}
	if isAggregate(n) {
		return e.aggregate(name, n, s)
	}
	args := make([]value, len(n.GetArgs()))
	for i, arg := range n.GetArgs() {
		if named := arg.GetNamedArgExpr(); named != nil {
			arg = named.GetArg()
		}
		args[i] = e.expr(arg, s)
	}
	f := callee(e.catalog, n, s.frame.path, args)
	if f == nil {
		if schema == "" && slices.Contains(s.frame.path, "auth") && len(args) == 0 {
			if t := e.identity(catalog.Name{Schema: "auth", Name: name}); t != nil {
				return t
			}
		}
		return e.builtin(name, args, s)
	}
	if user := e.currentUser(s); user == e.request.Role && user != f.Owner && e.catalog.Frame.Granted(user, f.ACL)&catalog.Execute == 0 {
		return raised{}
	}
	return e.inline(f, e.arrange(f, n, args), s.frame)
}

// callee returns the project's function that a call means, or nil. Args, which
// may be nil, tell apart the overloads that take as many arguments.
func callee(c *watched.Catalog, n *pg.FuncCall, path []string, args []value) *catalog.Function {
	schema, name := sqlast.SplitName(n.GetFuncname())
	var best *catalog.Function
	bestScore := 0
	for _, f := range c.FindFunctions(schema, name, path) {
		if f.Origin != catalog.FromProject || !accepts(f, n) {
			continue
		}
		if score := fit(f, n, args); best == nil || score > bestScore {
			best, bestScore = f, score
		}
	}
	return best
}

func accepts(f *catalog.Function, n *pg.FuncCall) bool {
	inputs := f.Inputs()
	given := make([]bool, len(inputs))
	for i, arg := range n.GetArgs() {
		at := position(inputs, arg, i)
		if at < 0 {
			return false
		}
		given[at] = true
	}
	for i, p := range inputs {
		if !given[i] && p.Default == "" {
			return false
		}
	}
	return true
}

// position returns the input that the i-th argument of a call goes to, or -1.
func position(inputs []catalog.Parameter, arg *pg.Node, i int) int {
	switch named := arg.GetNamedArgExpr(); {
	case named != nil:
		return slices.IndexFunc(inputs, func(p catalog.Parameter) bool { return p.Name == named.GetName() })
	case i < len(inputs):
		return i
	case len(inputs) > 0 && inputs[len(inputs)-1].Mode == "variadic":
		return len(inputs) - 1
	}
	return -1
}

// fit counts the arguments whose type plainly suits their parameter.
func fit(f *catalog.Function, n *pg.FuncCall, args []value) int {
	inputs, score := f.Inputs(), 0
	for i, arg := range args {
		wanted := inputs[position(inputs, n.GetArgs()[i], i)].Type
		_, isArray := arg.(*set)
		t, _ := arg.(*logic.Term)
		switch {
		case isArray != (len(wanted) > 2 && wanted[len(wanted)-2:] == "[]"):
			score--
		case t == nil:
		case t.Kind == logic.User && wanted == "uuid", t.Kind == logic.Constant && wanted == "text":
			score++
		case t.Kind == logic.Column && t.Row.Table.Column(t.Text) != nil && t.Row.Table.Column(t.Text).Type == wanted:
			score++
		}
	}
	return score
}

// arrange puts a call's arguments in the order of the inputs, with their defaults.
func (e *Evaluator) arrange(f *catalog.Function, n *pg.FuncCall, args []value) []value {
	inputs := f.Inputs()
	arranged := make([]value, len(inputs))
	for i, arg := range args {
		at := position(inputs, n.GetArgs()[i], i)
		if inputs[at].Mode == "variadic" && !n.GetFuncVariadic() {
			arranged[at] = arrayOf(args[at:]...)
		} else {
			arranged[at] = arg
		}
	}
	for i, p := range inputs {
		if arranged[i] == nil {
			arranged[i] = e.text(p.Default, &scope{frame: &frame{path: defaultPath}})
		}
	}
	return arranged
}

func (e *Evaluator) returnsSet(n *pg.FuncCall, s *scope) bool {
	if n == nil {
		return false
	}
	if f := callee(e.catalog, n, s.frame.path, nil); f != nil {
		return f.ReturnsSet
	}
	_, name := sqlast.SplitName(n.GetFuncname())
	return slices.Contains(spreading, name)
}

func (e *Evaluator) inline(f *catalog.Function, args []value, caller *frame) value {
	opaque := func(what string) value {
		return e.withTerms(args, func(terms []*logic.Term) value { return unknown(what+f.Name.String(), terms...) })
	}
	switch {
	case f.Strict && slices.Contains(args, value(null)):
		return null
	case slices.Contains(e.heavy, f):
		return opaque("the long function ")
	case len(e.active) >= maxCallDepth || slices.Contains(e.active, f.ID):
		return opaque("the recursive or deeply nested function ")
	}
	e.active = append(e.active, f.ID)
	defer func() { e.active = e.active[:len(e.active)-1] }()

	before := e.steps
	e.steps = 0
	result := e.body(f, &scope{frame: newFrame(f, args, caller)})
	if e.steps > maxSteps {
		// Giving up on this call alone leaves the rest of the condition to be read.
		if e.steps = before; slices.ContainsFunc(args, func(v value) bool { _, several := v.(*choice); return several }) {
			e.steps += maxSteps / 4 // the arguments may be to blame
		} else {
			e.heavy = append(e.heavy, f)
		}
		return opaque("the long function ")
	}
	if e.steps += before; result == nil {
		return opaque("the function ")
	}
	if f.ReturnsSet {
		return e.named(f, e.elements(result, ""))
	}
	return result
}

// body returns nil for a function that is in another language or does not parse.
func (e *Evaluator) body(f *catalog.Function, s *scope) (result value) {
	switch f.Language {
	case "sql":
		if q := e.trees.last(f.Body).GetSelectStmt(); q != nil {
			rows := e.query(q, s)
			if result = rows; !f.ReturnsSet {
				result = rows.scalar()
			}
		}
	case "plpgsql":
		if block := e.trees.block(f.Body); block != nil {
			result = e.run(block, s).result()
		}
	}
	return result
}

// named gives a function's rows the column names that its callers see.
func (e *Evaluator) named(f *catalog.Function, rows *set) *set {
	if names := outputs(f); len(names) > 0 {
		return &set{names: names, rows: rows.rows}
	}
	if len(rows.names) > 1 {
		return rows
	}
	return &set{rows: rows.rows}
}

func outputs(f *catalog.Function) []string {
	var names []string
	for _, p := range f.Parameters {
		if !p.IsInput() || p.Mode == "inout" {
			names = append(names, p.Name)
		}
	}
	return names
}
