package sqlequal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

// compareLiterals reads both literals as the type that either has, since
// Postgres prints the value and not what was written.
func compareLiterals(a, b *term) Verdict {
	if a.text == b.text {
		return Same
	}
	if labels := slices.Concat(a.labels, b.labels); len(labels) > 0 {
		// A label that the enum lacks has been renamed since.
		if slices.Contains(labels, a.text) && slices.Contains(labels, b.text) {
			return Different
		}
		return Unknown
	}
	typ := cmp.Or(a.typ, b.typ, "text")
	x, y := normalize(a.text, typ), normalize(b.text, typ)
	switch {
	case typ == "text" || typ == "character varying" || typ == "character" || typ == "name":
		return Different
	case x == "" || y == "", typ == "jsonpath" && strings.ContainsAny(a.text+b.text, "?("):
		return Unknown
	}
	return verdictOf(x == y)
}

// normalize returns one spelling for each value of a type, or "" if it cannot.
func normalize(text, typ string) string {
	if element, isArray := strings.CutSuffix(typ, "[]"); isArray {
		return normalizeArray(text, element)
	}
	trimmed := strings.ToLower(strings.TrimSpace(text))
	switch typ {
	case "boolean":
		return strconv.FormatBool(strings.HasPrefix(trimmed, "t") || strings.HasPrefix(trimmed, "y") || trimmed == "on" || trimmed == "1")
	case "smallint", "integer", "bigint", "numeric", "real", "double precision":
		if number, _, err := big.ParseFloat(trimmed, 0, 512, big.ToNearestEven); err == nil {
			return number.Text('p', 0)
		}
	case "uuid":
		return strings.NewReplacer("-", "", "{", "", "}", "").Replace(trimmed)
	case "json", "jsonb":
		return normalizeJSON(text)
	case "jsonpath":
		return jsonPathNoise().ReplaceAllString(text, "")
	case "regclass", "regtype", "regconfig", "regproc":
		return strings.TrimPrefix(strings.TrimPrefix(strings.ReplaceAll(trimmed, `"`, ""), "public."), "pg_catalog.")
	case "interval":
		return normalizeInterval(trimmed)
	case "date", "timestamp without time zone", "timestamp with time zone", "time without time zone":
		return normalizeTime(strings.ToUpper(trimmed), typ == "timestamp with time zone")
	}
	return ""
}

// jsonPathNoise is what Postgres adds to a path or drops from it.
var jsonPathNoise = lazy.Compile(`^lax|["\s]`)

func normalizeJSON(text string) string {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return ""
	}
	sorted, _ := json.Marshal(value) // what was decoded can be encoded
	return string(sorted)
}

// arrayElements reads the text form of an array.
func arrayElements(text string) ([]string, bool) {
	var array pgtype.Array[string]
	err := pgtype.NewMap().Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(strings.TrimSpace(text)), &array)
	for i, element := range array.Elements {
		// Postgres drops the spaces and the quotes after a comma, and pgx does not.
		if !strings.Contains(text, `"`+element+`"`) {
			array.Elements[i] = strings.Trim(strings.TrimSpace(element), `"`)
		}
	}
	return array.Elements, err == nil && len(array.Dims) <= 1
}

// spelledOut turns '{a,b}' into ARRAY['a', 'b'], and returns any other term as it is.
func spelledOut(t *term) *term {
	if t.op != opLiteral || strings.Contains(strings.ToLower(t.text), "null") {
		return t
	}
	elements, ok := arrayElements(t.text)
	if !ok {
		return t
	}
	array := node(opArray)
	for _, element := range elements {
		array.args = append(array.args, literal(element, strings.TrimSuffix(t.typ, "[]")))
	}
	return array
}

func normalizeArray(text, elementType string) string {
	elements, ok := arrayElements(text)
	if !ok {
		return ""
	}
	for i, element := range elements {
		elements[i] = cmp.Or(normalize(element, elementType), element)
	}
	return fmt.Sprintf("%q", elements)
}

var (
	intervalPart  = lazy.Compile(`^\s*(?:(-?)(\d+):(\d+)(?::([\d.]+))?|([+-]?\d+)\s*([a-z]+))`)
	intervalUnits = map[string][3]float64{ // in months, days and seconds
		"year yr y": {12, 0, 0}, "month mon": {1, 0, 0}, "week w": {0, 7, 0}, "day d": {0, 1, 0},
		"hour hr h": {0, 0, 3600}, "minute min m": {0, 0, 60}, "second sec s": {0, 0, 1},
	}
)

func normalizeInterval(text string) string {
	number := func(digits string) float64 {
		n, _ := strconv.ParseFloat(digits, 64) // an absent part is 0
		return n
	}
	var total [3]float64
	for text != "" {
		part := intervalPart.FindStringSubmatch(text)
		if part == nil {
			return ""
		}
		text = text[len(part[0]):]
		if part[2] != "" {
			total[2] += number(part[1]+"1") * (number(part[2])*3600 + number(part[3])*60 + number(part[4]))
			continue
		}
		unit := intervalUnit(part[6])
		if unit == [3]float64{} {
			return ""
		}
		for i := range total {
			total[i] += number(part[5]) * unit[i]
		}
	}
	return fmt.Sprint(total)
}

func intervalUnit(word string) [3]float64 {
	if len(word) > 2 {
		word = strings.TrimSuffix(word, "s")
	}
	for spellings, unit := range intervalUnits {
		if slices.Contains(strings.Fields(spellings), word) {
			return unit
		}
	}
	return [3]float64{}
}

// normalizeTime takes a time without a zone to be in UTC, as it is on Supabase.
// One that is printed in another zone shows a server where that does not hold.
func normalizeTime(text string, zoned bool) string {
	text = strings.Replace(text, "T", " ", 1)
	for _, layout := range []string{time.DateOnly, time.DateTime, time.DateTime + "Z07", time.DateTime + "Z07:00", time.TimeOnly, "15:04"} {
		if t, err := time.Parse(layout, text); err == nil {
			if _, offset := t.Zone(); offset != 0 && zoned {
				return ""
			}
			return t.Format("2006-01-02 15:04:05.999999")
		}
	}
	return ""
}
