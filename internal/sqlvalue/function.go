package sqlvalue

import (
	"math"
	"slices"
)

// A nullMode says which arguments a function can work with.
type nullMode uint8

const (
	// strict gives NULL for a NULL argument.
	strict nullMode = iota
	// lenient takes NULLs.
	lenient
	// template also takes unknown values, and leaves holes for them in its text.
	template
)

type builtin struct {
	required int
	mode     nullMode
	run      func(arguments) any
}

type arguments []Value

// text returns an argument as text, or "" if it was left out.
func (a arguments) text(i int) string {
	if i >= len(a) {
		return ""
	}
	return a[i].Text()
}

// int returns an argument as a number small enough to add, or 0.
func (a arguments) int(i int) int {
	if i >= len(a) {
		return 0
	}
	n, _ := a[i].Int()
	return int(max(math.MinInt32, min(n, math.MaxInt32)))
}

// Call applies a built-in function. It reports false if there is none of that name.
func Call(name string, args []Value) (Value, bool) {
	for _, family := range []map[string]builtin{textFunctions, patternFunctions, arrayFunctions, jsonFunctions, timeFunctions, numberFunctions} {
		if f, ok := family[name]; ok && len(args) >= f.required {
			return f.call(args), true
		}
	}
	return Value{}, false
}

func (f builtin) call(args []Value) Value {
	doubt := DoubtOf(args)
	switch {
	case f.mode == strict && slices.ContainsFunc(args, Value.IsNull):
		return Value{Cause: guessOrFailure(doubt)}
	case f.mode != template && doubt.AtLeast(Unknown):
		return Of(doubt)
	}
	return Of(f.run(args)).With(doubt)
}

func numeric(apply func(float64) float64) builtin {
	return builtin{1, strict, func(a arguments) any {
		n, ok := a[0].float()
		if !ok || len(a) > 1 {
			return Unsupported("decimal arithmetic")
		}
		if _, whole := a[0].Datum.(int64); whole {
			return int64(apply(n))
		}
		return apply(n)
	}}
}

var numberFunctions = map[string]builtin{
	"abs":     numeric(math.Abs),
	"ceil":    numeric(math.Ceil),
	"ceiling": numeric(math.Ceil),
	"floor":   numeric(math.Floor),
	"round":   numeric(math.Round),
	"trunc":   numeric(math.Trunc),
	"mod":     {2, strict, func(a arguments) any { return arithmetic("%", a[0], a[1]) }},
	"power":   {2, strict, func(a arguments) any { return arithmetic("^", a[0], a[1]) }},
}
