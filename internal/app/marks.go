package app

import (
	"regexp"
	"slices"
	"strings"
)

// marks say what a search of its bytes finds in a file, so that most files need no parsing.
type marks struct {
	// calls: it may use the database.
	calls bool
	// clients: it may make or pass on a client.
	clients bool
	// clientOnly: it opens with "use client".
	clientOnly bool
	// words holds the frameworks' marker words that it contains.
	words []string
	// layers are the data layers, unread by us, that it imports.
	layers []mention
	err    error
}

type mention struct {
	name   string
	offset int
}

var (
	useClient = regexp.MustCompile(`\A(?:\s|//.*|/\*(?s:.*?)\*/)*["']use client["']`)
	// builtinFrom are the classes whose from() is no query.
	builtinFrom = []string{"Array", "Buffer", "Readable", "Decimal", "Stream"}
	sqlMarkers  = []string{".query(", ".query<", "sql`", "sql<", "$queryRaw", "$executeRaw", ".unsafe(", ".queryObject", ".queryArray", "sql.raw("}
	// unreadLayers build their queries in ways that are not followed.
	unreadLayers = []string{
		"kysely", "drizzle-orm", "@prisma/client", "knex", "typeorm", "sequelize", "@mikro-orm/core",
		"@refinedev/supabase", "ra-supabase", "ra-supabase-core", "@raphiniert/ra-data-postgrest", "@powersync/web",
	}
)

// maxDirectiveOffset is how far into a file "use client" is looked for.
const maxDirectiveOffset = 4096

func markText(text string, words []string) marks {
	found := marks{
		calls:   hasCallSite(text),
		clients: containsAny(text, "upabase", "SUPABASE", "Client", "Context", "export *", "export {", "module.exports"),
	}
	if head := text[:min(len(text), maxDirectiveOffset)]; strings.Contains(head, "use client") {
		found.clientOnly = useClient.MatchString(head)
	}
	for _, word := range words {
		if strings.Contains(text, word) {
			found.words = append(found.words, word)
		}
	}
	found.layers = importedLayers(text)
	return found
}

func importedLayers(text string) (layers []mention) {
	for offset := 0; ; {
		i := strings.Index(text[offset:], " from ")
		if i < 0 || offset+i+len(" from x") > len(text) {
			return layers
		}
		start := offset + i
		offset = start + len(" from x")
		end := strings.IndexAny(text[offset:min(offset+64, len(text))], `"'`)
		if end < 0 || !strings.ContainsAny(text[offset-1:offset], `"'`) {
			continue
		}
		line := text[strings.LastIndexByte(text[:start], '\n')+1 : start]
		if name := text[offset : offset+end]; slices.Contains(unreadLayers, name) && !strings.HasPrefix(line, "import type") {
			layers = append(layers, mention{strings.Clone(name), offset})
		}
	}
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func hasCallSite(text string) bool {
	if containsAny(text, ".rpc(", ".rpc<", "auth.admin") {
		return true
	}
	for rest := text; ; {
		before, after, found := strings.Cut(rest, ".from")
		if !found {
			break
		}
		isCall := strings.HasPrefix(after, "(") || strings.HasPrefix(after, "<")
		if isCall && !slices.ContainsFunc(builtinFrom, func(name string) bool { return strings.HasSuffix(before, name) }) {
			return true
		}
		rest = after
	}
	return containsAny(text, sqlMarkers...) && containsAny(text, "select ", "SELECT", "insert into", "INSERT", "update ", "UPDATE", "delete from", "DELETE FROM")
}

func (k marks) has(word string) bool { return slices.Contains(k.words, word) }

// survey searches every source file.
func (m *machine) survey() {
	var words []string
	for _, f := range m.frameworks {
		words = append(words, f.words...)
	}
	found := make([]marks, len(m.Sources))
	inParallel(m.Sources, func(i int, path string) {
		text, err := m.Tree.Text(path)
		found[i] = markText(text, words)
		found[i].err = err
	})
	for i, path := range m.Sources {
		m.marks[path] = found[i]
	}
}

// marked lists the source files that contain one of some marker words.
func (m *machine) marked(words ...string) (paths []string) {
	for _, path := range m.Sources {
		if slices.ContainsFunc(words, m.marks[path].has) {
			paths = append(paths, path)
		}
	}
	return paths
}
