package dbtypes

import (
	"testing"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

func FuzzCompare(f *testing.F) {
	f.Add(`public: { Tables: { notes: { Row: { id: string | null; "a b"?: 'x' } } }; Views: { [_ in never]: never }; Functions: {}; Enums: {} } }`)
	f.Add(`public: { Tables: { notes: {{{{ /* `)
	c := catalog.New()
	name := catalog.Name{Schema: "public", Name: "notes"}
	c.Relations[name] = &catalog.Relation{Name: name, Kind: catalog.Table, Columns: []*catalog.Column{{Name: "id", Type: "bigint"}}}
	f.Fuzz(func(t *testing.T, body string) {
		text := "export type Database = {" + body
		file := Parse("types.ts", text)
		if file == nil {
			return
		}
		for _, d := range file.Compare(c) {
			if d.At.File != "types.ts" || d.At.Start > d.At.End || d.At.End > len(text) {
				t.Errorf("%q lies at %+v", d.Text, d.At)
			}
		}
	})
}
