package sqlvalue

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// A specifier is one field of format(): %[position$][-][width]kind.
type specifier struct {
	position, width int
	kind            string
}

// readSpecifier reads what follows a percent sign, and returns the rest.
func readSpecifier(text string) (spec specifier, rest string) {
	number := func() int {
		digits := len(text) - len(strings.TrimLeft(text, "-0123456789"))
		n, _ := strconv.Atoi(text[:min(digits, 5)]) // 0 if there is none
		text = text[digits:]
		return n
	}
	if spec.width = number(); strings.HasPrefix(text, "$") {
		text = text[1:]
		spec.position, spec.width = spec.width, number()
	}
	spec.kind = text[:min(1, len(text))]
	return spec, text[len(spec.kind):]
}

func format(a arguments) any {
	if a[0].IsNull() {
		return nil
	}
	var out strings.Builder
	next := 1
	for rest := a.text(0); out.Len() <= maxSize; {
		before, after, found := strings.Cut(rest, "%")
		if out.WriteString(before); !found {
			break
		}
		var spec specifier
		if spec, rest = readSpecifier(after); spec.kind == "%" {
			out.WriteByte('%')
			continue
		}
		if next = cmp.Or(spec.position, next); next < 1 || next >= len(a) {
			return Failure("22023", "too few arguments for format()")
		}
		field := formatField(spec.kind, a[next])
		if next++; field.Cause != nil {
			return field.Cause
		}
		fmt.Fprintf(&out, "%*s", spec.width, field.Text())
	}
	return out.String()
}

func formatField(kind string, v Value) Value {
	switch {
	case kind == "s":
		return Of(v.Text())
	case kind == "L" && v.IsNull():
		return Of("NULL")
	case kind == "L":
		return Of(sqlast.QuoteLiteral(v.Text()))
	case kind == "I" && v.IsNull():
		return Of(Failure("22004", "null values cannot be formatted as an SQL identifier"))
	case kind == "I":
		return Of(sqlast.QuoteIdent(v.Text()))
	}
	return Of(Failure("22023", "unrecognized format() type specifier %q", kind))
}
