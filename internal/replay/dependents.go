package replay

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// A target is something that is being dropped or renamed. Parts of the catalog
// refer to it by ID or by name, depending on their kind.
type target struct {
	Subject
	// before and after stand around its name in Postgres's messages.
	before, after string
	id            catalog.ID
	// column and index are set if the target is one, of the relation that id names.
	column *catalog.Column
	index  catalog.ID
	// isTriggerFunction says that triggers with its name mean this overload.
	isTriggerFunction bool
}

func relationTarget(rel *catalog.Relation) target {
	return target{Subject: Subject{Class: "relation", Object: rel.Name}, before: kindName(rel.Kind), id: rel.ID}
}

func columnTarget(rel *catalog.Relation, column *catalog.Column) target {
	return target{Subject: partOf(rel, "column", column.Name), before: "column " + column.Name + " of table", id: rel.ID, column: column}
}

func indexTarget(rel *catalog.Relation, index *catalog.Index) target {
	if constraintOf(rel, index) != nil {
		return target{Subject: partOf(rel, "constraint", index.Name), before: "constraint " + index.Name + " on table", id: rel.ID, index: index.ID}
	}
	return target{Subject: Subject{Class: "index", Object: sibling(rel, index.Name)}, before: "index", id: rel.ID, index: index.ID}
}

func functionTarget(f *catalog.Function) target {
	arguments := "(" + strings.ReplaceAll(f.Signature(), ", ", ",") + ")"
	return target{Subject: Subject{Class: "function", Object: f.Name}, before: "function", after: arguments, id: f.ID, isTriggerFunction: f.IsTrigger()}
}

func typeTarget(t *catalog.Type) target {
	return target{Subject: Subject{Class: "type", Object: t.Name}, before: "type", id: t.ID}
}

// describe gives the schema only if the search path does not.
func (r *replayer) describe(t target) string {
	name := t.Object.Name
	if !slices.Contains(r.searchPath(), t.Object.Schema) {
		name = t.Object.String()
	}
	return t.before + " " + name + t.after
}

// usedBy reports whether any of uses is the target, and whether that is only a guess.
func (t target) usedBy(uses []catalog.Use) (used, guess bool) {
	guess = true
	for _, use := range uses {
		if use.Object == t.id && t.index == 0 && (t.column == nil || use.Column == t.column.Number) {
			used, guess = true, guess && use.Guess
		}
	}
	return used, used && guess
}

func (t target) in(exprs ...*catalog.Expr) (used, guess bool) {
	var uses []catalog.Use
	for _, e := range exprs {
		if e != nil {
			uses = append(uses, e.Uses...)
		}
	}
	return t.usedBy(uses)
}

// isTypeOf reports whether a spelled type is the target, or an array of it.
func (t target) isTypeOf(spelled string) bool {
	if t.Class != "type" && t.Class != "relation" {
		return false
	}
	name, ok := sqlast.ParseTypeSpelling(spelled)
	return ok && name == t.Object
}

// isAmong reports whether the target is one of the named columns of rel.
func (t target) isAmong(rel *catalog.Relation, columns ...[]string) bool {
	return t.column != nil && rel.ID == t.id && slices.Contains(slices.Concat(columns...), t.Part)
}

func (t target) isReferencedBy(c *catalog.Constraint) bool {
	switch {
	case t.index != 0:
		return c.RefIndex == t.index
	case c.References != t.Object:
		return false
	case t.column != nil:
		return slices.Contains(c.RefColumns, t.Part)
	}
	return t.Class == "relation"
}

// A dependent is something that cannot outlive a target.
type dependent struct {
	class, label string
	// automatic marks one that goes without CASCADE, and guess one that may depend on another overload.
	automatic, guess bool
	drop             func(*dropper)
}

// users lists the objects that may depend on a target, its own relation included.
func (r *replayer) users(t target) members {
	var m members
	for _, id := range append([]catalog.ID{t.id}, r.Users[t.id]...) {
		if rel := r.relations[id]; rel != nil {
			m.relations = append(m.relations, rel)
		} else if f := r.functions[id]; f != nil {
			m.functions = append(m.functions, f)
		} else if typ := r.types[id]; typ != nil {
			m.types = append(m.types, typ)
		}
	}
	return m
}

// A search collects the dependents of a target.
type search struct {
	target
	found []dependent
}

func (r *replayer) dependents(t target) []dependent {
	s := search{target: t}
	users := r.users(t)
	for _, rel := range users.relations {
		if t.Class == "type" && r.TypeOf[rel.ID] == t.id {
			s.add(dependent{class: "table", label: rel.Name.Name, drop: func(d *dropper) { d.relation(rel) }})
		}
		s.inDefinition(rel)
		s.inKeys(rel)
		s.inPoliciesAndTriggers(rel)
	}
	for _, f := range users.functions {
		used, guess := t.usedBy(f.Uses)
		if used || t.isTypeOf(f.Returns) || slices.ContainsFunc(f.Parameters, func(p catalog.Parameter) bool { return t.isTypeOf(p.Type) }) {
			s.add(dependent{class: "function", label: f.Name.Name, guess: guess, drop: func(d *dropper) { d.function(f) }})
		}
	}
	for _, typ := range users.types {
		s.inType(typ)
	}
	if symbol := r.Operators[t.id]; symbol != "" { // a guess, since the operator may be gone
		s.add(dependent{class: "operator", label: symbol, guess: true, drop: func(d *dropper) { d.r.doubtOperator(symbol) }})
	}
	for _, trigger := range lists.ByKey(r.Catalog.EventTriggers) {
		if t.isTriggerFunction && trigger.Function == t.Object {
			s.add(dependent{class: "event trigger", label: trigger.Name, drop: func(d *dropper) { erase(d.r, r.Catalog.EventTriggers, trigger.Name) }})
		}
	}
	return s.found
}

func (s *search) add(d dependent) { s.found = append(s.found, d) }

func (s *search) inDefinition(rel *catalog.Relation) {
	if used, guess := s.in(rel.Query); used {
		s.add(dependent{class: "view", label: rel.Name.Name, guess: guess, drop: func(d *dropper) { d.relation(rel) }})
	}
	if s.Class == "relation" && slices.Contains(rel.Parents, s.Object) {
		s.add(dependent{class: "table", label: rel.Name.Name, drop: func(d *dropper) { d.relation(rel) }})
	}
	for _, column := range rel.Columns {
		label := column.Name + " of " + rel.Name.Name
		if used, guess := s.in(column.Generated); used || rel.Query == nil && s.isTypeOf(column.Type) {
			s.add(dependent{class: "column", label: label, guess: guess, drop: func(d *dropper) { d.column(rel, column) }})
		} else if used, guess := s.in(column.Default); used {
			s.add(dependent{class: "default value for column", label: label, guess: guess, drop: func(d *dropper) { set(d.r, &column.Default, nil) }})
		}
	}
}

func (s *search) inKeys(rel *catalog.Relation) {
	for _, c := range rel.Constraints {
		own := s.isAmong(rel, c.Columns)
		if used, guess := s.in(c.Check); used || own || s.isReferencedBy(c) {
			label := c.Name + " on " + rel.Name.Name
			s.add(dependent{class: "constraint", label: label, automatic: own, guess: guess, drop: func(d *dropper) { d.constraint(rel, c) }})
		}
	}
	for _, index := range rel.Indexes {
		if used, guess := s.in(append([]*catalog.Expr{index.Where}, index.Expressions...)...); used || s.isAmong(rel, index.Columns, index.Include) {
			s.add(dependent{class: "index", label: index.Name, automatic: s.column != nil, guess: guess, drop: func(d *dropper) { d.index(rel, index) }})
		}
	}
}

func (s *search) inPoliciesAndTriggers(rel *catalog.Relation) {
	for _, p := range rel.Policies {
		if used, guess := s.in(p.Using, p.WithCheck); used {
			label := `"` + p.Name + `" on ` + rel.Name.Name
			s.add(dependent{class: "policy", label: label, guess: guess, drop: func(d *dropper) { pull(d.r, &rel.Policies, is(p)) }})
		}
	}
	for _, t := range rel.Triggers {
		if used, guess := s.in(t.When); used || s.isAmong(rel, t.Columns) || s.isTriggerFunction && t.Function == s.Object {
			label := t.Name + " on " + rel.Name.Name
			s.add(dependent{class: "trigger", label: label, guess: guess, drop: func(d *dropper) { d.r.removeTrigger(rel, t) }})
		}
	}
}

func (s *search) inType(t *catalog.Type) {
	if s.isTypeOf(t.BaseType) {
		s.add(dependent{class: "type", label: t.Name.Name, drop: func(d *dropper) { d.userType(t) }})
	}
	for _, attribute := range t.Attributes {
		if s.isTypeOf(attribute.Type) {
			s.add(dependent{class: "attribute", label: attribute.Name + " of " + t.Name.Name, drop: func(d *dropper) { pull(d.r, &t.Attributes, is(attribute)) }})
		}
	}
	for _, c := range t.Constraints {
		if used, guess := s.in(c.Check); used {
			s.add(dependent{class: "constraint", label: c.Name, guess: guess, drop: func(d *dropper) { pull(d.r, &t.Constraints, is(c)) }})
		}
	}
}
