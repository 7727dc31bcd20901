package sqlvalue

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

// Operate applies a binary operator.
func Operate(operator string, left, right Value) Value {
	if operator == "||" {
		return concatenate(left, right)
	}
	if left.IsNull() && left.Cause == nil || right.IsNull() && right.Cause == nil {
		return Value{}
	}
	doubt := Worst(left.Doubt(), right.Doubt())
	if left.IsNull() || right.IsNull() {
		// A guessed NULL settles the guess, whatever the other side is.
		return Value{Cause: guessOrFailure(doubt)}
	}
	if doubt.AtLeast(Unknown) {
		return Of(doubt)
	}
	if doubt != nil && doubt.Level == Paraphrased && right.Cause == nil && ignoresSpelling(operator, right.Text()) {
		doubt = nil
	}
	return Of(operate(operator, left, right)).With(doubt)
}

var plainWords = lazy.Compile(`^(%[\w.]+(\(\))?)*%$`)

// ignoresSpelling reports whether a test on SQL text comes out the same however
// the text is spaced, bracketed and cast.
func ignoresSpelling(operator, operand string) bool {
	if strings.Contains(operator, "~~") {
		return plainWords.MatchString(operand)
	}
	return (operator == "=" || operator == "<>") && slices.Contains([]string{"true", "false", "(true)", ""}, operand)
}

func guessOrFailure(doubt *Cause) *Cause {
	if doubt.AtLeast(Failed) {
		return doubt
	}
	return doubt.As(Guessed)
}

func operate(operator string, left, right Value) any {
	switch operator {
	case "=", "<>", "<", "<=", ">", ">=":
		order := Compare(left, right)
		return order == 0 && strings.Contains(operator, "=") || order < 0 && operator[0] == '<' || order > 0 && strings.Contains(operator, ">")
	case "~~", "~~*", "!~~", "!~~*":
		return match(operator, left.Text(), likePattern(right.Text()))
	case "~", "~*", "!~", "!~*":
		return match(operator, left.Text(), right.Text())
	case "^@":
		return strings.HasPrefix(left.Text(), right.Text())
	}
	if document, ok := left.Datum.(JSON); ok {
		return operateOnJSON(operator, document, right)
	}
	switch operator {
	case "@>":
		return containsAll(left, right)
	case "<@":
		return containsAll(right, left)
	case "&&":
		return slices.ContainsFunc(Flatten(left), func(v Value) bool { return position(Flatten(right), v) >= 0 })
	}
	if result := operateOnTime(operator, left, right); result != nil {
		return result
	}
	return arithmetic(operator, left, right)
}

func arithmetic(operator string, left, right Value) any {
	x, leftOK := left.float()
	y, rightOK := right.float()
	if !leftOK || !rightOK {
		return Unsupported("the operator " + operator)
	}
	if y == 0 && (operator == "/" || operator == "%") {
		return Failure("22012", "division by zero")
	}
	var result float64
	switch operator {
	case "+":
		result = x + y
	case "-":
		result = x - y
	case "*":
		result = x * y
	case "/":
		result = x / y
	case "%":
		result = math.Mod(x, y)
	case "^":
		return math.Pow(x, y)
	case "&":
		return int64(x) & int64(y)
	case "|":
		return int64(x) | int64(y)
	case "<<":
		result = x * math.Pow(2, y)
	default:
		return Unsupported("the operator " + operator)
	}
	_, leftFloat := left.Datum.(float64)
	_, rightFloat := right.Datum.(float64)
	switch {
	case max(math.Abs(x), math.Abs(y), math.Abs(result)) >= 1<<53:
		return Unsupported("arithmetic on very large numbers")
	case leftFloat || rightFloat:
		return result
	}
	return int64(result)
}

func concatenate(left, right Value) Value {
	_, leftArray := left.Datum.(Array)
	_, rightArray := right.Datum.(Array)
	leftJSON, isJSON := left.Datum.(JSON)
	switch {
	case leftArray || rightArray:
		return joinArrays(asElements(left), asElements(right)).With(left.Cause, right.Cause)
	case left.IsNull() || right.IsNull():
		return Operate("=", left, right)
	case isJSON && !right.IsUnknown():
		return Of(mergeJSON(leftJSON, JSON(right.Text()))).With(left.Cause, right.Doubt())
	}
	left, right = toText(left), toText(right)
	return Of(left.Text()+right.Text()).With(left.Cause, right.Cause)
}

// Compare orders two values, with NULL last. A text is read as the other's type.
// Texts compare by bytes, as names do.
func Compare(left, right Value) int {
	if left.Datum == nil || right.Datum == nil {
		return boolToInt(left.Datum == nil) - boolToInt(right.Datum == nil)
	}
	leftText, leftIsText := left.Datum.(string)
	rightText, rightIsText := right.Datum.(string)
	switch {
	case leftIsText && rightIsText:
		return strings.Compare(leftText, rightText)
	case leftIsText:
		return -Compare(right, left)
	}
	switch l := left.Datum.(type) {
	case bool:
		return boolToInt(l) - boolToInt(right.IsTrue())
	case int64, float64, Reg:
		x, _ := left.float()
		if y, ok := right.float(); ok {
			return cmp.Compare(x, y)
		}
	case Array:
		return slices.CompareFunc(l, Elements(right), Compare)
	case Record:
		return slices.CompareFunc(l.Values, right.parts(), Compare)
	case Time:
		if r, ok := toTime(right, "timestamp").(Time); ok {
			return l.Compare(r.Time)
		}
	case JSON:
		right = Cast(right, "jsonb")
	}
	return strings.Compare(left.Text(), right.Text())
}

// Not negates a truth value.
func Not(v Value) Value {
	if v.Datum == nil {
		return v
	}
	return Of(!v.IsTrue()).With(v.Cause)
}

// Any is OR over truth values, which it asks for until one is surely true.
func Any(count int, term func(int) Value) Value {
	var doubt, guessedTrue *Cause
	result := Of(false)
	for i := range count {
		switch v := term(i); {
		case v.IsTrue() && v.Cause == nil:
			return Of(true)
		case v.IsTrue():
			guessedTrue = v.Cause
		default:
			if doubt = Worst(doubt, v.Cause); v.IsNull() {
				result = Value{}
			}
		}
	}
	if guessedTrue != nil && !doubt.AtLeast(Failed) {
		return Of(true).With(guessedTrue)
	}
	return result.With(doubt)
}

// All is AND over truth values, which it asks for until one is surely false.
func All(count int, term func(int) Value) Value {
	return Not(Any(count, func(i int) Value { return Not(term(i)) }))
}

// Distinct is IS DISTINCT FROM.
func Distinct(left, right Value) Value {
	return Of(Compare(left, right) != 0).With(left.Doubt(), right.Doubt())
}
