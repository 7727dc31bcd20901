package sqlast

import (
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"
	"google.golang.org/protobuf/proto"
)

func FuzzDecodeAgreesWithProtobuf(f *testing.F) {
	for _, sql := range []string{
		``,
		`select 'a<\"é', E'\t\b\x01', 0, -1, 1.5, true, false, '', null, b'01', a::int[] from f() where x in (1)`,
		`select distinct $1, count(*) over (rows 1 preceding) from a join b using (c) group by rollup (d) limit 1 for update`,
		`create function f(a int = 1) returns table (b text) set x = '' begin atomic select 1; end; do $$ $$`,
		`create table t (a int references b on delete cascade, like c including all, exclude (a with =)) partition by hash (a)`,
		`create aggregate a(*) (sfunc = x); comment on table t is ''; comment on table t is null; grant all (a) on t to public`,
		`merge into t using s on true when matched then delete; select json_value(a, '$') from json_table(b, '$' columns (c int))`,
		`create foreign table t () server s; create trigger a before insert on t execute function f('x', 1); fetch all from c`,
	} {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		if Guard(sql) != nil {
			return
		}
		want, err := pg.Parse(sql)
		if err != nil {
			return
		}
		json, _ := parser.ParseToJSON(sql) // it has just parsed
		got, err := decodeTree(json)
		if err != nil || !proto.Equal(got, want) {
			t.Errorf("decoded %v, %v\nwant %v", got, err, want)
		}
	})
}
