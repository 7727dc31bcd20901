package catalog

import "github.com/rlsvet/rlsvet/internal/source"

// An Aspect is a set of the things that a statement can change.
type Aspect uint8

// The aspects.
const (
	AspectRLS Aspect = 1 << iota
	AspectPolicies
	AspectGrants
	// AspectDefinition covers existence, names, columns, bodies and options.
	AspectDefinition

	AnyAspect = AspectRLS | AspectPolicies | AspectGrants | AspectDefinition
)

// A Doubt is a statement that may have run, or whose effect is not known.
type Doubt struct {
	At      source.Span
	Reason  string
	Aspects Aspect
	// Objects lists what it could have changed, as of that point in the history.
	Objects []ID
}
