package access

import (
	"reflect"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// observations are what the policies of one table show about the design of the
// whole schema. Every change to the schema reads them all, so they are kept small.
type observations struct {
	compared []comparison
	// claimed are the table's columns that a policy compares with a claim.
	claimed []string
	joined  []observed
	tested  []testedColumn
	// tying and standing are the lists of values that ties and standings ask for.
	tying, standing []string
}

// A comparison is that of a column with the caller's id.
type comparison struct {
	columnKey
	// grants says that it admits the caller to rows that exist.
	grants bool
}

// An observed membership is one that a policy uses.
type observed struct {
	table  catalog.Name
	user   string
	tenant Link
	// guards is the table whose policy it is.
	guards catalog.Name
	tests  []testedColumn
}

// A testedColumn has no table when a claim is tested.
type testedColumn struct {
	columnKey
	values []string
}

func columnTestedBy(t Test, values []string) testedColumn {
	tested := testedColumn{columnKey{column: t.Column}, values}
	if t.Table != nil {
		tested.table = t.Table.Name
	}
	return tested
}

func (m *Model) observe(r *catalog.Relation) (o observations) {
	for _, w := range m.kept.outlines(r) {
		for _, proof := range w.proofs() {
			o.noteColumns(w, proof)
			o.noteJoins(w, proof)
			o.noteValues(proof, slices.Contains(w.Ties, proof))
		}
	}
	return o
}

func (o *observations) noteColumns(w written, proof *Proof) {
	for _, column := range proof.Columns {
		if proof.Direct() {
			o.compared = lists.AppendNew(o.compared, comparison{columnKey{w.table.Name, column}, w.clause == Using})
		} else if len(proof.rows) == 0 && proof.Claim != "" {
			o.claimed = lists.AppendNew(o.claimed, column)
		}
	}
	for _, holder := range proof.holders {
		o.compared = lists.AppendNew(o.compared, comparison{columnKey{holder.row.Table.Name, holder.column}, true})
	}
}

func (o *observations) noteJoins(w written, proof *Proof) {
	var tests []testedColumn
	for _, t := range proof.Tests {
		tests = append(tests, columnTestedBy(t, t.Values))
	}
	guards := pick(w.Policy.Commands&catalog.Select != 0, w.table.Name, catalog.Name{})
	for _, holder := range proof.holders {
		table := holder.row.Table
		for _, l := range proof.links {
			if l.from.row != holder.row || l.from.isKey() && foreignKey(table, l.from.column) == nil {
				continue
			}
			tenant := linkOf(table, l.from.column)
			if other := linkOf(l.to.row.Table, l.to.column); tenant.RefColumn == "" && other.RefColumn != "" {
				tenant.Table, tenant.RefColumn = other.Table, other.RefColumn
			} else if tenant.RefColumn == "" && l.to.isKey() {
				tenant.Table, tenant.RefColumn = l.to.row.Table.Name, l.to.column
			}
			o.joined = withNew(o.joined, observed{table.Name, holder.column, tenant, guards, tests})
		}
	}
}

func (o *observations) noteValues(proof *Proof, isTie bool) {
	asked := pick(isTie, &o.tying, &o.standing)
	for _, t := range proof.Tests {
		if t.Table != nil && t.class != nil {
			o.tested = withNew(o.tested, columnTestedBy(t, slices.Concat(t.Values, t.class.Except)))
		}
		if !t.Inherited {
			*asked = lists.AppendNew(*asked, joinValues(t.Values))
		}
	}
}

func joinValues(values []string) string { return strings.Join(values, "\x00") }

// withNew is lists.AppendNew for items that hold lists.
func withNew[T any](list []T, item T) []T {
	if slices.ContainsFunc(list, func(have T) bool { return reflect.DeepEqual(have, item) }) {
		return list
	}
	return append(list, item)
}
