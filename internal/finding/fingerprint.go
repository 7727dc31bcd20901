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

// covers reports whether f, on the same subject, is at least as bad as other.
func (f Finding) covers(other Finding) bool {
	return f.Severity >= other.Severity && f.Reach >= other.Reach &&
		includes(f.Callers, other.Callers) && includes(f.Commands, other.Commands)
}

func includes(all, some []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}

// Since returns the findings that known does not account for. Each known
// finding accounts for one: on the same subject, and no worse than it was.
func Since(known, findings []Finding) []Finding {
	unused := map[string][]Finding{}
	for _, k := range known {
		unused[k.Subject()] = append(unused[k.Subject()], k)
	}
	// The closest matches go first, so that of two alike findings the one that
	// is reported is the one that was added.
	for _, matches := range []func(k, f Finding) bool{
		func(k, f Finding) bool { return k.covers(f) && f.covers(k) && k.At == f.At },
		func(k, f Finding) bool { return k.covers(f) && f.covers(k) && k.At.File == f.At.File },
		func(k, f Finding) bool { return k.covers(f) && f.covers(k) },
		Finding.covers,
	} {
		findings = slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool {
			subject := f.Subject()
			i := slices.IndexFunc(unused[subject], func(k Finding) bool { return matches(k, f) })
			if i >= 0 {
				unused[subject] = slices.Delete(unused[subject], i, i+1)
			}
			return i >= 0
		})
	}
	return findings
}
