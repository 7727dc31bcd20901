package sqlast

import (
	"slices"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
)

func TestExpressionRoundTrip(t *testing.T) {
	const sql = `a = ANY(SELECT b::uuid FROM s."T" WHERE f(c))`
	expr, err := ParseExpr(sql + " -- why")
	if err != nil {
		t.Fatal(err)
	}
	if got := DeparseExpr(expr); got != `a = ANY (SELECT b::uuid FROM s."T" WHERE f(c))` {
		t.Errorf("printed %s", got)
	}
	var columns []string
	for _, ref := range Find[*pg.ColumnRef](expr) {
		columns = append(columns, Strings(ref.Fields)...)
	}
	if !slices.Equal(columns, []string{"a", "b", "c"}) || len(Find[*pg.TypeName](expr)) != 1 {
		t.Errorf("walk found %v", columns)
	}
}

func TestParseExprRefusesMore(t *testing.T) {
	for _, sql := range []string{"", "1); select (2", "1), (2", "a\x00b"} {
		if _, err := ParseExpr(sql); err == nil {
			t.Errorf("accepted %q", sql)
		}
	}
}

func TestQuoting(t *testing.T) {
	for name, want := range map[string]string{"a_1": "a_1", "name": "name", "user": `"user"`, "A": `"A"`, "1a": `"1a"`, `a"b`: `"a""b"`} {
		if got := QuoteIdent(name); got != want {
			t.Errorf("QuoteIdent(%q) = %s", name, got)
		}
	}
	if got := QuoteLiteral(`it's \`); got != `E'it''s \\'` {
		t.Errorf("QuoteLiteral = %s", got)
	}
	if !slices.IsSorted(keywords) {
		t.Error("keywords are not sorted")
	}
}

func TestBuiltinType(t *testing.T) {
	for written, want := range map[string]string{
		"int":                       "integer",
		"varchar(20)[][]":           "character varying(20)[]",
		"decimal(10)":               "numeric(10,0)",
		"timestamptz(3)":            "timestamp(3) with time zone",
		"char":                      "character(1)",
		"_text":                     "text[]",
		"interval day to second(2)": "interval day to second(2)",
		"public.text":               "",
		"app_role":                  "",
	} {
		expr, err := ParseExpr("null::" + written)
		if got := BuiltinType(expr.GetTypeCast().GetTypeName(), true); err != nil || got != want {
			t.Errorf("%s is %q, want %q (%v)", written, got, want, err)
		}
	}
}

func TestExprName(t *testing.T) {
	for sql, want := range map[string]string{
		"t.a::text": "a", "1::int": "int4", "s.f(a)": "f", "a + 1": "", "(select max(a))": "max",
		"case when a then b end": "case", "greatest(1, 2)": "greatest", "(a).b[1]": "b", "current_date": "current_date",
	} {
		expr, err := ParseExpr(sql)
		if got := ExprName(expr); err != nil || got != want {
			t.Errorf("%s is named %q, want %q (%v)", sql, got, want, err)
		}
	}
}
