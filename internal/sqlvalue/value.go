// Package sqlvalue holds SQL values, with the operators, casts and built-in
// functions that need no database.
//
// Every value says how far it can be trusted. What is not implemented gives an
// unknown value, and what Postgres would refuse gives a failed one, so nothing
// here returns an error.
package sqlvalue

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Hole stands for the unknown part of a text. It is a valid SQL name.
const Hole = "rlsvet_unknown"

// maxSize bounds the bytes of a text and the elements of an array or a series.
const maxSize = 4 << 20

// A Value is a datum and the trust in it. The zero Value is NULL.
type Value struct {
	// Datum is nil, bool, int64, float64, string, Array, Record, Reg, Time, interval or JSON.
	Datum any
	Cause *Cause
}

// An Array of several dimensions is an array of arrays.
type Array []Value

// A Record is a row held as one value.
type Record struct {
	Names  []string
	Values []Value
}

// A Reg is an OID that prints as the name of its object, as a regclass does.
type Reg struct {
	OID int64
	// Name is asked each time, since it depends on the search path of that moment.
	Name func() string
}

// Of makes a value from a datum, an int, a []string, a Value, or a *Cause.
func Of(datum any) Value {
	switch d := datum.(type) {
	case Value:
		return d
	case *Cause:
		return Value{Cause: d}
	case int:
		return Value{Datum: int64(d)}
	case []string:
		array := make(Array, len(d))
		for i, text := range d {
			array[i].Datum = text
		}
		return Value{Datum: array}
	case string:
		if len(d) > maxSize {
			return Value{Cause: tooLarge}
		}
	case JSON:
		if len(d) > maxSize {
			return Value{Cause: tooLarge}
		}
	}
	return Value{Datum: datum}
}

// With adds doubts to a value.
func (v Value) With(causes ...*Cause) Value {
	v.Cause = Worst(v.Cause, Worst(causes...))
	if v.Cause == nil {
		return v
	}
	if _, isText := v.Datum.(string); !isText {
		switch {
		case v.Cause.Level >= Unknown:
			v.Datum = nil
		case v.Cause.Level == Paraphrased: // a fact about the spelling
			v.Cause = v.Cause.As(Guessed)
		}
	}
	return v
}

// IsUnknown reports whether there is not even a guess at the value.
func (v Value) IsUnknown() bool { return v.Cause.AtLeast(Unknown) }

// IsNull reports whether the value is NULL, surely or by a guess.
func (v Value) IsNull() bool { return v.Datum == nil && !v.IsUnknown() }

// IsTrue reports whether the value is true, surely or by a guess.
func (v Value) IsTrue() bool {
	if text, ok := v.Datum.(string); ok && !v.IsUnknown() {
		truth, _ := ParseBool(text)
		return truth
	}
	return v.Datum == true
}

// Doubt returns the worst cause in the value and its parts.
func (v Value) Doubt() *Cause {
	return Worst(v.Cause, DoubtOf(v.parts()))
}

// NullDoubt returns the doubt in whether the value is NULL, which spelling does not affect.
func (v Value) NullDoubt() *Cause {
	if v.Cause.AtLeast(Guessed) {
		return v.Cause
	}
	return nil
}

// DoubtOf returns the worst cause in a list of values.
func DoubtOf(values []Value) *Cause {
	var worst *Cause
	for _, v := range values {
		worst = Worst(worst, v.Doubt())
	}
	return worst
}

func (v Value) parts() []Value {
	switch d := v.Datum.(type) {
	case Array:
		return d
	case Record:
		return d.Values
	}
	return nil
}

// longText is beyond any definition. What lies past it weighs as if a pattern were applied to it.
const longText = 256 << 10

// Weight measures the work of copying or printing a value, in steps.
func (v Value) Weight() int {
	switch d := v.Datum.(type) {
	case string:
		return len(d)/64 + max(0, len(d)-longText)/4
	case JSON:
		return len(d) / 8
	}
	weight := 0
	for _, part := range v.parts() {
		weight += 1 + part.Weight()
	}
	return weight
}

// Field returns one field of a record.
func (v Value) Field(name string) Value {
	record, ok := v.Datum.(Record)
	if !ok {
		return Value{Cause: v.Cause}
	}
	for i, candidate := range record.Names {
		if candidate == name {
			return record.Values[i].With(v.Cause)
		}
	}
	return Of(Unsupported("the field " + name))
}

// WithField returns a record with one field set.
func (v Value) WithField(name string, field Value) Value {
	record, _ := v.Datum.(Record)
	record = Record{slices.Clone(record.Names), slices.Clone(record.Values)}
	if i := slices.Index(record.Names, name); i >= 0 {
		record.Values[i] = field
	} else {
		record = Record{append(record.Names, name), append(record.Values, field)}
	}
	return Of(record).With(v.Cause)
}

// Int returns the value as a whole number, if it is or spells one.
func (v Value) Int() (int64, bool) {
	switch d := v.Datum.(type) {
	case int64:
		return d, true
	case Reg:
		return d.OID, true
	case float64:
		return int64(d), float64(int64(d)) == d
	case string:
		n, err := strconv.ParseInt(strings.TrimSpace(d), 10, 64)
		return n, err == nil
	}
	return 0, false
}

func (v Value) float() (float64, bool) {
	if n, ok := v.Int(); ok {
		return float64(n), true
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(v.Text()), 64)
	return n, err == nil
}

// Text prints the value as its type's output function does. NULL is "".
func (v Value) Text() string {
	switch d := v.Datum.(type) {
	case string:
		return d
	case bool:
		return strconv.FormatBool(d)[:1]
	case int64:
		return strconv.FormatInt(d, 10)
	case float64:
		return strconv.FormatFloat(d, 'f', -1, 64)
	case Array:
		return arrayText(d)
	case Record:
		return recordText(d)
	case Reg:
		return d.Name()
	case fmt.Stringer:
		return d.String()
	}
	if v.IsUnknown() {
		return Hole
	}
	return ""
}

// Key is equal for values that GROUP BY and DISTINCT take as one.
func Key(values ...Value) string {
	var key strings.Builder
	for _, v := range values {
		if reg, ok := v.Datum.(Reg); ok {
			v.Datum = reg.OID
		}
		if !v.IsNull() {
			key.WriteString("=" + v.Text())
		}
		key.WriteByte(0)
	}
	return key.String()
}

func recordText(record Record) string {
	fields := make([]string, len(record.Values))
	for i, v := range record.Values {
		switch fields[i] = v.Text(); {
		case len(fields[i]) > maxSize:
			return fields[i] // Of refuses it, and quoting it again would double it at each level
		case !v.IsNull() && (fields[i] == "" || strings.ContainsAny(fields[i], "(),\"\\ \t\n")):
			fields[i] = `"` + strings.NewReplacer(`"`, `""`, `\`, `\\`).Replace(fields[i]) + `"`
		}
	}
	return "(" + strings.Join(fields, ",") + ")"
}
