package sqlvalue

import (
	"math"
)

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
