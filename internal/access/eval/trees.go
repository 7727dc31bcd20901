package eval

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/access/watched"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/memo"
	"github.com/rlsvet/rlsvet/internal/plpgsql"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// Trees parses a text when it is needed, and keeps the trees that were used last. The zero value is ready.
type Trees struct {
	statements recent[[]*pg.RawStmt]
	blocks     recent[*plpgsql.Block]

	// These read the catalog.
	domains   memo.Table[*catalog.Column, []string]
	reads     memo.Table[string, *Reads]
	bodyReads memo.Table[*catalog.Function, *Reads]
	skimmed   memo.Table[*catalog.Function, skimmed]
}

// generationSize is how much text one generation of trees stands for. A tree takes
// thirty times the room of its text, and the collector must go over all of it.
const generationSize = 128 << 10

// recent keeps what was made of texts, for two generations after its last use.
type recent[V any] struct {
	young, old map[string]V
	size       int
}

func (r *recent[V]) get(text string, parse func() V) V {
	v, found := r.young[text]
	if found {
		return v
	}
	if v, found = r.old[text]; !found {
		v = parse()
	}
	if r.young == nil || r.size > generationSize {
		r.young, r.old, r.size = map[string]V{}, r.young, 0
	}
	r.young[text], r.size = v, r.size+len(text)
	return v
}

// last returns the last statement of a text, or nil if it does not parse.
func (t *Trees) last(sql string) *pg.Node {
	all := t.all(sql)
	if len(all) == 0 {
		return nil
	}
	return all[len(all)-1].GetStmt()
}

func (t *Trees) all(sql string) []*pg.RawStmt {
	return t.statements.get(sql, func() []*pg.RawStmt {
		statements, _ := sqlast.Parse(sql) // a text that does not parse is unknown
		return statements
	})
}

// expr returns nil for an expression that does not parse.
func (t *Trees) expr(sql string) *pg.Node {
	targets := t.last(sqlast.ExprPrefix + sql + "\n)").GetSelectStmt().GetTargetList()
	if len(targets) != 1 {
		return nil
	}
	return targets[0].GetResTarget().GetVal()
}

// block returns nil for a body that does not parse.
func (t *Trees) block(body string) *plpgsql.Block {
	return t.blocks.get(body, func() *plpgsql.Block {
		block, err := plpgsql.Parse(body)
		if err != nil {
			return nil
		}
		return block
	})
}

// Domain lists the values that a column's type or a check allows, or returns nil.
func (t *Trees) Domain(c *watched.Catalog, table *catalog.Relation, column *catalog.Column) []string {
	return t.domains.Get(c.Graph, column, func() []string {
		if column.Type == "boolean" {
			return []string{"true", "false"}
		}
		for _, constraint := range table.Constraints {
			if constraint.Kind == catalog.Check && constraint.Check != nil && strings.Contains(constraint.Check.SQL, column.Name) {
				if values := listedValues(t.expr(constraint.Check.SQL), column.Name); values != nil {
					return values
				}
			}
		}
		return enumLabels(c, column)
	})
}

func enumLabels(c *watched.Catalog, column *catalog.Column) []string {
	schema, name, _ := strings.Cut(strings.ReplaceAll(column.Type, `"`, ""), ".")
	if enum := c.Type(catalog.Name{Schema: schema, Name: name}); enum != nil && len(enum.Labels) > 0 {
		return enum.Labels
	}
	return nil
}

// listedValues reads "column in (…)", or the "= any (array[…])" that Postgres makes of it.
func listedValues(check *pg.Node, column string) []string {
	test := check.GetAExpr()
	if test == nil || operatorName(test.GetName()) != "=" {
		return nil
	}
	if _, name := sqlast.SplitName(sqlast.Uncast(test.GetLexpr()).GetColumnRef().GetFields()); name != column {
		return nil
	}
	var values []string
	for _, item := range slices.Concat(test.GetRexpr().GetList().GetItems(), sqlast.Uncast(test.GetRexpr()).GetAArrayExpr().GetElements()) {
		text, ok := sqlast.Literal(sqlast.Uncast(item))
		if !ok {
			return nil
		}
		values = append(values, text)
	}
	return values
}

// ConstantDefault returns a column's default if that is a constant.
func (t *Trees) ConstantDefault(column *catalog.Column) (string, bool) {
	if column == nil || column.Default == nil {
		return "", false
	}
	return sqlast.Literal(sqlast.Uncast(t.expr(column.Default.SQL)))
}

// ParameterName returns the name of an input, or "$1" for a first one that has none.
func ParameterName(p catalog.Parameter, index int) string {
	if p.Name != "" {
		return p.Name
	}
	return "$" + strconv.Itoa(index+1)
}

func operatorName(name []*pg.Node) string {
	_, operator := sqlast.SplitName(name)
	return operator
}
