package syscatalog

import (
	"cmp"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

func viewDefinition(r relation) value {
	if r.Query == nil {
		return value{}
	}
	return paraphrase(" " + r.Query.SQL + ";")
}

func quoteList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = sqlast.QuoteIdent(name)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

func (s *System) constraintDefinition(c constraint) value {
	text := strings.ToUpper(string(c.it.Kind)) + " " + quoteList(c.it.Columns)
	switch c.it.Kind {
	case catalog.Check:
		return paraphrase("CHECK (" + s.spell(c.it.Check, c.table, "").Text() + ")")
	case catalog.Exclusion:
		return sqlvalue.Of(sqlvalue.Unsupported("an exclusion constraint"))
	case catalog.ForeignKey:
		text += " REFERENCES " + s.visible(c.it.References) + quoteList(c.it.RefColumns)
		for _, action := range [][2]string{{"UPDATE", c.it.OnUpdate}, {"DELETE", c.it.OnDelete}} {
			if action[1] != "" && action[1] != "no action" {
				text += " ON " + action[0] + " " + strings.ToUpper(action[1])
			}
		}
	}
	if c.it.Deferrable {
		return paraphrase(text + " DEFERRABLE")
	}
	return sqlvalue.Of(text)
}

func (s *System) indexDefinition(i index) value {
	text := "CREATE INDEX "
	if i.it.Unique {
		text = "CREATE UNIQUE INDEX "
	}
	var keys []string
	expressions := i.it.Expressions
	for _, name := range i.it.Columns {
		key := sqlast.QuoteIdent(name)
		if name == "" && len(expressions) > 0 {
			key, expressions = s.spell(expressions[0], i.table, "").Text(), expressions[1:]
		}
		keys = append(keys, key)
	}
	text += sqlast.QuoteIdent(i.it.Name) + " ON " + sqlast.Quoted(i.table.Name) + " USING " + cmp.Or(i.it.Method, "btree") + " (" + strings.Join(keys, ", ") + ")"
	if len(i.it.Include) > 0 {
		text += " INCLUDE " + quoteList(i.it.Include)
	}
	if i.it.Where != nil {
		text += " WHERE " + s.spell(i.it.Where, i.table, "").Text()
	}
	return paraphrase(text)
}

func orientation(t *catalog.Trigger) string {
	if t.PerRow {
		return "ROW"
	}
	return "STATEMENT"
}

func (s *System) triggerAction(t *catalog.Trigger) string {
	arguments := make([]string, len(t.Arguments))
	for i, argument := range t.Arguments {
		arguments[i] = sqlast.QuoteLiteral(argument)
	}
	return "EXECUTE FUNCTION " + s.visible(t.Function) + "(" + strings.Join(arguments, ", ") + ")"
}

func (s *System) triggerDefinition(t trigger) value {
	var events []string
	for _, event := range []catalog.Privilege{catalog.Insert, catalog.Delete, catalog.Update, catalog.Truncate} {
		if name := strings.ToUpper(event.String()); t.it.Events&event != 0 {
			if event == catalog.Update && len(t.it.Columns) > 0 {
				name += " OF " + strings.Trim(quoteList(t.it.Columns), "()")
			}
			events = append(events, name)
		}
	}
	text := "CREATE TRIGGER " + sqlast.QuoteIdent(t.it.Name) + " " + strings.ToUpper(t.it.Timing) + " " + strings.Join(events, " OR ") +
		" ON " + sqlast.Quoted(t.table.Name) + " FOR EACH " + orientation(t.it)
	if t.it.When != nil {
		text += " WHEN (" + s.spell(t.it.When, t.table, "").Text() + ")"
	}
	return paraphrase(text + " " + s.triggerAction(t.it))
}
