package live

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// The bits of pg_trigger.tgtype.
const (
	triggerPerRow = 1 << iota
	triggerBefore
	triggerInsert
	triggerDelete
	triggerUpdate
	triggerTruncate
	triggerInstead
)

var triggerEvents = map[int]catalog.Privilege{
	triggerInsert: catalog.Insert, triggerDelete: catalog.Delete, triggerUpdate: catalog.Update, triggerTruncate: catalog.Truncate,
}

func (r *reader) readTriggers() {
	for _, row := range query[struct {
		part
		catalog.Trigger
		Flags           int
		PackedArguments []byte
		Definition      *string
	}](r, "triggers") {
		rel := r.relations[row.RelationOID]
		if rel == nil {
			continue
		}
		t := &row.Trigger
		t.Timing, t.PerRow, t.Columns = timing(row.Flags), row.Flags&triggerPerRow != 0, columnNames(rel, row.ColumnNumbers)
		for bit, event := range triggerEvents {
			if row.Flags&bit != 0 {
				t.Events |= event
			}
		}
		if packed, found := strings.CutSuffix(string(row.PackedArguments), "\x00"); found {
			t.Arguments = strings.Split(packed, "\x00")
		}
		if row.Definition != nil {
			t.When = r.expr(at(classTrigger, row.OID), new(whenClause(*row.Definition)))
		}
		rel.Triggers = append(rel.Triggers, t)
	}
}

func timing(flags int) string {
	switch {
	case flags&triggerBefore != 0:
		return "before"
	case flags&triggerInstead != 0:
		return "instead of"
	}
	return "after"
}

// whenClause cuts the condition out of a CREATE TRIGGER as Postgres prints it.
// pg_get_expr cannot print one, because it refers to both OLD and NEW.
func whenClause(definition string) string {
	const before, after = " WHEN (", ") EXECUTE FUNCTION "
	start, quote := -1, byte(0)
	for i := range len(definition) {
		switch c := definition[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case start < 0 && strings.HasPrefix(definition[i:], before):
			start = i + len(before)
		case start >= 0 && strings.HasPrefix(definition[i:], after):
			return definition[start:i]
		}
	}
	return definition
}
