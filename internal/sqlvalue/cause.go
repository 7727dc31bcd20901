package sqlvalue

import (
	"fmt"
)

// A Level ranks how little a value can be trusted.
type Level uint8

// The levels.
const (
	// Paraphrased is SQL text with the right meaning, which Postgres may spell otherwise.
	Paraphrased Level = iota + 1
	// Guessed is what an empty database would give.
	Guessed
	// Unknown has no datum, or a text with holes.
	Unknown
	// Failed means that Postgres would raise an error.
	Failed
)

// A Cause says why a value is not sure. A nil Cause is sure.
type Cause struct {
	Level Level
	// Why continues "it depends on", or is the message of an error.
	Why      string
	SQLState string
}

// AtLeast reports whether the doubt reaches a level.
func (c *Cause) AtLeast(level Level) bool { return c != nil && c.Level >= level }

// As returns the same cause at another level.
func (c *Cause) As(level Level) *Cause {
	if c == nil || c.Level == level {
		return c
	}
	return &Cause{Level: level, Why: c.Why}
}

// Worst returns the first of the gravest causes.
func Worst(causes ...*Cause) *Cause {
	var worst *Cause
	for _, c := range causes {
		if c != nil && !worst.AtLeast(c.Level) {
			worst = c
		}
	}
	return worst
}

// Unsupported is the cause for something that Postgres has and we do not.
func Unsupported(what string) *Cause {
	return &Cause{Level: Unknown, Why: what + ", which rlsvet does not evaluate"}
}

// Failure is the cause for an error that Postgres would raise.
func Failure(sqlState, format string, args ...any) *Cause {
	return &Cause{Level: Failed, Why: fmt.Sprintf(format, args...), SQLState: sqlState}
}

var tooLarge = Unsupported("a value over the size limit")
