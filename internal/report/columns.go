package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// Columns writes rows of cells, aligned, and leaves out the columns that are empty.
func Columns(w io.Writer, indent string, rows [][]string) {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', tabwriter.DiscardEmptyColumns)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(table, strings.ReplaceAll(Line(cell), "\t", " "), "\v")
		}
		fmt.Fprintln(table)
	}
	_ = table.Flush() // a Builder does not fail
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(w, indent+strings.TrimRight(line, " \n"))
	}
}
