package synth

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// A column is one that an insert can set, with what is known of its valid values.
type column struct {
	*catalog.Column
	table   *Table
	kind    valueType
	notNull bool
	link    *Link
	// preset is the default, if that is a constant.
	preset *Value
	// checks are the conditions on this column alone.
	checks []string
	// literals and patterns are the constants of every check that reads it.
	literals, patterns []string
	// choices are all of its valid values, if they can be listed.
	choices []string
	// plain is its value in a table's plain row, if it has choices or is a flag.
	plain *Value
}

// A valueType is a column's type beneath any domains.
type valueType struct {
	base          string
	dimensions    int
	length, scale int // or a numeric's precision and scale
	labels        []string
	// unsure marks a type that may refuse a value of its base.
	unsure bool
}

func (t valueType) isNumber() bool {
	return slices.Contains([]string{"smallint", "integer", "bigint", "numeric", "real", "double precision", "money", "oid"}, t.base)
}

func (t valueType) isText() bool {
	return slices.Contains([]string{"text", "character varying", "character", "citext", "name", "bpchar"}, t.base)
}

func (t valueType) isTime() bool { return t.base == "date" || strings.HasPrefix(t.base, "timestamp") }

// A condition is one conjunct of a check, with the columns that it reads.
type condition struct {
	sql     string
	columns []string
}

var typeModifier = lazy.Compile(`\((\d+)(?:,(-?\d+))?\)`)

func (w *World) planColumn(t *Table, source *catalog.Column) *column {
	c := &column{Column: source, table: t, notNull: source.NotNull}
	w.resolveType(c, source.Type)
	if source.Default != nil {
		expr, _ := sqlast.ParseExpr(source.Default.SQL) // Postgres printed it
		if text, constant := sqlast.Literal(sqlast.Uncast(expr)); constant {
			c.preset = &Value{Text: text}
		}
	}
	if c.kind.dimensions == 0 {
		if c.choices = c.kind.labels; c.kind.base == "boolean" {
			c.choices = []string{"false", "true"}
		}
	}
	return c
}

func (w *World) resolveType(c *column, spelling string) {
	if element, isArray := strings.CutSuffix(spelling, "[]"); isArray {
		spelling = element
		c.kind.dimensions++
	}
	if match := typeModifier.FindStringSubmatch(spelling); match != nil {
		c.kind.length, _ = strconv.Atoi(match[1])
		c.kind.scale, _ = strconv.Atoi(match[2])
		spelling = strings.Replace(spelling, match[0], "", 1)
	}
	schema, name, qualified := strings.Cut(strings.ReplaceAll(spelling, `"`, ""), ".")
	if c.kind.base = spelling; !qualified {
		return
	}
	c.kind.base, _, _ = strings.Cut(name, "(")
	switch t := w.Catalog.Types[catalog.Name{Schema: schema, Name: c.kind.base}]; {
	case t == nil:
	case t.Kind == "enum":
		c.kind.labels = t.Labels
	case t.Kind == "composite":
		c.kind.base, c.kind.length = "record", len(t.Attributes)
	case t.Kind == "domain" && t.Origin != catalog.FromExtension:
		c.notNull, c.kind.unsure = c.notNull || t.NotNull, true
		w.resolveType(c, t.BaseType)
		for _, constraint := range t.Constraints {
			if constraint.Check != nil {
				expr, _ := sqlast.ParseExpr(constraint.Check.SQL) // Postgres printed it
				c.learn(expr, true)
			}
		}
	}
}

func (w *World) planChecks(t *Table) {
	var checks []string
	for _, c := range t.Constraints {
		if c.Check != nil {
			checks = append(checks, c.Check.SQL)
		}
	}
	for _, sql := range append(checks, w.partitionBounds(t)...) {
		expr, _ := sqlast.ParseExpr(sql) // Postgres printed it
		for _, conjunct := range conjuncts(expr) {
			t.addCondition(conjunct)
			w.learnFromFunctions(t, conjunct)
		}
	}
}

// learnFromFunctions takes the constants of the project's functions that a check on one column calls.
func (w *World) learnFromFunctions(t *Table, check *pg.Node) {
	refs := sqlast.Find[*pg.ColumnRef](check)
	if len(refs) != 1 || len(sqlast.Find[*pg.FuncCall](check)) == 0 {
		return
	}
	_, name := sqlast.SplitName(refs[0].Fields)
	if c := t.column(name); c != nil {
		for _, text := range w.Read(sqlast.DeparseExpr(check)).strings {
			if c.literals = lists.AppendNew(c.literals, text); strings.HasPrefix(text, "^") {
				c.patterns = lists.AppendNew(c.patterns, text)
			}
		}
	}
}

// partitionBounds returns what a partition, or a partitioned table's last one, demands of a row.
func (w *World) partitionBounds(t *Table) []string {
	if !t.IsPartition && t.Kind != catalog.PartitionedTable {
		return nil
	}
	rows, _ := w.query(`select pg_get_partition_constraintdef(relid) from pg_partition_tree(` + quote(t.SQL()) + `)
		where isleaf order by relid::text desc limit 1`)
	if len(rows) == 0 || rows[0][0].Null {
		return nil
	}
	return []string{rows[0][0].Text}
}

func conjuncts(expr *pg.Node) []*pg.Node {
	and := expr.GetBoolExpr()
	if and.GetBoolop() != pg.BoolExprType_AND_EXPR {
		return []*pg.Node{expr}
	}
	var all []*pg.Node
	for _, arg := range and.Args {
		all = append(all, conjuncts(arg)...)
	}
	return all
}

func (t *Table) addCondition(expr *pg.Node) {
	c := condition{sql: sqlast.DeparseExpr(expr)}
	for _, ref := range sqlast.Find[*pg.ColumnRef](expr) {
		_, name := sqlast.SplitName(ref.Fields)
		if t.column(name) == nil {
			return // a generated column
		}
		c.columns = lists.AppendNew(c.columns, name)
	}
	for _, name := range c.columns {
		t.column(name).learn(expr, len(c.columns) == 1)
	}
	if len(c.columns) > 1 {
		t.joint = append(t.joint, c)
	} else if len(c.columns) == 1 {
		only := t.column(c.columns[0])
		only.checks = append(only.checks, c.sql)
		only.notNull = only.notNull || expr.GetNullTest().GetNulltesttype() == pg.NullTestType_IS_NOT_NULL
	}
}

// learn collects the constants that a check holds the column against.
func (c *column) learn(check *pg.Node, alone bool) {
	sqlast.Walk(check, func(node any) bool {
		if e, isOperator := node.(*pg.A_Expr); isOperator {
			if !alone && !c.readBy(e) {
				return false
			}
			c.learnOperator(e, alone)
		}
		if constant, ok := node.(*pg.A_Const); ok {
			if text, ok := sqlast.Literal(&pg.Node{Node: &pg.Node_AConst{AConst: constant}}); ok {
				c.literals = lists.AppendNew(c.literals, text)
			}
		}
		return true
	})
}

func (c *column) readBy(e *pg.A_Expr) bool {
	return slices.ContainsFunc(sqlast.Find[*pg.ColumnRef](e), func(ref *pg.ColumnRef) bool {
		_, name := sqlast.SplitName(ref.Fields)
		return name == c.Name
	})
}

var likeToRegexp = strings.NewReplacer("%", "[a-z]{8}")

func (c *column) learnOperator(e *pg.A_Expr, alone bool) {
	right := sqlast.Uncast(e.Rexpr)
	text, isLiteral := sqlast.Literal(right)
	switch _, operator := sqlast.SplitName(e.Name); {
	case isLiteral && (operator == "~" || operator == "~*"):
		c.patterns = lists.AppendNew(c.patterns, text)
	case isLiteral && (operator == "~~" || operator == "~~*"):
		c.patterns = lists.AppendNew(c.patterns, likeToRegexp.Replace(regexp.QuoteMeta(text)))
	case operator == "=" && alone && c.kind.dimensions == 0 && sqlast.Uncast(e.Lexpr).GetColumnRef() != nil:
		if len(c.choices) > 0 && (len(c.kind.labels) > 0 || c.kind.base == "boolean") {
			return
		}
		for _, item := range append(right.GetAArrayExpr().GetElements(), right) {
			if text, ok := sqlast.Literal(sqlast.Uncast(item)); ok && !strings.HasPrefix(text, "{") {
				c.choices = lists.AppendNew(c.choices, text)
			}
		}
	}
}
