package isolation

import (
	"fmt"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// A call is a function with a choice of arguments.
type call struct {
	function  *catalog.Function
	arguments []argument
}

// An argument is a constant, or the id of a user or a row.
type argument struct {
	catalog.Parameter
	value synth.Value
	// row is what value is the id of. It is nil for a constant.
	row *synth.Row
	// caller says that the caller's own id goes in its place.
	caller bool
}

func (c call) rows() []*synth.Row {
	var rows []*synth.Row
	for _, a := range c.arguments {
		if a.row != nil {
			rows = append(rows, a.row)
		}
	}
	return rows
}

// sql spells the call, with side A's ids or with ids that nobody has.
func (c call) sql(p *synth.Person, side synth.Side) string {
	var list []string
	for _, a := range c.arguments {
		value := a.value.SQL()
		switch {
		case a.caller && p.ID != "":
			value = sqlast.QuoteLiteral(p.ID)
		case a.row != nil && side != synth.A && strings.HasPrefix(a.Type, "uuid"):
			value = "'00000000-0000-4000-8000-000000000000'"
		case a.row != nil && side != synth.A:
			value = "'0'"
		}
		if value += "::" + strings.TrimSuffix(a.Type, "[]"); strings.HasSuffix(a.Type, "[]") {
			value = "array[" + value + "]"
		}
		if a.Mode == "variadic" {
			value = "variadic " + value
		} else if a.Name != "" && len(c.arguments) < len(c.function.Inputs()) {
			value = sqlast.QuoteIdent(a.Name) + " => " + value
		}
		list = append(list, value)
	}
	return fmt.Sprintf("%s(%s)", sqlast.Quoted(c.function.Name), strings.Join(list, ", "))
}
