package audit

import (
	_ "embed" // for the template and its style
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/phrase"
	"github.com/rlsvet/rlsvet/internal/report"
)

var (
	//go:embed audit.html.tmpl
	htmlTemplate string
	//go:embed audit.css
	styleSheet string
)

const (
	excerptLines = 8
	excerptWidth = 200
)

// A page is the audit, arranged for the HTML template.
type page struct {
	*Report
	Style   template.CSS
	Cards   []card
	Grid    []gridRow
	Filters []filter
	Graph   []*node
}

// A card is a finding with the lines that it points at.
type card struct {
	report.Finding
	Excerpt []line
}

type line struct {
	Number int
	Text   string
}

// A gridRow gives the callers that every table has a column each.
type gridRow struct {
	Row
	Label                string
	Anon, Stranger, Self *Access
	Roles                []Access
	// Passes names the filters that keep the row.
	Passes []string
}

// A filter is a radio button, whose style rule hides the rows that do not pass it.
type filter struct {
	ID, Label string
	Count     int
	keeps     func(gridRow) bool
}

// HTML writes the audit as one page that has no script and loads nothing.
func (r *Report) HTML(w io.Writer) error {
	// Secrets are hidden before escaping, which would disguise them.
	t, err := template.New("audit").Funcs(template.FuncMap{"text": report.Block, "join": strings.Join, "upper": strings.ToUpper}).Parse(htmlTemplate)
	if err != nil {
		return err
	}
	p := page{Report: r, Style: template.CSS(styleSheet), Filters: filters(), Graph: r.graph()}
	for i, f := range r.Findings {
		p.Cards = append(p.Cards, card{f, r.excerpt(r.Covered.Findings[i], f.Location)})
	}
	for _, row := range r.Matrix {
		shown := r.gridRow(row)
		for i, f := range p.Filters {
			if f.keeps(shown) {
				shown.Passes = append(shown.Passes, f.ID)
				p.Filters[i].Count++
			}
		}
		p.Grid = append(p.Grid, shown)
	}
	return t.Execute(w, p)
}

func filters() []filter {
	reaches := func(a *Access) bool { return a != nil && a.Reaches() }
	isUnknown := func(c Cell) bool { return c.Extent == access.Unknown.String() }
	isOthers := func(c Cell) bool {
		return c.Extent == access.Matching.String() || c.Extent == access.All.String()
	}
	return []filter{
		{ID: "every", Label: "everything", keeps: func(gridRow) bool { return true }},
		{ID: "found", Label: "errors and warnings", keeps: func(r gridRow) bool { return r.Severity > finding.Note }},
		{ID: "anon", Label: "open to anon", keeps: func(r gridRow) bool { return reaches(r.Anon) }},
		{ID: "stranger", Label: "open to strangers", keeps: func(r gridRow) bool {
			return r.Stranger != nil && slices.ContainsFunc(r.Stranger.Commands, isOthers)
		}},
		{ID: "off", Label: "RLS off", keeps: func(r gridRow) bool { return r.relation.IsTable() && !r.RLS }},
		{ID: "unsure", Label: "unknown", keeps: func(r gridRow) bool {
			return slices.ContainsFunc(r.Callers, func(a Access) bool { return slices.ContainsFunc(a.Commands, isUnknown) })
		}},
	}
}

func (r *Report) gridRow(row Row) gridRow {
	shown := gridRow{Row: row, Label: r.shortName(row.relation.Name)}
	columns := map[access.CallerKind]**Access{access.Anon: &shown.Anon, access.Stranger: &shown.Stranger, access.Self: &shown.Self}
	for _, a := range row.Callers {
		if column := columns[a.kind]; column != nil && *column == nil {
			*column = &a
		} else {
			shown.Roles = append(shown.Roles, a)
		}
	}
	return shown
}

// excerpt quotes the lines of a finding or, for a policy that is only in the database, the catalog.
func (r *Report) excerpt(f finding.Finding, at report.Location) []line {
	if f.Rule == finding.SecretCommitted || f.At.End == 0 {
		return r.catalogExcerpt(f)
	}
	var lines []line
	for number := at.Line; number <= min(at.EndLine, at.Line+excerptLines-1); number++ {
		lines = append(lines, line{number, phrase.Shorten(report.Block(r.unit.Tree.Line(f.At.File, number)), excerptWidth)})
	}
	if at.EndLine >= at.Line+excerptLines {
		lines = append(lines, line{Text: "…"})
	}
	return lines
}

func (r *Report) catalogExcerpt(f finding.Finding) []line {
	i := slices.IndexFunc(r.Matrix, func(row Row) bool { return row.Table == f.Object })
	if i < 0 {
		return nil
	}
	var lines []line
	for _, p := range r.Matrix[i].relation.Policies {
		if p.Name == f.Policy && p.Using != nil {
			lines = append(lines, line{Text: "using (" + report.Block(p.Using.Text) + ")"})
		}
		if p.Name == f.Policy && p.WithCheck != nil {
			lines = append(lines, line{Text: "with check (" + report.Block(p.WithCheck.Text) + ")"})
		}
	}
	return lines
}
