package app

import (
	"hash/crc32"
	"iter"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
)

// marks say what a search of its bytes finds in a file, so that most files need no parsing.
type marks struct {
	traits
	// words holds the frameworks' marker words that it contains.
	words []string
	// layers are the data layers, unread by us, that it imports.
	layers []mention
	// imported and exported are the parts of its import and export statements that hold names.
	imported, exported string
	importedSketch     sketch
}

// traits are the marks that a job may ask about. They are zero for a file that is not checked.
type traits struct {
	isSource bool
	// calls: it may use the database.
	calls bool
	// clients: it may make or pass on a client.
	clients bool
	// clientOnly: it opens with "use client".
	clientOnly bool
}

func (t traits) String() string {
	spelled := []byte("----")
	for i, has := range []bool{t.isSource, t.calls, t.clients, t.clientOnly} {
		if has {
			spelled[i] = '+'
		}
	}
	return string(spelled)
}

type mention struct {
	name   string
	offset int
}

var (
	useClient = lazy.Compile(`\A(?:\s|//.*|/\*(?s:.*?)\*/)*["']use client["']`)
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
	found := marks{traits: traits{
		isSource: true,
		calls:    hasCallSite(text),
		clients:  containsAny(text, "upabase", "SUPABASE", "Client", "Context", "export *", "export {", "module.exports"),
	}}
	if head := text[:min(len(text), maxDirectiveOffset)]; strings.Contains(head, "use client") {
		found.clientOnly = useClient.MatchString(head)
	}
	for _, word := range words {
		if strings.Contains(text, word) {
			found.words = append(found.words, word)
		}
	}
	found.layers = importedLayers(text)
	found.imported, found.exported = clauses(text, "import ", `"'`)+requireClauses(text), clauses(text, "export ", "(=;<")
	found.importedSketch = sketchOf(found.imported)
	return found
}

// maxClause is longer than any list of imported or exported names.
const maxClause = 1 << 14

// clauses joins what follows a keyword at the start of a statement, up to one of some characters.
func clauses(text, keyword, ends string) string {
	var all strings.Builder
	for rest := text; ; {
		before, after, found := strings.Cut(rest, keyword)
		if !found {
			return all.String()
		}
		if rest = after; before != "" && !strings.ContainsAny(before[len(before)-1:], "\n\t ;}") {
			continue
		}
		end := strings.IndexAny(after[:min(len(after), maxClause)], ends)
		if end < 0 {
			end = min(len(after), maxClause)
		}
		all.WriteString(after[:end] + " ")
		rest = after[end:]
	}
}

// requireClauses joins the patterns that require() and import() are assigned to.
func requireClauses(text string) string {
	var all strings.Builder
	for _, call := range []string{"= require(", "= await import("} {
		for piece := range strings.SplitAfterSeq(text, call) {
			if start := strings.LastIndex(piece, "const "); start >= 0 && strings.HasSuffix(piece, call) && len(piece)-start < maxClause {
				all.WriteString(piece[start:])
			}
		}
	}
	return all.String()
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

func markerWords(frameworks []framework) (words []string) {
	for _, f := range frameworks {
		words = append(words, f.words...)
	}
	return words
}

// survey searches every source file, and returns a gap for each that cannot be read.
func (p *program) survey() (gaps []finding.Gap) {
	found, failures := make([]marks, len(p.sources)), make([]error, len(p.sources))
	words := markerWords(p.frameworks)
	inParallel(p.sources, func(i int, path string) {
		found[i], failures[i] = source.Fact(p.tree, "marks", path, func(text string) marks { return markText(text, words) })
	})
	p.surveyed, p.marks = found, make(map[string]marks, len(p.sources))
	for i, path := range p.sources {
		p.marks[path] = found[i]
		gaps = append(gaps, (&parsedFile{err: failures[i]}).gaps(path)...)
	}
	return gaps
}

// marked lists the source files that contain one of some marker words.
func (p *program) marked(words ...string) (paths []string) {
	for i, path := range p.sources {
		if slices.ContainsFunc(words, p.surveyed[i].has) {
			paths = append(paths, path)
		}
	}
	return paths
}

// importersOf lists the source files that import a name.
func (p *program) importersOf(name string) (files []string) {
	bits := bitsOf(name)
	for i := range p.surveyed {
		if found := &p.surveyed[i]; found.importedSketch.has(bits[0]) && found.importedSketch.has(bits[1]) && containsWord(found.imported, name) {
			files = append(files, p.sources[i])
		}
	}
	return files
}

// A sketch has two bits for each name in a text, which shows at once that most names are not there.
type sketch [8]uint64

func bitsOf(name string) [2]uint32 {
	const size = uint32(len(sketch{}) * 64)
	hash := crc32.ChecksumIEEE([]byte(name))
	return [2]uint32{hash % size, hash / size % size}
}

func sketchOf(clauses string) (s sketch) {
	for name := range namesIn(clauses) {
		for _, bit := range bitsOf(name) {
			s[bit/64] |= 1 << (bit % 64)
		}
	}
	return s
}

func (s *sketch) has(bit uint32) bool { return s[bit/64]&(1<<(bit%64)) != 0 }

func namesIn(clauses string) iter.Seq[string] {
	return strings.FieldsFuncSeq(clauses, func(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) })
}
