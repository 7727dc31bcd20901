package eval

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
)

// Old returns the row that an update of a table replaces.
func Old(table *catalog.Relation) *logic.Row { return &logic.Row{ID: logic.OldID, Table: table} }

// Keeps returns the ways in which a table's triggers let through the value that
// an insert or update gives to a column: they neither replace it nor refuse the
// row on its account. The subject row is the new one.
func (e *Evaluator) Keeps(table *catalog.Relation, command catalog.Privilege, column string) []*logic.Way {
	return e.ways(func() *logic.Formula {
		var all []*logic.Formula
		for _, t := range table.Triggers {
			fires := t.PerRow && !t.Disabled && t.Events&command != 0 &&
				(command != catalog.Update || len(t.Columns) == 0 || slices.Contains(t.Columns, column))
			if fires {
				all = append(all, e.keptBy(t, table, command, column))
			}
		}
		return logic.And(all...)
	})
}

func (e *Evaluator) keptBy(t *catalog.Trigger, table *catalog.Relation, command catalog.Privilege, column string) *logic.Formula {
	overloads := e.catalog.Functions(t.Function)
	at := slices.IndexFunc(overloads, (*catalog.Function).IsTrigger)
	if at < 0 || overloads[at].Origin != catalog.FromProject {
		// The insert_username module of contrib is the only common one that names a user.
		return logic.Bool(!slices.Contains(t.Arguments, column))
	}
	f := overloads[at]
	whenSQL := ""
	if t.When != nil {
		whenSQL = t.When.SQL
	}
	if !mayConcern(f.Body+whenSQL+strings.Join(t.Arguments, " "), column) {
		return logic.True
	}
	block := e.trees.block(f.Body)
	if f.Language != "plpgsql" || block == nil {
		return logic.State(logic.Undecided("the trigger " + t.Name))
	}
	s := e.triggerScope(t, f, table, command)
	fires := always
	if t.When != nil {
		fires = e.truthOf(e.text(whenSQL, s))
	}
	given := e.Column(Subject(table), column)
	concerns := func(f *logic.Formula) bool {
		return f.Mentions(func(term *logic.Term) bool { return term.IsColumn(logic.SubjectID, column) })
	}
	var outcome value = always
	for _, x := range slices.Backward(e.run(block, s).exits) {
		returned, _ := x.value.(*source)
		switch refuses := x.value == (raised{}) || t.Timing == "before" && (x.value == value(null) || returned != nil && returned.alias == "old"); {
		case refuses && (concerns(x.when.yes) || concerns(fires.yes) || len(t.Columns) > 0 && x.when == always):
			outcome = choose(x.when, never, outcome)
		case refuses:
		case t.Timing == "before":
			final := e.held("new."+column, &frame{variables: x.variables})
			outcome = choose(x.when, e.test(final, func(v value) truth { return derivesFrom(v, given) }), outcome)
		default:
			outcome = choose(x.when, always, outcome)
		}
	}
	return e.truthOf(choose(fires, outcome, always)).yes
}

// mayConcern spares parsing the many triggers that never name the column or the whole row.
func mayConcern(text, column string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc([]string{strings.ToLower(column), "(new)", "(new,", "new is distinct", "new.*"}, func(word string) bool {
		return strings.Contains(text, word)
	})
}

func derivesFrom(v value, given *logic.Term) truth {
	t, ok := v.(*logic.Term)
	if ok && t.Has(logic.Unknown) {
		return termTruth(t)
	}
	return boolean(ok && t.Any(given.Same))
}

func (e *Evaluator) triggerScope(t *catalog.Trigger, f *catalog.Function, table *catalog.Relation, command catalog.Privilege) *scope {
	s := &scope{frame: newFrame(f, nil, &frame{path: defaultPath})}
	var old value = null
	if command == catalog.Update {
		old = e.tableSource("old", Old(table))
	}
	for name, v := range map[string]value{
		"new": e.tableSource("new", Subject(table)), "old": old,
		"tg_op": logic.Const(strings.ToUpper(command.String())), "tg_when": logic.Const(strings.ToUpper(t.Timing)),
		"tg_table_name": logic.Const(table.Name.Name), "tg_table_schema": logic.Const(table.Name.Schema),
		"tg_argv": unknown("the arguments of the trigger " + t.Name),
	} {
		s.frame.variables[name] = v
	}
	return s
}
