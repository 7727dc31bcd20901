package sqlast

import (
	"iter"

	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// CalledNames yields the schema, which may be "", and the name before each opening
// bracket. Among them is every function that the code calls, found without a parse.
func CalledNames(code string) iter.Seq2[string, string] {
	return func(yield func(schema, name string) bool) {
		var previous [3]sqllex.Token // the latest first
		for t := range sqllex.Tokens(code) {
			if t.Is("(") {
				schema := ""
				if previous[1].Is(".") {
					schema, _ = Identifier(previous[2])
				}
				if name, isName := Identifier(previous[0]); isName && !yield(schema, name) {
					return
				}
			}
			previous = [3]sqllex.Token{t, previous[0], previous[1]}
		}
	}
}
