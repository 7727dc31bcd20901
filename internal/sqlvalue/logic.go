package sqlvalue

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
