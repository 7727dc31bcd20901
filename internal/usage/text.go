package usage

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/rlsvet/rlsvet/internal/phrase"
	"github.com/rlsvet/rlsvet/internal/report"
)

// A table is rows of cells, to be aligned.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

// WriteUsage shows an object's usage to a person.
func WriteUsage(w io.Writer, u Usage, style report.Style) {
	fmt.Fprintln(w, u.Kind, style.Bold(report.Line(u.Object)))
	var definitions, code, sql table
	for _, d := range u.Definitions {
		definitions.add(d.FileLine(), d.Message)
	}
	if len(u.Definitions) == 0 {
		definitions.add("no migration creates it")
	}
	report.Columns(w, "  ", definitions)

	for _, use := range u.Code {
		if use.Via != "" {
			use.Operation += " (" + use.Via + ")"
		}
		code.add(use.FileLine(), use.Operation, "as "+strings.Join(use.Roles, " or "), phrase.List(use.Routes, 3))
	}
	fmt.Fprintf(w, "\n%s\n", style.Bold(report.Count(len(u.Code), "use", "uses")+" in code"))
	report.Columns(w, "  ", code)

	for _, use := range u.SQL {
		roles := strings.Join(use.Roles, ", ")
		if roles != "" && use.Kind == "policy" {
			roles = "for " + roles
		} else if roles != "" {
			roles = "as " + roles
		}
		sql.add(use.FileLine(), use.Operation, strings.TrimSpace(use.Kind+" "+use.Name+" "+roles))
	}
	fmt.Fprintf(w, "\n%s\n", style.Bold(report.Count(len(u.SQL), "use", "uses")+" in SQL"))
	report.Columns(w, "  ", sql)

	if n := len(u.Unresolved); n > 0 {
		var places []string
		for _, at := range u.Unresolved {
			places = append(places, at.FileLine())
		}
		fmt.Fprintf(w, "\n%s a name that is worked out at run time, and may use it too: %s\n", report.Count(n, "call has", "calls have"), phrase.List(places, 3))
	}
}

// WriteRoutes shows entry points to a person. Unless detailed is set, calls
// that do the same thing are shown once.
func WriteRoutes(w io.Writer, routes []Route, style report.Style, detailed bool) {
	for _, route := range routes {
		fmt.Fprintf(w, "%s  %s\n", style.Bold(report.Line(route.Method+" "+route.Route)), style.Faint(route.FileLine()))
		guard := route.Guard.Kind
		if route.Guard.At != nil {
			guard += " (" + route.Guard.At.FileLine() + ")"
		}
		fmt.Fprintf(w, "  guard: %s\n", guard)
		var calls table
		shown := map[string]bool{}
		for _, call := range route.Calls {
			key := fmt.Sprint(call.Operation, call.Object, call.Client, call.Guard.Kind)
			if shown[key] && !detailed {
				continue
			}
			shown[key] = true
			if guard = ""; call.Guard.Kind != route.Guard.Kind {
				guard = "guard: " + call.Guard.Kind
			}
			calls.add(call.Operation, call.name(), "as "+call.Client, call.FileLine(), guard)
			for _, r := range call.Reaches {
				calls.add("→ "+r.Operation, r.Object, map[bool]string{true: "as owner", false: "as " + call.Client}[r.AsOwner], r.FileLine(), viaText(r))
			}
		}
		report.Columns(w, "  ", calls)
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w, report.Count(len(routes), "entry point", "entry points"))
}

func (c Call) name() string {
	if c.Kind == "bucket" {
		return "bucket " + cmp.Or(c.Object, "(unknown)")
	}
	return cmp.Or(c.Object, "(unknown)")
}

func viaText(r Reached) string {
	if len(r.Via) == 0 {
		return ""
	}
	return "through " + strings.Join(r.Via, ", ")
}
