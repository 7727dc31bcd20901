package postgrest

import (
	"strings"
	"testing"
)

// A parser may drop what it does not understand, but must not invent a name.
func FuzzParseSelect(f *testing.F) {
	for _, seed := range []string{"*, id", "key:id::text,a->b->>c", `"odd, name"`, "by:users!inner!fk(name,...orgs(*))", "a((", "n:count(),x.sum()", "id,\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var check func(items []Item)
		check = func(items []Item) {
			for _, item := range items {
				if item.Name == "" || !strings.Contains(withoutSpace(text), item.Name) || !item.IsEmbed && item.Items != nil {
					t.Errorf("%q gives %+v", text, item)
				}
				check(item.Items)
			}
		}
		check(ParseSelect(text))
	})
}

func FuzzParseFilters(f *testing.F) {
	for _, seed := range []string{"a.eq.1,not.and(b.gt.2,or(c.in.(1,2)))", `author."a b"->x`, "author(name)", "and(and(", "\x00.eq.1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range append(ParseField(text), ParseConditions(text)...) {
			squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
			if name == "" || !strings.Contains(squeeze(text), squeeze(name)) {
				t.Errorf("%q gives %q", text, name)
			}
		}
	})
}
