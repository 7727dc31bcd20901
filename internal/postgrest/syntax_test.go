package postgrest

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseSelect(t *testing.T) {
	for text, want := range map[string][]Item{
		"*, id":                           {{Name: Star}, {Name: "id"}},
		"key:id::text, a->b->>c, tags->0": {{Name: "id", Alias: "key"}, {Name: "a"}, {Name: "tags"}},
		`"odd, name", first-name, größe`:  {{Name: "odd, name"}, {Name: "first-name"}, {Name: "größe"}},
		"count, n:count(), total.sum()":   {{Name: "total"}},
		"id, \x00, title_\x00, (":         {{Name: "id"}},
		"orders(count), tags()":           {{Name: "orders", IsEmbed: true}, {Name: "tags", IsEmbed: true}},
		"by:users!inner!author_id (\n name, ...orgs!left(*) )": {{
			Name: "users", Alias: "by", IsEmbed: true, Hint: "author_id", Inner: true,
			Items: []Item{{Name: "name"}, {Name: "orgs", IsEmbed: true, Items: []Item{{Name: Star}}}},
		}},
	} {
		if diff := cmp.Diff(want, ParseSelect(text)); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestParseField(t *testing.T) {
	for text, want := range map[string][]string{
		"id":                {"id"},
		"meta->a->>b.c":     {"meta"},
		`author.org."a b"`:  {"author", "org", "a b"},
		"author(last_name)": {"author", "last_name"},
		"name_\x00":         nil,
	} {
		if diff := cmp.Diff(want, ParseField(text)); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestParseConditions(t *testing.T) {
	for text, want := range map[string][]string{
		"a.eq.1, b.not.is.null":                           {"a", "b"},
		"a.in.(1,x.eq.2),not.and(b.gt.\x00,or(c.lt.1))":   {"a", "b", "c"},
		`a.cs.{x,y.eq.1},b.eq."p,q.eq.1",m->>k.ilike.*a*`: {"a", "b", "m"},
		"\x00.eq.1,name.ilike.%a, b.c%,\x00":              {"name"},
	} {
		if diff := cmp.Diff(want, ParseConditions(text)); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestNestingIsBounded(t *testing.T) {
	depth := 0
	for items := ParseSelect(strings.Repeat("a(", 500) + strings.Repeat(")", 500)); len(items) > 0; items = items[0].Items {
		depth++
	}
	if depth != maxDepth {
		t.Errorf("read %d levels, want %d", depth, maxDepth)
	}
}
