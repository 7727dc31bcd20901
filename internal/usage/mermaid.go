package usage

import (
	"fmt"
	"io"
	"strings"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/report"
)

// A diagram collects a flowchart's nodes and edges, each once.
type diagram struct {
	nodes  []string
	ids    map[string]int
	edges  []edge
	labels map[edge][]string
}

type edge struct {
	from, to int
	// thick marks a step on which row level security does not apply.
	thick bool
}

// mermaidText escapes what would end a quoted label, or be read as markup in it.
var mermaidText = strings.NewReplacer(`"`, "#quot;", "#", "#35;", "<", "#lt;", ">", "#gt;", "&", "#amp;", "`", "#96;", "|", "#124;", "%", "#37;")

func (d *diagram) node(kind string, lines ...string) int {
	for i, line := range lines {
		lines[i] = mermaidText.Replace(report.Line(line))
	}
	shape := `[("%s")]`
	switch kind {
	case "route":
		shape = `(["%s"])`
	case "function", "auth":
		shape = `[["%s"]]`
	}
	text := fmt.Sprintf(shape, strings.Join(lines, "<br>"))
	if _, known := d.ids[text]; !known {
		d.ids[text] = len(d.nodes)
		d.nodes = append(d.nodes, text)
	}
	return d.ids[text]
}

func (d *diagram) join(e edge, label string) {
	if d.labels[e] == nil {
		d.edges = append(d.edges, e)
	}
	d.labels[e] = lists.AppendNew(d.labels[e], mermaidText.Replace(report.Line(label)))
}

// WriteMermaid draws the routes that use the database as a Mermaid flowchart.
func (x *Index) WriteMermaid(w io.Writer, routes []Route) {
	d := &diagram{ids: map[string]int{}, labels: map[edge][]string{}}
	for _, route := range routes {
		for _, call := range route.Calls {
			from := d.node("route", route.Method+" "+route.Route, "guard: "+route.Guard.Kind)
			d.join(edge{from, d.node(call.Kind, call.name()), call.Client == app.RoleService.String()}, call.Operation+" as "+call.Client)
			for _, r := range call.Reaches {
				x.drawPath(d, r.path)
			}
		}
	}
	fmt.Fprintln(w, "flowchart LR")
	for id, text := range d.nodes {
		fmt.Fprintf(w, "  n%d%s\n", id, text)
	}
	for _, e := range d.edges {
		arrow := "-->"
		if e.thick {
			arrow = "==>"
		}
		fmt.Fprintf(w, "  n%d %s|\"%s\"| n%d\n", e.from, arrow, strings.Join(d.labels[e], ", "), e.to)
	}
}

func (x *Index) drawPath(d *diagram, path []target) {
	for i, to := range path[1:] {
		from := path[i]
		_, asOwner := x.next(from)
		d.join(edge{d.node(x.kindOf(from.Object), from.String()), d.node(x.kindOf(to.Object), to.String()), asOwner}, to.command.String())
	}
}
