package advisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/rlsvet/rlsvet/internal/source"
)

// The environment variables that Ask reads.
const (
	tokenVariable = "SUPABASE_ACCESS_TOKEN"
	apiVariable   = "RLSVET_MANAGEMENT_API"
)

// An Opinion is what the advisors said, or why they said nothing.
type Opinion struct {
	Source string
	Lints  []Lint
	Err    error
}

// Load reads a saved reply. Unlike the API, a file that cannot be used is the user's to mend.
func Load(path string) (*Opinion, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, source.Cause(err))
	}
	lints, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Opinion{Source: "a saved reply", Lints: lints}, nil
}

// Ask gets the opinion on a project from the Management API.
func Ask(ctx context.Context, projectRef string) *Opinion {
	opinion := &Opinion{Source: "the Management API"}
	switch token := os.Getenv(tokenVariable); {
	case token == "":
		opinion.Err = errors.New(tokenVariable + " is not set")
	case projectRef == "":
		opinion.Err = errors.New("the project ref is not known; pass --project-ref")
	default:
		opinion.Lints, opinion.Err = fetch(ctx, cmp.Or(os.Getenv(apiVariable), defaultAPI), projectRef, token)
	}
	return opinion
}
