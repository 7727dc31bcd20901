package replay

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

func (r *replayer) createEventTrigger(s *pg.CreateEventTrigStmt) {
	r.claimEventTriggerName(s.Trigname)
	trigger := &catalog.EventTrigger{Name: s.Trigname, Event: s.Eventname, Function: r.triggerFunction(s.Funcname, "event_trigger"), CreatedAt: r.at}
	for _, tag := range sqlast.Strings(sqlast.Option(s.Whenclause, "tag").GetArg().GetList().GetItems()) {
		trigger.Tags = append(trigger.Tags, strings.ToUpper(tag))
	}
	put(r, r.Catalog.EventTriggers, trigger.Name, trigger)
}

func (r *replayer) claimEventTriggerName(name string) {
	if old := r.Catalog.EventTriggers[name]; old != nil {
		refuseDuplicate(global("event trigger", name), old.CreatedAt, duplicateObject, `event trigger "%s" already exists`, name)
	}
}

// eventTrigger returns one that a statement needs, or nil.
func (r *replayer) eventTrigger(name string) *catalog.EventTrigger {
	if r.Catalog.EventTriggers[name] == nil {
		r.missing(global("event trigger", name), undefinedObject, `event trigger "%s" does not exist`, name)
	}
	return r.Catalog.EventTriggers[name]
}

func (r *replayer) alterEventTrigger(s *pg.AlterEventTrigStmt) {
	if trigger := r.eventTrigger(s.Trigname); trigger != nil {
		set(r, &trigger.Disabled, s.Tgenabled == "D" || s.Tgenabled == "R") // R fires only on a replica
	}
}
