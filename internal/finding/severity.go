package finding

import (
	"fmt"
	"slices"
)

// Severity says how sure and how harmful a finding is. A greater one is worse.
type Severity int

// The severities.
const (
	// Note is a fact worth seeing once, such as a public price list.
	Note Severity = iota + 1
	// Warning is probably wrong, but depends on intent or on an unresolved step.
	Warning
	// Error is a leak or a certain failure, with every step resolved.
	Error
)

var severityNames = []string{"off", "note", "warning", "error"}

// String returns the name used in output and config. The zero Severity is "off".
func (s Severity) String() string { return severityNames[s] }

// MarshalText implements encoding.TextMarshaler.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// ParseSeverity returns the severity with that name.
func ParseSeverity(name string) (Severity, error) {
	i := slices.Index(severityNames, name)
	if i < 0 {
		return 0, fmt.Errorf("unknown severity %q; use error, warning, note or off", name)
	}
	return Severity(i), nil
}
