package plpgsql

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// outline lists each statement's type and the SQL that it holds.
func outline(block *Block) string {
	var parts []string
	Walk(func(statement Statement) {
		part := strings.TrimPrefix(fmt.Sprintf("%T", statement), "*plpgsql.")
		for _, sql := range Embedded(statement) {
			part += "[" + strings.Join(strings.Fields(sql.Text), " ") + "]"
		}
		parts = append(parts, part)
	}, block)
	return strings.Join(parts, " ")
}

var bodies = map[string]string{
	"#variable_conflict use_column\n<<top>> DECLARE n int not null := 1; BEGIN NULL; END top;":    "Block[1] Simple",
	"begin r.a[1] := case when x then 1 end; \"end\" = 2; end":                                    "Block Assign[1][case when x then 1 end] Assign[2]",
	"begin if case when a then b end then return; elseif c then return 1; end if; end":            "Block If[case when a then b end][c] Return Return[1]",
	"begin case x when 1, 2 then null; end case; end":                                             "Block If[x][1, 2] Simple",
	"begin for i in reverse n..1 by 2 loop exit when i = 3; end loop; end":                        "Block Loop[n][1][2] Exit[i = 3]",
	"begin for a, b in execute q using 1, 2 loop continue; end loop; end":                         "Block Loop[q][1][2] Exit",
	"begin foreach x slice 1 in array xs loop null; end loop; end":                                "Block Loop[xs] Simple",
	"begin select a into strict x, y.z from t; insert into t values (1) returning a into x; end":  "Block Exec[select a from t] Exec[insert into t values (1) returning a]",
	"begin perform f(); execute 'x' into a using b; end":                                          "Block Exec[SELECT f()] Exec['x'][b]",
	"begin return query select 1; return next 2; end":                                             "Block Yield[select 1] Yield[2]",
	"begin raise 'a %', b using hint = c; exception when sqlstate '22012' or x then raise; end":   "Block Raise['a %'][b][c] Raise",
	"declare c cursor (a int) for select a; begin open c(a := 1); fetch c into x; close c; end":   "Block[select a] Open[1] Fetch Simple",
	"begin get diagnostics n = row_count; assert n > 0, 'none'; end -- done":                      "Block Diagnostics Assert[n > 0]['none']",
	"begin create function f() returns int begin atomic select case when a then 1 end; end; end ": "Block Exec[create function f() returns int begin atomic select case when a then 1 end; end]",
}

func TestParse(t *testing.T) {
	for body, want := range bodies {
		block, err := Parse(body)
		if err != nil {
			t.Errorf("%s: %v", body, err)
		} else if got := outline(block); got != want {
			t.Errorf("%s\n got %s\nwant %s", body, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for body, offset := range map[string]int{
		"": 0, "begin null end": 11, "begin if then null; end if; end": 9, "begin loop null; end if; end": 21, "begin end; null": 11, "begin 'open": 0,
		strings.Repeat("begin ", 10_000): 6 * (maxNesting + 1),
	} {
		_, err := Parse(body)
		if syntax, ok := errors.AsType[*Error](err); !ok || syntax.Offset != offset {
			t.Errorf("%.40q gives %#v, want an error at %d", body, err, offset)
		}
	}
}

func FuzzParse(f *testing.F) {
	for body := range bodies {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		block, err := Parse(body)
		if err != nil {
			return
		}
		Walk(func(statement Statement) {
			if at := statement.Bounds(); at.Start < 0 || at.Start > at.End || at.End > len(body) {
				t.Errorf("%T is at %v in %d bytes", statement, at, len(body))
			}
			for _, sql := range Embedded(statement) {
				if sql.Start < 0 || sql.Start+len(sql.Text) > len(body) {
					t.Errorf("%q is at %d in %d bytes", sql.Text, sql.Start, len(body))
				}
			}
		}, block)
	})
}
