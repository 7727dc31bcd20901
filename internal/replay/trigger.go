package replay

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlbind"
)

// The bits in CreateTrigStmt.
var (
	triggerTimings = map[int32]string{0: "after", 1 << 1: "before", 1 << 6: "instead of"}
	triggerEvents  = map[int32]catalog.Privilege{1 << 2: catalog.Insert, 1 << 3: catalog.Delete, 1 << 4: catalog.Update, 1 << 5: catalog.Truncate}
)

var triggerRows = []string{"new", "old"}

func triggerNamed(rel *catalog.Relation, name string) *catalog.Trigger {
	return find(rel.Triggers, func(t *catalog.Trigger) bool { return t.Name == name })
}

func (r *replayer) createTrigger(s *pg.CreateTrigStmt) {
	rel := r.relation(s.Relation)
	trigger := &catalog.Trigger{
		Name: s.Trigname, Timing: triggerTimings[s.Timing], PerRow: s.Row,
		Columns: sqlast.Strings(s.Columns), Arguments: sqlast.Strings(s.Args), CreatedAt: r.at,
	}
	switch subject := partOf(rel, "trigger", s.Trigname); {
	case isAssumed(rel):
	case trigger.Timing == "instead of" && rel.Kind != catalog.View, trigger.Timing != "instead of" && rel.Kind == catalog.View && s.Row:
		refuse(subject, wrongObjectType, `"%s" is a %s`, rel.Name.Name, kindName(rel.Kind))
	case rel.Kind == catalog.MaterializedView, rel.Kind == catalog.Sequence:
		refuse(subject, wrongObjectType, `relation "%s" cannot have triggers`, rel.Name.Name)
	}
	for bit, event := range triggerEvents {
		if s.Events&bit != 0 {
			trigger.Events |= event
		}
	}
	for _, name := range trigger.Columns {
		r.column(rel, name)
	}
	trigger.When = r.store(rel.ID, s.WhenClause, r.bracketedAfter(int(s.Relation.Location), "when"), sqlbind.Env{Table: rel, TableAliases: triggerRows})
	trigger.Function = r.triggerFunction(s.Funcname, "trigger")
	r.enterTrigger(rel, trigger, s.Replace)
	r.did("CREATE TRIGGER", "trigger", rel.ID)
}

func (r *replayer) triggerFunction(names []*pg.Node, returns string) catalog.Name {
	f := r.findFunction(&pg.ObjectWithArgs{Objname: names})
	if f == nil {
		return r.missingFunction(names, nil, false)
	}
	if f.Returns != returns {
		refuse(Subject{Class: "function", Object: f.Name}, invalidObjectDefinition, "function %s must return type %s", f.Name.Name, returns)
	}
	return f.Name
}

func (r *replayer) enterTrigger(rel *catalog.Relation, trigger *catalog.Trigger, replace bool) {
	if replace {
		pull(r, &rel.Triggers, is(triggerNamed(rel, trigger.Name)))
	}
	claimTriggerName(rel, trigger.Name)
	push(r, &rel.Triggers, trigger)
	for _, f := range r.Catalog.Functions[trigger.Function] {
		r.link(rel.ID, f.ID)
	}
	if rel.Kind == catalog.PartitionedTable {
		for _, partition := range r.children(rel) {
			r.inheritTrigger(trigger, rel, partition)
		}
	}
}

func claimTriggerName(rel *catalog.Relation, name string) {
	if old := triggerNamed(rel, name); old != nil {
		refuseDuplicate(partOf(rel, "trigger", name), old.CreatedAt, duplicateObject, `trigger "%s" for relation "%s" already exists`, name, rel.Name.Name)
	}
}

// eachCopy visits a trigger and, if recurse is set, its copies on partitions.
func (r *replayer) eachCopy(rel *catalog.Relation, name string, recurse bool, visit func(*catalog.Relation, *catalog.Trigger)) {
	for _, table := range r.family(rel, recurse && rel.Kind == catalog.PartitionedTable) {
		if trigger := triggerNamed(table, name); trigger != nil && (table == rel || trigger.Inherited) {
			visit(table, trigger)
		}
	}
}

func (r *replayer) removeTrigger(rel *catalog.Relation, trigger *catalog.Trigger) {
	r.eachCopy(rel, trigger.Name, true, func(table *catalog.Relation, t *catalog.Trigger) { pull(r, &table.Triggers, is(t)) })
}

func (r *replayer) dropTrigger(rel *catalog.Relation, name string, ifExists bool) {
	switch trigger := triggerNamed(rel, name); {
	case trigger == nil && !ifExists:
		r.missingPart(rel, "trigger", name)
	case trigger == nil:
	case trigger.Inherited:
		refuse(partOf(rel, "trigger", name), dependentObjectsExist, "cannot drop trigger %s on table %s because trigger %[1]s on table %[3]s requires it", name, rel.Name.Name, rel.Parents[0].Name)
	default:
		r.removeTrigger(rel, trigger)
	}
}

// switchTriggers enables or disables a trigger, or with no name all of a relation's.
func (r *replayer) switchTriggers(rel *catalog.Relation, name string, disabled, recurse bool) {
	if name != "" && triggerNamed(rel, name) == nil {
		r.missingPart(rel, "trigger", name)
	}
	for _, trigger := range rel.Triggers {
		if name == "" || trigger.Name == name {
			r.eachCopy(rel, trigger.Name, recurse, func(_ *catalog.Relation, t *catalog.Trigger) { set(r, &t.Disabled, disabled) })
		}
	}
}
