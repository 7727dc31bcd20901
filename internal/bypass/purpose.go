package bypass

import (
	"net/http"
	"slices"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

// guestForm names a table that visitors add to without an account.
var guestForm = lazy.Compile(`wait_?list|newsletter|subscriber|booking|appointment|reservation|rsvp|(^|_)orders$`)

// ServesGuestForm reports whether a call finds or refreshes a row on the way to
// storing what a visitor sent, as in find-or-create.
func ServesGuestForm(e *app.Entry, use *app.Use) bool {
	if use.Call.Kind != app.TableCall || len(use.Filters) == 0 || !use.IsRead() && use.Call.Operation != "update" {
		return false
	}
	return slices.ContainsFunc(e.Uses[slices.Index(e.Uses, use):], func(later *app.Use) bool {
		return later.Call.Kind == app.TableCall && CommandsOf(later)&catalog.Insert != 0 && guestForm.MatchString(later.Call.Object.Name)
	})
}

// IsUpkeep reports whether a request that only reads has the server store
// values of its own along the way, such as a refreshed token.
func IsUpkeep(e *app.Entry, use *app.Use) bool {
	return (e.Method == http.MethodGet || e.Method == "PAGE") && use.Call.Operation == "update" && len(use.Path) > 0 &&
		!use.Whole && !slices.ContainsFunc(use.Values, func(b app.Binding) bool { return isChosen(b) || b.Constant != "" })
}
