package finding

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// Subject names what the finding is about, leaving out for whom and how badly.
func (f Finding) Subject() string {
	return strings.Join([]string{
		f.Project, string(f.Rule), f.Object, f.Policy, f.Signature, f.EntryPoint, f.Method, f.Operation, f.Detail,
	}, "\x00")
}

// Fingerprint identifies the finding through moved lines and reworded messages.
func (f Finding) Fingerprint() string {
	sum := sha256.Sum256([]byte(strings.Join([]string{f.Subject(), set(f.Callers), set(f.Commands)}, "\x00")))
	return hex.EncodeToString(sum[:16])
}

func set(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), "\x01")
}
