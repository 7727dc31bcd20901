package upgrade

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// A snapshot holds the project's tables by OID, which follows a rename.
type snapshot map[uint32]*table

type table struct {
	name    catalog.Name
	columns []*column
	rows    int
}

type column struct {
	number int16 // which follows a rename too
	name   string
	isKey  bool
	values []value
}

// A value is what a cell holds, whichever of several types it is stored as.
type value struct {
	text string
	null bool
	// label is the OID of an enum's label, which follows a rename.
	label string
}

func (v value) same(other value) bool {
	return v.null == other.null && v.text == other.text || v.label != "" && v.label == other.label
}

// A partition's rows count as its parent's. The sandbox's and the extensions' tables hold none of ours.
const columnsSQL = `
select c.oid, n.nspname::text, c.relname::text, a.attnum, a.attname::text, t.typcategory::text, t.typname::text,
  exists (select from pg_catalog.pg_index i where i.indrelid = c.oid and i.indisprimary and a.attnum = any (i.indkey))
from pg_catalog.pg_class c
join pg_catalog.pg_namespace n on n.oid = c.relnamespace
join pg_catalog.pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped and a.attgenerated = ''
join pg_catalog.pg_type t on t.oid = a.atttypid
where c.relkind in ('r', 'p') and not c.relispartition and c.relpersistence <> 't' and c.oid >= 16384 and n.nspname <> all ($1)
order by c.oid, a.attnum`

func read(ctx context.Context, conn *pgx.Conn, skippedSchemas []string) (snapshot, error) {
	s := snapshot{}
	var order []uint32
	lists := map[uint32][]string{}
	var oid uint32
	var name catalog.Name
	var c column
	var category, typeName string
	rows, _ := conn.Query(ctx, columnsSQL, pgx.QueryExecModeExec, skippedSchemas) // ForEachRow returns the error
	_, err := pgx.ForEachRow(rows, []any{&oid, &name.Schema, &name.Name, &c.number, &c.name, &category, &typeName, &c.isKey}, func() error {
		if s[oid] == nil {
			s[oid], order = &table{name: name}, append(order, oid)
		}
		own := c
		s[oid].columns, lists[oid] = append(s[oid].columns, &own), append(lists[oid], spell("t."+sqlast.QuoteIdent(c.name), category, typeName))
		return nil
	})
	if err != nil || len(order) == 0 {
		return s, err
	}
	var sql strings.Builder
	for _, oid := range order {
		fmt.Fprintf(&sql, "select %s from %s as t;\n", strings.Join(lists[oid], ", "), sqlast.Quoted(s[oid].name))
	}
	results, err := conn.PgConn().Exec(ctx, sql.String()).ReadAll()
	for i, result := range results {
		t := s[order[i]]
		t.rows = len(result.Rows)
		for _, fields := range result.Rows {
			for n, c := range t.columns {
				c.values = append(c.values, value{canonical(string(fields[2*n])), fields[2*n] == nil, string(fields[2*n+1])})
			}
		}
	}
	return s, err
}

// spell returns a column's text, in a form that a change to a like type leaves alone, and its label's OID.
func spell(name, category, typeName string) string {
	switch {
	case category == "E":
		return fmt.Sprintf("%[1]s::text, (select oid from pg_catalog.pg_enum where enumtypid = pg_typeof(%[1]s) and enumlabel = %[1]s::text)", name)
	case typeName == "json":
		name += "::jsonb"
	case typeName == "date" || typeName == "timestamp":
		name += "::timestamptz"
	}
	return name + "::text, null"
}

var decimal = lazy.Compile(`^-?[0-9]+\.[0-9]+$`)

// canonical makes 5, 5.0 and 5.00 one number.
func canonical(text string) string {
	if decimal.MatchString(text) {
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

func (t *table) keyColumns() []*column {
	return lists.Filter(t.columns, func(c *column) bool { return c.isKey })
}

func keyOf(columns []*column, row int) string {
	var key strings.Builder
	for _, c := range columns {
		key.WriteString(c.values[row].text + "\x00")
	}
	return key.String()
}

// dropRowsOf removes the rows that an earlier snapshot had, which the migrations seeded.
func (s snapshot) dropRowsOf(earlier snapshot) {
	for oid, t := range s {
		old := earlier[oid]
		if old == nil || old.rows == 0 {
			continue
		}
		oldKey, key := old.keyColumns(), t.keyColumns()
		if len(key) == 0 {
			oldKey, key = old.columns, t.columns
		}
		seeded := map[string]bool{}
		for row := range old.rows {
			seeded[keyOf(oldKey, row)] = true
		}
		var kept []int
		for row := range t.rows {
			if !seeded[keyOf(key, row)] {
				kept = append(kept, row)
			}
		}
		for _, c := range t.columns {
			for i, row := range kept {
				c.values[i] = c.values[row]
			}
			c.values = c.values[:len(kept)]
		}
		t.rows = len(kept)
	}
}
