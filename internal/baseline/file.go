package baseline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/jsonc"
	"github.com/rlsvet/rlsvet/internal/source"
)

const formatVersion = 1

// These bound the memory that edited counts can ask for.
const (
	maxCount    = 10_000
	maxFindings = 200_000
)

type file struct {
	Version  int     `json:"version"`
	Findings []entry `json:"findings"`
}

type entry struct {
	Rule       finding.RuleID `json:"rule"`
	Severity   string         `json:"severity"`
	Project    string         `json:"project,omitempty"`
	Object     string         `json:"object,omitempty"`
	Policy     string         `json:"policy,omitempty"`
	Signature  string         `json:"signature,omitempty"`
	EntryPoint string         `json:"entry_point,omitempty"`
	Method     string         `json:"method,omitempty"`
	Operation  string         `json:"operation,omitempty"`
	Detail     string         `json:"detail,omitempty"`
	Callers    []string       `json:"callers,omitempty"`
	Commands   []string       `json:"commands,omitempty"`
	Rows       string         `json:"rows,omitempty"`
	File       string         `json:"file,omitempty"`
	// Fingerprint lets a reader find the entry from a report. The fields above decide.
	Fingerprint string `json:"fingerprint"`
	Count       int    `json:"count"`
}

var reachNames = []string{finding.ReachUnstated: "", finding.ReachSomeRows: "some", finding.ReachAllRows: "all"}

// Exists reports whether a tree has a baseline, even one that git ignores.
func Exists(tree *source.Tree) bool {
	return tree.Has(FileName) || slices.Contains(tree.Ignored, FileName)
}

// Load reads a tree's baseline, which is empty if there is no such file.
func Load(tree *source.Tree) (Baseline, error) {
	if !Exists(tree) {
		return nil, nil
	}
	text, err := tree.Text(FileName)
	var b Baseline
	if err == nil {
		b, err = decode(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", FileName, err)
	}
	return b, nil
}

func decode(text string) (Baseline, error) {
	if strings.Contains(text, "\n<<<<<<< ") {
		return nil, errors.New(`it has a merge conflict; keep both sides, then run "rlsvet baseline --prune"`)
	}
	var stored file
	err := jsonc.Unmarshal(text, &stored)
	switch mismatch, mistyped := errors.AsType[*json.UnmarshalTypeError](err); {
	case stored.Version > formatVersion:
		return nil, fmt.Errorf("its format is version %d, and this rlsvet reads up to %d; upgrade rlsvet", stored.Version, formatVersion)
	case mistyped && mismatch.Field != "":
		return nil, fmt.Errorf("line %d: %s cannot be a JSON %s", 1+strings.Count(text[:min(int(mismatch.Offset), len(text))], "\n"), mismatch.Field, mismatch.Value)
	case err != nil && !mistyped:
		return nil, err
	case stored.Version < 1:
		return nil, errors.New(`it has no "version"; remove it and run "rlsvet baseline"`)
	}
	var b Baseline
	for i, e := range stored.Findings {
		f, err := e.finding()
		if err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		b = append(b, slices.Repeat([]finding.Finding{f}, max(e.Count, 1))...)
		if len(b) > maxFindings {
			return nil, fmt.Errorf("it holds more than the limit of %d findings", maxFindings)
		}
	}
	return b, nil
}

// finding accepts any rule id, since a teammate's rlsvet may be newer.
func (e entry) finding() (finding.Finding, error) {
	severity, err := finding.ParseSeverity(e.Severity)
	reach := slices.Index(reachNames, e.Rows)
	switch {
	case e.Rule == "":
		err = errors.New("it names no rule")
	case reach < 0:
		err = fmt.Errorf(`"rows" is %q; use "some" or "all"`, e.Rows)
	case e.Count < 0 || e.Count > maxCount:
		err = fmt.Errorf(`"count" must be from 1 to %d`, maxCount)
	}
	return finding.Finding{
		Rule: e.Rule, Severity: severity, Reach: finding.Reach(reach), At: source.Span{File: e.File},
		Identity: finding.Identity{
			Project: e.Project, Object: e.Object, Policy: e.Policy, Signature: e.Signature, Callers: e.Callers, Commands: e.Commands,
			EntryPoint: e.EntryPoint, Method: e.Method, Operation: e.Operation, Detail: e.Detail,
		},
	}, err
}

func entryOf(f finding.Finding) entry {
	return entry{
		Rule: f.Rule, Severity: f.Severity.String(), Project: f.Project, Object: f.Object, Policy: f.Policy, Signature: f.Signature,
		EntryPoint: f.EntryPoint, Method: f.Method, Operation: f.Operation, Detail: f.Detail,
		Callers: slices.Sorted(slices.Values(f.Callers)), Commands: slices.Sorted(slices.Values(f.Commands)),
		Rows: reachNames[f.Reach], File: f.At.File, Fingerprint: f.Fingerprint(), Count: 1,
	}
}

// Encode writes one entry a line, sorted, so that diffs and merges stay small.
func (b Baseline) Encode() []byte {
	order := func(x, y finding.Finding) int {
		return cmp.Or(cmp.Compare(x.Subject(), y.Subject()), cmp.Compare(x.Fingerprint(), y.Fingerprint()),
			cmp.Compare(x.Severity, y.Severity), cmp.Compare(x.Reach, y.Reach), cmp.Compare(x.At.File, y.At.File))
	}
	var entries []entry
	sorted := slices.SortedFunc(slices.Values(b), order)
	for i, f := range sorted {
		if i > 0 && order(sorted[i-1], f) == 0 && entries[len(entries)-1].Count < maxCount {
			entries[len(entries)-1].Count++
		} else {
			entries = append(entries, entryOf(f))
		}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	fmt.Fprintf(&out, "{\n  \"version\": %d,\n  \"findings\": [", formatVersion)
	for i, e := range entries {
		if i > 0 {
			out.WriteByte(',')
		}
		out.WriteString("\n    ")
		_ = encoder.Encode(e) // strings and numbers always encode
		out.Truncate(out.Len() - len("\n"))
	}
	out.WriteString("\n  ]\n}\n")
	return out.Bytes()
}
