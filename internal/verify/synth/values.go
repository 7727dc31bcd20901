package synth

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
)

const (
	uuidLength = 36
	past       = "2025-01-15 09:30:15+00"
	future     = "2099-01-15 09:30:15+00"
	// longestText bounds the texts made to reach a check's least length.
	longestText = 4096
)

// tokenPattern finds the word that makes a generated text unique.
var tokenPattern = lazy.Compile(`zq[a-z]{6}`)

func hash(seed string) uint64 {
	sum := sha256.Sum256([]byte(seed))
	return binary.BigEndian.Uint64(sum[:])
}

func uuidFor(seed string) string {
	b := sha256.Sum256([]byte(seed))
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}

func tokenFor(seed string) string {
	token := []byte("zq")
	for n := hash(seed); len(token) < 8; n /= 26 {
		token = append(token, byte('a'+n%26))
	}
	return string(token)
}

// candidates lists values for the column in its table's nth row, the likeliest first.
func (c *column) candidates(n int) []string {
	all := c.scalars(n)
	if c.kind.dimensions > 0 {
		for i, element := range all {
			all[i] = `{"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(element) + `"}`
		}
		all = slices.Concat(all, []string{"{}"}, c.literals)
	}
	switch {
	case c.plain != nil && !c.plain.Null:
		all = slices.Insert(all, 0, c.plain.Text)
	case c.preset != nil && !c.table.inUniqueKey(c.Name) && (!c.kind.isNumber() || c.table.PolicySource.Mentions(c.Name)) && c.preset.Text != "":
		all = slices.Insert(all, 0, c.preset.Text)
	case c.preset != nil:
		all = append(all, c.preset.Text)
	}
	return lists.AppendNew(nil, all...)
}

func (c *column) scalars(n int) []string {
	seed := fmt.Sprint(c.table.Name, ".", c.Name, " ", n)
	switch kind := c.kind; {
	case len(kind.labels) > 0:
		return slices.Clone(kind.labels)
	case len(c.choices) > 0:
		return slices.Clone(c.choices)
	case kind.isText():
		return c.texts(seed)
	case kind.isNumber():
		return c.numbers(n)
	case kind.isTime():
		return c.times(n)
	case kind.base == "uuid":
		return append([]string{uuidFor(seed)}, c.literals...)
	case kind.base == "json" || kind.base == "jsonb":
		return c.documents(tokenFor(seed))
	}
	return append(c.kind.samples(n, seed), c.literals...)
}

// shapes gives columns with well-known names the form that triggers and applications expect.
var shapes = []struct {
	names  wordList
	format string
}{
	{words(`email`), "%s@example.com"},
	{words(`url|uri|link|website|href|endpoint`), "https://example.com/%s"},
	{words(`slug|handle|username|key|code|token|subdomain|id|path|sku`), "%s"},
	{words(`domain|host|hostname`), "%s.example.com"},
	{words(`timezone|time_zone|tz`), "UTC%.0s"},
	{words(`currency`), "USD%.0s"},
	{words(`locale|language|lang`), "en%.0s"},
}

func (c *column) texts(seed string) []string {
	token := tokenFor(seed)
	var all []string
	for _, shape := range shapes {
		if shape.names.in(c.Name) {
			all = append(all, fmt.Sprintf(shape.format, token))
		}
	}
	// Mixed case and some length show whether a later migration folds or cuts it.
	all = append(all, "Sample "+token+" Text, Made Up For This Row", token, strings.ToUpper(token))
	random := rand.New(rand.NewPCG(hash(seed), 0))
	for _, pattern := range c.patterns {
		for _, repeats := range []int{8, 2, 24, 48} {
			all = append(all, matchFor(pattern, repeats, random))
		}
	}
	hex := strings.Repeat(fmt.Sprintf("%x", sha256.Sum256([]byte(seed))), longestText/64)
	for _, literal := range c.literals {
		if length, err := strconv.Atoi(literal); err == nil && 0 < length && length < longestText {
			all = append(all, (token + hex)[:length], (token + hex)[:length+1], hex[:length], strings.ToUpper(token[2:] + hex)[:length])
		}
	}
	all = slices.Concat(all, c.literals, []string{token + "@example.com", "https://example.com/" + token})
	if limit := c.kind.length; limit > 0 {
		all = append(all, token[max(0, len(token)-limit):])
		all = slices.DeleteFunc(all, func(text string) bool { return len(text) > limit })
	}
	return all
}

func (c *column) numbers(n int) []string {
	var all []string
	whole := strings.Contains(c.kind.base, "int") || c.kind.length > 0 && c.kind.scale == 0
	switch {
	case slices.Contains(c.table.primaryKey, c.Name) || c.Identity != "":
		// Far above any sequence, and unlike other tables' keys.
		all = append(all, strconv.Itoa(9000+int(hash(c.table.Name.String())%200)*100+n))
	case !whole:
		all = append(all, fmt.Sprintf("%d.25", 10+n))
	}
	all = append(all, strconv.Itoa(110+n), strconv.Itoa(10+n), strconv.Itoa(n), "1", "0", "2")
	for _, literal := range c.literals {
		if bound, err := strconv.ParseInt(literal, 10, 64); err == nil {
			for _, near := range []int64{bound + int64(n), bound, bound + 1, bound - 1} {
				all = append(all, strconv.FormatInt(near, 10))
			}
		} else {
			all = append(all, literal)
		}
	}
	if !whole {
		all = append(all, "0.5")
	}
	if c.kind.base != "numeric" || c.kind.length == 0 {
		return all
	}
	return slices.DeleteFunc(all, func(number string) bool {
		digits, _, _ := strings.Cut(strings.TrimLeft(number, "-0"), ".")
		return len(digits) > c.kind.length-c.kind.scale
	})
}

func (c *column) times(n int) []string {
	on := func(year int, later time.Duration) string {
		day := time.Date(year, time.January, 1+n, 9, 30, 15, 0, time.UTC).Add(later)
		if c.kind.base == "date" {
			return day.Format(time.DateOnly)
		}
		return day.Format(time.DateTime) + "+00"
	}
	all := []string{on(2025, 0), on(2099, 0), on(1990, 0)}
	// These are for checks that bound a span.
	for _, later := range []time.Duration{24 * time.Hour, 30 * time.Minute, time.Minute} {
		all = append(all, on(2025, later))
	}
	// The end of a term stays near its start, because a trigger may make a row for each week between.
	if spanEnd.in(c.Name) {
		all[0], all[3] = all[3], all[0]
		all[1], all[3] = all[3], all[1]
	} else if expiryColumn.in(c.Name) {
		all[0], all[1] = all[1], all[0]
	}
	return slices.Concat(all, lists.Filter(c.literals, func(literal string) bool {
		return strings.Contains(literal, "-")
	}))
}

func (c *column) documents(token string) []string {
	all := []string{`{"note": "` + token + `"}`, `["` + token + `"]`, "{}", "[]"}
	for _, value := range []any{token, 1, []any{}, map[string]any{}} {
		object := map[string]any{}
		for _, key := range c.literals {
			if !slices.Contains([]string{"object", "array", "string", "number", "boolean"}, key) {
				object[key] = value
			}
		}
		text, _ := json.Marshal(object) // it holds only JSON's own types
		all = append(all, string(text))
	}
	return append(all, `[{}]`, `"`+token+`"`, "1")
}

// samples covers the rarer types. Postgres tries each, so one that is unknown gets a few guesses.
func (t valueType) samples(n int, seed string) []string {
	token := tokenFor(seed)
	switch base, _, _ := strings.Cut(t.base, " "); base {
	case "boolean":
		return []string{"false", "true"}
	case "time":
		return []string{fmt.Sprintf("09:%02d", n%60), fmt.Sprintf("17:%02d", n%60)}
	case "interval":
		return []string{fmt.Sprintf("%d hours", n), "30 days"}
	case "bytea":
		sum := sha256.Sum256([]byte(seed))
		return []string{fmt.Sprintf(`\x%x`, sum), fmt.Sprintf(`\x%x`, sum[:16]), fmt.Sprintf(`\x%x`, sum[:12]), fmt.Sprintf(`\x%x%[1]x`, sum)}
	case "inet", "cidr":
		return []string{fmt.Sprintf("192.0.2.%d", n%255)}
	case "macaddr", "macaddr8":
		return []string{fmt.Sprintf("02:00:00:00:00:%02x", n%255)}
	case "bit":
		return []string{strings.Repeat("1", max(t.length, 1))}
	case "vector", "halfvec":
		return []string{"[1" + strings.Repeat(",0", max(t.length, 1)-1) + "]"}
	case "geometry", "geography":
		return []string{"POINT(1 2)"}
	case "record":
		return []string{"(" + strings.Repeat(",", max(t.length, 1)-1) + ")"}
	case "daterange", "tsrange", "tstzrange":
		return []string{fmt.Sprintf("[%d-01-01,%[1]d-01-02)", 2025+n)}
	}
	return []string{token, fmt.Sprintf("[%d,%d)", 2*n, 2*n+1), "(1,2)", "((0,0),(1,1))", "<(0,0),1>", "a=>b", "{}", "1"}
}
