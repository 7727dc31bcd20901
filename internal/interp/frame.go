package interp

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/builtin"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/plpgsql"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
	"github.com/rlsvet/rlsvet/internal/syscatalog"
)

// A frame is one run of a block or a function.
type frame struct {
	caller   *frame
	depth    int
	function *catalog.Function
	body     string
	// skipped says that the call is guessed not to be made.
	skipped bool
	// bodyAt is set if statements are to be reported where they stand in the body.
	// Those of a function are reported at its call.
	bodyAt source.Span

	variables        []binding // the innermost last
	labels           []string
	prefersVariables bool
	// mayHave holds, for each kind of jump, the doubt that one was taken earlier.
	mayHave  [raising]*cause
	rowCount value
	result   *table
	// handling is the error whose handler is running.
	handling *jump
}

// A binding names a variable. An alias is a second binding.
type binding struct {
	name string
	*variable
}

type variable struct {
	value value
	typ   *pg.TypeName // nil for a record, or a type that is not known
	// assignments counts the changes to value.
	assignments int
	cursor      *cursor
}

type cursor struct {
	declared *plpgsql.Variable
	rows     *table
	next     int
}

func (f *frame) declare(name string, typ *pg.TypeName, v value) *variable {
	declared := &variable{value: v, typ: typ}
	f.variables = append(f.variables, binding{name, declared})
	return declared
}

func (f *frame) find(name string) *variable {
	for _, b := range slices.Backward(f.variables) {
		if b.name == name {
			return b.variable
		}
	}
	return nil
}

// resolve returns the variable that a dotted name starts with, and the fields that follow.
func (f *frame) resolve(path []string) (*variable, []string) {
	if len(path) > 1 && slices.Contains(f.labels, path[0]) && f.find(path[0]) == nil {
		path = path[1:]
	}
	if len(path) == 0 {
		return nil, nil
	}
	found := f.find(path[0])
	if found != nil && len(path) > 1 && found.value.Datum != nil {
		if _, isRecord := found.value.Datum.(sqlvalue.Record); !isRecord {
			return nil, nil // a table has the same name
		}
	}
	return found, path[1:]
}

// typeNamed returns nil for a type that values need not be converted to.
func (s *Session) typeNamed(text string) *pg.TypeName {
	typ, parsed := s.types[text]
	if !parsed && text != "record" && !strings.Contains(text, "%") {
		typ = syscatalog.ParseType(text)
		s.types[text] = typ
	}
	return typ
}

func (s *Session) declare(v *plpgsql.Variable) {
	if v.AliasFor != "" {
		if aliased := s.frame.find(v.AliasFor); aliased != nil {
			s.frame.variables = append(s.frame.variables, binding{v.Name, aliased})
		}
		return
	}
	var initial value
	if v.Default != nil {
		initial = s.eval(v.Default)
	}
	typ := s.typeNamed(v.Type)
	s.frame.declare(v.Name, typ, s.convert(initial, typ)).cursor = &cursor{declared: v}
}

func (s *Session) convert(v value, typ *pg.TypeName) value {
	if typ == nil {
		return v
	}
	return s.checked(env{s}.Cast(v, typ))
}

func (s *Session) set(target *variable, v value) {
	if target != nil && !s.stopped() {
		if reached := s.reached(); !reached.Absent {
			v = v.With(reached.Cause.As(sqlvalue.Guessed))
		}
		target.value = v
		target.assignments++
	}
}

func (s *Session) setFound(v value) { s.set(s.frame.find("found"), v) }

func (s *Session) assign(target plpgsql.Target, v value) {
	assigned, fields := s.frame.resolve(target.Path)
	switch {
	case assigned == nil:
	case len(fields)+len(target.Subscripts) == 0:
		s.set(assigned, s.convert(v, assigned.typ))
	case len(fields) == 1 && len(target.Subscripts) == 0:
		s.set(assigned, assigned.value.WithField(fields[0], v))
	case len(fields) == 0 && len(target.Subscripts) == 1:
		s.steps -= len(sqlvalue.Elements(assigned.value)) / 8 // the array is copied
		s.set(assigned, assigned.value.WithElement(s.eval(target.Subscripts[0]), v))
	default:
		s.set(assigned, sqlvalue.Of(sqlvalue.Unsupported("a nested assignment")))
	}
}

// assignRow gives a record to one record variable, or its fields to a list of variables.
func (s *Session) assignRow(targets []plpgsql.Target, row value) {
	record, _ := row.Datum.(sqlvalue.Record)
	if len(targets) == 1 && s.holdsRecord(targets[0]) {
		s.assign(targets[0], row)
		return
	}
	for i, target := range targets {
		field := value{Cause: row.Cause}
		if i < len(record.Values) {
			field = record.Values[i].With(row.Cause)
		}
		s.assign(target, field)
	}
}

func (s *Session) holdsRecord(target plpgsql.Target) bool {
	v, fields := s.frame.resolve(target.Path)
	if v == nil || v.cursor == nil || len(fields) > 0 {
		return false
	}
	if declared := v.cursor.declared.Type; v.typ == nil {
		return declared == "record" || strings.HasSuffix(declared, "rowtype")
	}
	return s.isRowType(v.typ)
}

func (s *Session) isRowType(typ *pg.TypeName) bool {
	if len(typ.ArrayBounds) > 0 || sqlast.BuiltinType(typ, false) != "" {
		return false
	}
	schema, base := sqlast.SplitName(typ.Names)
	name, _ := catalog.FindType(s.host.Catalog(), schema, base, s.host.SearchPath())
	defined := s.host.Catalog().Types[name]
	return s.host.Catalog().Relations[name] != nil || defined != nil && defined.Kind == "composite" || builtin.IsSystemRelation(schema, base)
}
