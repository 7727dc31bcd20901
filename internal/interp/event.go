package interp

import (
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
	"github.com/rlsvet/rlsvet/internal/syscatalog"
)

// Fire runs the event triggers on ddl_command_end for the statement at at, whose
// own tag is that of the first command that is not a sequence made on its behalf.
func (s *Session) Fire(commands []Command, at source.Span) error {
	if len(commands) == 0 {
		return nil
	}
	tag := commands[max(0, slices.IndexFunc(commands, func(c Command) bool { return c.ObjectType != "sequence" }))].Tag
	triggers := s.host.Catalog().EventTriggers
	for _, name := range slices.Sorted(maps.Keys(triggers)) {
		f := s.functionFor(triggers[name], tag)
		if f == nil {
			continue
		}
		err := s.enter(at, func() {
			if !s.functionMayChangeSchema(f) {
				return
			}
			callee := s.bind(f, nil)
			callee.declare("tg_tag", nil, sqlvalue.Of(tag))
			callee.declare("tg_event", nil, sqlvalue.Of("ddl_command_end"))
			s.commands = commands
			s.invoke(callee)
		}, f.Body)
		if err != nil {
			return err
		}
	}
	return nil
}

// functionFor returns what a trigger runs after a command with a tag, or nil.
func (s *Session) functionFor(t *catalog.EventTrigger, tag string) *catalog.Function {
	if t == nil || t.Disabled || t.Event != "ddl_command_end" ||
		len(t.Tags) > 0 && !slices.ContainsFunc(t.Tags, func(wanted string) bool { return strings.EqualFold(wanted, tag) }) {
		return nil
	}
	for _, f := range s.host.Catalog().Functions[t.Function] {
		if f.IsTrigger() && f.Language == "plpgsql" {
			return f
		}
	}
	return nil
}

// ddlCommands is pg_event_trigger_ddl_commands().
func (s *Session) ddlCommands() *table {
	t := &table{Columns: []string{"classid", "objid", "objsubid", "command_tag", "object_type", "schema_name", "object_identity", "in_extension"}}
	for _, c := range s.commands {
		var class, identity string
		var name catalog.Name
		switch object := s.system.Object(c.Object).(type) {
		case *catalog.Relation:
			class, name = "pg_class", object.Name
		case *catalog.Function:
			class, name, identity = "pg_proc", object.Name, "("+strings.ReplaceAll(object.Signature(), ", ", ",")+")"
		default:
			continue
		}
		var row []value
		for _, datum := range []any{
			s.system.ClassOID(class), syscatalog.OID(c.Object), 0, c.Tag, c.ObjectType, name.Schema, sqlast.Quoted(name) + identity, false,
		} {
			row = append(row, sqlvalue.Of(datum))
		}
		t.Add(presence{}, row...)
	}
	return t
}
