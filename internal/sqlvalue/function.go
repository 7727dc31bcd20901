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

func families() []map[string]builtin {
	return []map[string]builtin{textFunctions, patternFunctions, arrayFunctions, jsonFunctions, timeFunctions, numberFunctions}
}

// Call applies a built-in function. It reports false if there is none of that name.
func Call(name string, args []Value) (Value, bool) {
	for _, family := range families() {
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
