package isolation

import (
	"github.com/rlsvet/rlsvet/internal/catalog"
)

// A Claim is something that may be true of an object.
type Claim string

// The claims. Each is also the kind of a Failure.
const (
	AnonReaches     Claim = "anon"
	StrangerReaches Claim = "stranger"
	OutsiderReaches Claim = "outsider"
	Forgeable       Claim = "forge"
	Movable         Claim = "move"
	Joinable        Claim = "join"
	Escalates       Claim = "escalate"
	TrustsMetadata  Claim = "metadata"
	Outlasts        Claim = "removed"
	Unexpected      Claim = "expect"
	Truncatable     Claim = "truncate"
	Recurses        Claim = "recursion"
	Fails           Claim = "error"
)

// Breaks is the claim that a caller's access is not what their [expect] line says.
func Breaks(caller string) Claim { return Unexpected + Claim(" "+caller) }

// A Fact is a claim about one command on one object.
type Fact struct {
	Object  string
	Claim   Claim
	Command catalog.Privilege
}

// Evidence is what the probes say of a Fact. Of several probes, the greatest counts.
type Evidence int

// The kinds of evidence.
const (
	NotProbed Evidence = iota
	Disproved
	Unclear
	Shown
)

// note records what an outcome shows of a claim.
func (r *run) note(fact Fact, o *outcome) {
	switch {
	case o.allowed():
		r.Facts[fact] = Shown
	// What a function refuses may depend on the row.
	case o.verdict == refused && (o.err == nil || len(o.err.Functions) == 0):
		r.conclude(fact, false)
	case o.verdict != notTried:
		r.Facts[fact] = max(r.Facts[fact], Unclear)
	}
}

func (r *run) conclude(fact Fact, holds bool) {
	if r.Facts[fact] = max(r.Facts[fact], Disproved); holds {
		r.Facts[fact] = Shown
	}
}
