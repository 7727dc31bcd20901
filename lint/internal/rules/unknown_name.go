package rules

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/suggest"
)

// reportUnknownNames reports the broken references of one kind: each use of a
// name that a migration ended, and the first use of any other, which may have
// been made in the dashboard. describe words one that never existed.
func reportUnknownNames(p *Pass, kind reference.Kind, describe func(*Pass, reference.Broken) finding.Finding) {
	var findings causes
	for _, broken := range brokenReferences(p) {
		if broken.Kind != kind || broken.Removal == nil && inSkippedFile(p, cmp.Or(broken.Column, broken.Name.Name)) || existsUnmigrated(p, broken) {
			continue
		}
		f := describe(p, broken)
		f.At, f.Object, f.Severity = broken.At, broken.Name.String(), finding.Warning
		if broken.Removal != nil {
			blameRemoval(p, &f, broken)
		}
		if broken.Doubt != nil {
			f.Severity = min(f.Severity, finding.Warning)
			f.Message += " (unless a statement that could not be replayed made it)"
			f.Related = append(f.Related, finding.Place{At: broken.Doubt.At, Message: "not replayed: " + broken.Doubt.Reason})
		}
		key := f.Subject()
		switch f.Severity {
		case finding.Note:
			key += " retired"
		case finding.Error:
			key += fmt.Sprint(broken.Call.At)
		}
		findings.add(key, f)
	}
	findings.report(p)
}

type skippedWords map[string]bool

// inSkippedFile spots a name that migration-skipped is the cause of.
func inSkippedFile(p *Pass, name string) bool {
	return shared(p, func(p *Pass) skippedWords {
		words := skippedWords{}
		for _, file := range p.Project.Skipped {
			text, _ := p.Tree.Text(file.Path) // then it explains no name
			for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
				words[word] = true
			}
		}
		return words
	})[name]
}

func blameRemoval(p *Pass, f *finding.Finding, broken reference.Broken) {
	name := strings.TrimSuffix(broken.Name.String()+"."+broken.Column, ".")
	change := "dropped"
	f.Help = "change the code before the migration is deployed"
	switch successor := referenceBinder(p).Successor(broken.Removal); {
	case broken.Arguments != nil:
		change = "replaced"
		name += " with these arguments"
		f.Help = describeArguments(broken)
	case successor != "":
		change = "renamed"
		f.Help = "it is now " + successor
	}
	f.Message = fmt.Sprintf("This call fails: a migration %s %s", change, name)
	f.Related = []finding.Place{{At: broken.Removal.At, Message: change + " here"}}
	f.Fold = fmt.Sprintf("calls use %s, which was %s", name, change)
	switch {
	case len(broken.Call.Clients) == 0:
		f.Message += " (unless the client, which could not be resolved, is another database's)"
	case broken.Unsent:
		f.Message += " (unless the value is always undefined, which leaves the key out)"
	case broken.Shared:
		f.Message += " (unless this helper leaves the filter off that table's queries)"
	default:
		weighFailure(p, f, broken.Call)
	}
}

// neverMade words a name that no migration makes.
func neverMade(p *Pass, broken reference.Broken, kind string) finding.Finding {
	name := strings.TrimSuffix(broken.Name.String()+"."+broken.Column, ".")
	where := "no migration creates"
	if p.IsLive() {
		where = "the database does not have"
	}
	return finding.Finding{
		Message: fmt.Sprintf("The code uses the %s %s, which %s%s", kind, name, where,
			suggest.DidYouMean(cmp.Or(broken.Column, broken.Name.Name), referenceBinder(p).Siblings(broken.Ref))),
		Help:     `mend the name or, if it was made in the dashboard, run "supabase db pull" so that it is checked too`,
		Fold:     fmt.Sprintf("%ss are used that %s", kind, where),
		Identity: finding.Identity{Detail: broken.Column},
	}
}
