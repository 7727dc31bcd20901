package sqlvalue

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

// clock is the cause of whatever depends on when a migration runs.
var clock = &Cause{Level: Unknown, Why: "the clock"}

const day = 24 * time.Hour

// A Time is a date or a timestamp, in UTC.
type Time struct {
	time.Time
	typeName string
}

func (t Time) String() string {
	switch t.typeName {
	case "date":
		return t.Format(time.DateOnly)
	case "timestamptz":
		return t.Format("2006-01-02 15:04:05.999999-07")
	}
	return t.Format("2006-01-02 15:04:05.999999")
}

// An interval keeps months apart, since they differ in length.
type interval struct {
	months   int
	duration time.Duration
}

func (i interval) String() string {
	return fmt.Sprintf("%d mons %d seconds", i.months, int(i.duration.Seconds()))
}

var timeFunctions = map[string]builtin{
	"now":                   {0, strict, readClock},
	"clock_timestamp":       {0, strict, readClock},
	"statement_timestamp":   {0, strict, readClock},
	"transaction_timestamp": {0, strict, readClock},
	"current_date":          {0, strict, readClock},
	"current_time":          {0, strict, readClock},
	"current_timestamp":     {0, strict, readClock},
	"localtime":             {0, strict, readClock},
	"localtimestamp":        {0, strict, readClock},
	"make_date": {3, strict, func(a arguments) any {
		return Time{time.Date(a.int(0), time.Month(a.int(1)), a.int(2), 0, 0, 0, 0, time.UTC), "date"}
	}},
	"date_trunc": {2, strict, truncateTime},
	"date_part":  {2, strict, extract},
	"extract":    {2, strict, extract},
	"to_date":    {2, strict, toDate},
	"to_char":    {2, strict, toChar},
}

func readClock(arguments) any { return clock }

// toTime returns a Time, or a *Cause.
func toTime(v Value, typeName string) any {
	t, ok := v.Datum.(Time)
	if !ok {
		if t.Time, ok = parseTime(v.Text()); !ok {
			return Unsupported(fmt.Sprintf("the time %.40q", v.Text()))
		}
	}
	if t.typeName = typeName; typeName == "date" {
		t.Time = t.Truncate(day)
	}
	return t
}

func parseTime(text string) (time.Time, bool) {
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02 15:04:05Z07", time.RFC3339, "2006-1-2", "20060102"} {
		if t, err := time.Parse(layout, strings.TrimSpace(text)); err == nil {
			return t.UTC(), true
		}
	}
	return time.Time{}, false
}

var intervalUnits = map[string]interval{
	"year": {months: 12}, "month": {months: 1}, "mon": {months: 1}, "week": {duration: 7 * day}, "day": {duration: day},
	"hour": {duration: time.Hour}, "minute": {duration: time.Minute}, "second": {duration: time.Second},
}

// parseInterval returns an interval, or a *Cause.
func parseInterval(text string) any {
	var total interval
	words := strings.Fields(strings.ToLower(text))
	for ; len(words) > 1; words = words[2:] {
		count, err := strconv.Atoi(words[0])
		unit, ok := intervalUnits[strings.TrimSuffix(words[1], "s")]
		if err != nil || !ok {
			break
		}
		total = interval{total.months + count*unit.months, total.duration + time.Duration(count)*unit.duration}
	}
	if len(words) > 0 {
		return Unsupported(fmt.Sprintf("the interval %.40q", text))
	}
	return total
}

func (i interval) times(n int) interval {
	return interval{i.months * n, i.duration * time.Duration(n)}
}

func (t Time) plus(i interval) Time {
	// A month after 31 January is the last day of February.
	moved := t.AddDate(0, i.months, 0)
	if moved.Day() != t.Day() {
		moved = moved.AddDate(0, 0, -moved.Day())
	}
	if t.Time = moved.Add(i.duration); t.typeName == "date" {
		t.typeName = "timestamp"
	}
	return t
}

// operateOnTime returns nil when neither side is a time or an interval.
func operateOnTime(operator string, left, right Value) any {
	sign := map[string]int{"+": 1, "-": -1}[operator]
	count, isCount := right.Int()
	switch l := left.Datum.(type) {
	case Time:
		if other, ok := right.Datum.(Time); ok && sign < 0 && l.typeName == "date" {
			return int(l.Sub(other.Time) / day)
		}
		if isCount && sign != 0 {
			return Time{l.AddDate(0, 0, sign*int(count)), l.typeName}
		}
		if length, ok := parseInterval(right.Text()).(interval); ok && sign != 0 {
			return l.plus(length.times(sign))
		}
	case interval:
		if isCount && operator == "*" {
			return l.times(int(count))
		}
	default:
		if _, ok := right.Datum.(interval); ok && operator == "*" {
			return operateOnTime(operator, right, left)
		}
	}
	return nil
}

func truncateTime(a arguments) any {
	t, ok := a[1].Datum.(Time)
	if !ok {
		return Unsupported("date_trunc")
	}
	year, month, date := t.Date()
	switch strings.ToLower(a.text(0)) {
	case "year":
		month, date = 1, 1
	case "quarter":
		month, date = month-(month-1)%3, 1
	case "month":
		date = 1
	case "week":
		date -= (int(t.Weekday()) + 6) % 7
	case "day":
	default:
		return Unsupported("date_trunc")
	}
	if t.typeName == "date" {
		t.typeName = "timestamptz"
	}
	return Time{time.Date(year, month, date, 0, 0, 0, 0, time.UTC), t.typeName}
}

func (t Time) fields() map[string]int {
	isoYear, week := t.ISOWeek()
	return map[string]int{
		"year": t.Year(), "quarter": (int(t.Month()) + 2) / 3, "month": int(t.Month()), "day": t.Day(), "week": week,
		"isoyear": isoYear, "hour": t.Hour(), "minute": t.Minute(), "second": t.Second(), "epoch": int(t.Unix()),
	}
}

func extract(a arguments) any {
	if t, ok := a[1].Datum.(Time); ok {
		if n, ok := t.fields()[strings.ToLower(a.text(0))]; ok {
			return float64(n)
		}
	}
	return Unsupported("extract")
}

var (
	timePattern   = lazy.Compile(`(?i)"[^"]*"|yyyy|iyyy|hh24|mm|dd|mi|ss|iw|[a-z]`)
	numberPattern = lazy.Compile(`(?i)^fm0+$`)
	patternFields = map[string]string{
		"yyyy": "year", "iyyy": "isoyear", "q": "quarter", "mm": "month", "iw": "week", "dd": "day", "hh24": "hour", "mi": "minute", "ss": "second",
	}
)

func toChar(a arguments) any {
	if n, ok := a[0].Int(); ok && numberPattern.MatchString(a.text(1)) {
		return fmt.Sprintf("%0*d", len(a.text(1))-len("fm"), n)
	}
	t, supported := a[0].Datum.(Time)
	fields := t.fields()
	text := timePattern().ReplaceAllStringFunc(a.text(1), func(pattern string) string {
		if pattern[0] == '"' {
			return strings.Trim(pattern, `"`)
		}
		field, ok := patternFields[strings.ToLower(pattern)]
		supported = supported && ok
		return fmt.Sprintf("%0*d", min(2, len(pattern)), fields[field])
	})
	if !supported {
		return Unsupported("this pattern of to_char")
	}
	return text
}

var dateLayout = strings.NewReplacer("YYYY", "2006", "MM", "01", "DD", "02", "_", " ")

func toDate(a arguments) any {
	// Go reads "_2" as a padded day.
	t, err := time.Parse(dateLayout.Replace(strings.ToUpper(a.text(1))), strings.ReplaceAll(a.text(0), "_", " "))
	if err != nil {
		return Unsupported("this pattern of to_date")
	}
	return Time{t, "date"}
}
