package replay

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlbind"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

var parameterModes = map[pg.FunctionParameterMode]string{
	pg.FunctionParameterMode_FUNC_PARAM_OUT:      "out",
	pg.FunctionParameterMode_FUNC_PARAM_INOUT:    "inout",
	pg.FunctionParameterMode_FUNC_PARAM_VARIADIC: "variadic",
	pg.FunctionParameterMode_FUNC_PARAM_TABLE:    "table",
}

// newFunction starts a function that is not yet in the catalog.
func (r *replayer) newFunction(name catalog.Name, kind string) *catalog.Function {
	return &catalog.Function{
		Name: name, Kind: kind, Origin: r.origin, Extension: r.extension, Owner: r.current.role, Volatility: "volatile", DefinedAt: r.at,
	}
}

func (r *replayer) createFunction(s *pg.CreateFunctionStmt) {
	f := r.newFunction(r.newName(sqlast.SplitName(s.Funcname)), "function")
	if s.IsProcedure {
		f.Kind = "procedure"
	}
	defaults := r.setParameters(f, s.Parameters)
	r.setResult(f, s.ReturnType)
	r.setFunctionOptions(f, s.Options)
	if body := sqlast.Option(s.Options, "as"); body != nil {
		parts := sqlast.Strings(body.Arg.GetList().GetItems())
		f.Body, f.BodyAt = parts[len(parts)-1], r.stringAt(int(body.Location))
	} else if s.SqlBody != nil {
		f.Language, f.BodyIsBound = "sql", true
		r.setStandardBody(f, s.SqlBody)
	} else {
		refuse(Subject{Class: "function", Object: f.Name}, invalidFunctionDefinition, "no function body specified")
	}
	if f.Language == "" {
		refuse(Subject{Class: "function", Object: f.Name}, invalidFunctionDefinition, "no language specified")
	}
	r.checkBody(f)
	f.Uses = append(f.Uses, defaults...)
	f = r.enterFunction(f, s.Replace)
	r.did("CREATE "+strings.ToUpper(f.Kind), f.Kind, f.ID)
}

// setParameters returns what the defaults depend on.
func (r *replayer) setParameters(f *catalog.Function, parameters []*pg.Node) (uses []catalog.Use) {
	const maxInputs = 100
	if len(parameters) > maxColumns+maxInputs {
		refuse(Subject{Class: "function", Object: f.Name}, tooManyColumns, "tables can have at most %d columns", maxColumns)
	}
	for _, node := range parameters {
		written := node.GetFunctionParameter()
		p := catalog.Parameter{Name: written.Name, Type: r.typeOf(0, written.ArgType, false), Mode: cmp.Or(parameterModes[written.Mode], "in")}
		if written.Defexpr != nil {
			e := r.store(0, written.Defexpr, r.parameterDefault(written), sqlbind.Env{Type: p.Type})
			p.Default, uses = e.SQL, append(uses, e.Uses...)
		} else if p.IsInput() && slices.ContainsFunc(f.Parameters, func(p catalog.Parameter) bool { return p.Default != "" }) {
			refuse(Subject{Class: "function", Object: f.Name}, invalidFunctionDefinition, "input parameters after one with a default value must also have defaults")
		}
		clashes := func(other catalog.Parameter) bool {
			return other.Name == p.Name && (other.IsInput() == p.IsInput() || other.Mode == "inout" || p.Mode == "inout")
		}
		if p.Name != "" && slices.ContainsFunc(f.Parameters, clashes) {
			refuse(Subject{Class: "function", Object: f.Name}, invalidFunctionDefinition, `parameter name "%s" used more than once`, p.Name)
		}
		f.Parameters = append(f.Parameters, p)
	}
	if len(f.Inputs()) > maxInputs {
		refuse(Subject{Class: "function", Object: f.Name}, tooManyArguments, "functions cannot have more than %d arguments", maxInputs)
	}
	return uses
}

func (r *replayer) parameterDefault(p *pg.FunctionParameter) extent {
	t := sqllex.Next(r.text, max(0, int(p.ArgType.Location)))
	for t.Kind != sqllex.EOF && !t.Is("default") && t.Text[0] != '=' {
		t = sqllex.Next(r.text, t.End())
	}
	if t.Kind == sqllex.Operator {
		t.Text = "=" // of "=-1"
	}
	return r.exprAt(sqllex.Next(r.text, t.End()).Start)
}

func outputs(f *catalog.Function) []catalog.Parameter {
	return without(f.Parameters, func(p catalog.Parameter) bool { return p.IsInput() && p.Mode != "inout" })
}

func (r *replayer) setResult(f *catalog.Function, written *pg.TypeName) {
	switch results := outputs(f); {
	case written != nil:
		f.Returns, f.ReturnsSet = r.typeOf(0, written, false), written.Setof
	case len(results) == 0:
		f.Returns = "void"
	case len(results) == 1 && f.Kind != "procedure":
		f.Returns = results[0].Type
	default:
		f.Returns = "record"
	}
}

// enterFunction adds a function, or replaces the one with its arguments, which
// keeps only its owner, grants and comment.
func (r *replayer) enterFunction(f *catalog.Function, replace bool) *catalog.Function {
	if old := r.overload(f.Name, f); old == nil {
		f.ID, f.ACL = r.newID(), r.initialACL(functions, f.Name.Schema, f.Owner)
		r.listFunction(f)
	} else {
		if !replace {
			refuseDuplicate(Subject{Class: "function", Object: f.Name}, old.DefinedAt, duplicateFunction, `function "%s" already exists with same argument types`, f.Name.Name)
		}
		if old.Origin == catalog.FromProject {
			requireSameInterface(old, f)
		}
		f.ID, f.Owner, f.ACL, f.Comment, f.Origin, f.Extension = old.ID, old.Owner, old.ACL, old.Comment, old.Origin, old.Extension
		set(r, old, *f)
		f = old
	}
	for _, p := range f.Parameters {
		r.linkType(f.ID, p.Type)
	}
	r.linkType(f.ID, f.Returns)
	r.linkUses(f.ID, f.Uses)
	return f
}

// overload returns the function of that name which takes the arguments of like, or nil.
func (r *replayer) overload(name catalog.Name, like *catalog.Function) *catalog.Function {
	return find(r.Catalog.Functions[name], func(f *catalog.Function) bool {
		return slices.EqualFunc(f.Inputs(), like.Inputs(), func(a, b catalog.Parameter) bool { return sameType(a.Type, b.Type) })
	})
}

// requireSameInterface refuses the changes that need a DROP first.
func requireSameInterface(old, f *catalog.Function) {
	subject := Subject{Class: "function", Object: f.Name}
	if old.Kind != f.Kind {
		refuse(subject, wrongObjectType, "cannot change routine kind")
	}
	same := func(a, b string) bool { return a == "" || b == "" || sameType(a, b) }
	sameColumn := func(a, b catalog.Parameter) bool { return a.Name == b.Name && same(a.Type, b.Type) }
	if !same(old.Returns, f.Returns) || old.ReturnsSet != f.ReturnsSet || f.Returns == "record" && !slices.EqualFunc(outputs(old), outputs(f), sameColumn) {
		refuse(subject, invalidFunctionDefinition, "cannot change return type of existing function")
	}
	inputs := f.Inputs()
	for i, p := range old.Inputs() {
		if p.Name != "" && p.Name != inputs[i].Name {
			refuse(subject, invalidFunctionDefinition, `cannot change name of input parameter "%s"`, p.Name)
		}
		if p.Default != "" && inputs[i].Default == "" {
			refuse(subject, invalidFunctionDefinition, "cannot remove parameter defaults from existing function")
		}
	}
}

func (r *replayer) alterFunction(s *pg.AlterFunctionStmt) {
	if f := r.routine(s.Func, s.Objtype); f != nil {
		altered := *f
		r.setFunctionOptions(&altered, s.Actions)
		set(r, f, altered)
		r.did("ALTER "+strings.ToUpper(f.Kind), f.Kind, f.ID)
	}
}

func (r *replayer) setFunctionOptions(f *catalog.Function, options []*pg.Node) {
	for _, node := range options {
		switch option := node.GetDefElem(); option.Defname {
		case "language":
			f.Language = optionValue(option)
		case "volatility":
			f.Volatility = optionValue(option)
		case "strict":
			f.Strict = isOn(option)
		case "security":
			f.SecurityDefiner = isOn(option)
		case "set":
			f.Settings = r.withSetting(f.Settings, option.Arg.GetVariableSetStmt())
		}
	}
}

// withSetting returns a copy of a function's settings with a SET or RESET applied.
func (r *replayer) withSetting(old map[string]string, s *pg.VariableSetStmt) map[string]string {
	settings := map[string]string{}
	maps.Copy(settings, old)
	name, values := strings.ToLower(s.Name), settingValues(s)
	if s.Kind == pg.VariableSetKind_VAR_SET_CURRENT {
		if values = []string{""}; name == "search_path" {
			values = slices.Clone(r.current.path)
		}
	}
	switch {
	case s.Kind == pg.VariableSetKind_VAR_RESET_ALL:
		clear(settings)
	case values == nil:
		delete(settings, name)
	case name == "search_path":
		for i, schema := range values {
			values[i] = sqlast.QuoteIdent(schema)
		}
		fallthrough
	default:
		settings[name] = strings.Join(values, ", ")
	}
	if len(settings) == 0 {
		return nil
	}
	return settings
}
