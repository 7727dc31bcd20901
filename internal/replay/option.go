package replay

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlvalue"
)

// optionText returns the value of an option, or "".
func optionText(options []*pg.Node, name string) string {
	text, _ := sqlast.Literal(sqlast.Option(options, name).GetArg())
	return text
}

// isOn reads a boolean option as Postgres does. One with no value is on.
func isOn(option *pg.DefElem) bool {
	if option.Arg == nil {
		return true
	}
	return isTrue(optionValue(option))
}

func isTrue(text string) bool {
	truth, _ := sqlvalue.ParseBool(text)
	return truth
}

// optionValue allows for a bare word, which the grammar takes for a type's name.
func optionValue(option *pg.DefElem) string {
	text, _ := sqlast.Literal(option.Arg)
	_, word := sqlast.SplitName(option.Arg.GetTypeName().GetNames())
	return cmp.Or(text, word)
}
