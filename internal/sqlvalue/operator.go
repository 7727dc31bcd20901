package sqlvalue

import (
	"cmp"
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
		return slices.ContainsFunc(Flatten(left), among(right))
	}
	if result := operateOnTime(operator, left, right); result != nil {
		return result
	}
	return arithmetic(operator, left, right)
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
