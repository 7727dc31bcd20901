package bundle

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/script"
)

// A pruner removes from code what never gets to the browser.
type pruner struct {
	// stripped says that it met a server function. The compiler that removes one
	// also removes the imports and declarations that only it uses.
	stripped bool
}

// prune returns the node itself if nothing goes, and otherwise a copy.
func (p *pruner) prune(n *script.Node) *script.Node {
	if n == nil {
		return nil
	}
	kids, copied := n.Kids, false
	for i, kid := range n.Kids {
		var pruned *script.Node
		switch {
		case kid == nil:
		case holdsServerCode(n, i):
			pruned, p.stripped = &script.Node{Range: kid.Range}, true
		case skippedInBrowser(n, i):
			pruned = &script.Node{Range: kid.Range}
		default:
			pruned = p.prune(kid)
		}
		if pruned != kid {
			if !copied {
				kids, copied = slices.Clone(kids), true
			}
			kids[i] = pruned
		}
		if n.Is(script.Block) && leavesInBrowser(kid) {
			kids = kids[:i+1]
			break
		}
	}
	if !copied && len(kids) == len(n.Kids) {
		return n
	}
	return &script.Node{Range: n.Range, Kind: n.Kind, Flags: n.Flags, Text: n.Text, Kids: kids}
}

// holdsServerCode reports whether a compiler moves a node's i'th kid to the server.
func holdsServerCode(n *script.Node, i int) bool {
	switch kid := n.Kids[i]; {
	case kid.Has(script.UseServer):
		return true
	case n.Is(script.Call) && i > 0:
		return takesServerCode(n.Kids[0])
	case kid.Is(script.Property) && kid.Text == "server":
		// A TanStack file route's server: {handlers}.
		return slices.ContainsFunc(kid.Kids[0].Kids, func(option *script.Node) bool { return option.Is(script.Property) && option.Text == "handlers" })
	}
	return false
}

// takesServerCode recognises TanStack Start's builders and SolidStart's server$.
func takesServerCode(callee *script.Node) bool {
	start := callee
	for start.Is(script.Call) || start.Is(script.Member) {
		start = start.Kids[0]
	}
	switch start.Text {
	case "createServerOnlyFn", "serverOnly", "server$", "createServerFileRoute", "createAPIFileRoute":
		return true
	case "createServerFn", "createMiddleware", "createIsomorphicFn":
		return slices.Contains([]string{"handler", "server", "validator", "inputValidator"}, callee.Text)
	}
	return false
}

// skippedInBrowser reports whether a node's i'th kid is a branch for the server.
func skippedInBrowser(n *script.Node, i int) bool {
	branches := n.Is(script.If) || n.Is(script.Conditional)
	if i == 0 || !branches && !n.Is(script.Binary) {
		return false
	}
	holds, known := inBrowser(n.Kids[0])
	if branches {
		return known && holds == (i == 2)
	}
	return known && (n.Text == "&&" && !holds || n.Text == "||" && holds)
}

// leavesInBrowser recognises `if (browser) return`.
func leavesInBrowser(statement *script.Node) bool {
	if !statement.Is(script.If) {
		return false
	}
	last := statement.Kids[1]
	if last.Is(script.Block) && len(last.Kids) > 0 {
		last = last.Kids[len(last.Kids)-1]
	}
	holds, known := inBrowser(statement.Kids[0])
	return known && holds && (last.Is(script.Return) || last.Is(script.Throw))
}

// inBrowser gives the value that a test of the environment has in a browser.
func inBrowser(test *script.Node) (holds, known bool) {
	switch test.Dotted() {
	case "import.meta.env.SSR", "import.meta.server", "process.server", "isServer":
		return false, true
	case "import.meta.client", "process.client", "process.browser", "browser", "isBrowser":
		return true, true
	}
	switch {
	case test.Is(script.Unary) && test.Text == "!":
		holds, known = inBrowser(test.Kids[0])
		return !holds, known
	case test.Is(script.Binary) && test.Text == "&&":
		for _, side := range test.Kids {
			if holds, known = inBrowser(side); known && !holds {
				return false, true
			}
		}
	case test.Is(script.Binary) && test.Kids[0].Is(script.Unary) && test.Kids[0].Text == "typeof" && test.Kids[1].Is(script.String):
		if global := test.Kids[0].Kids[0].Dotted(); global == "window" || global == "document" {
			equals := test.Text == "==" || test.Text == "==="
			return equals == (test.Kids[1].Text == "object"), true
		}
	}
	return false, false
}
