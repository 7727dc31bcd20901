package sqlvalue

import "slices"

// A Presence says whether a row is there. The zero Presence is "surely".
type Presence struct {
	Cause *Cause
	// Absent marks a row that is guessed not to be there, but might be.
	Absent bool
}

// And is the presence of a row made from two.
func (p Presence) And(other Presence) Presence {
	cause := Worst(p.Cause, other.Cause)
	// That one of them is guessed not to be there settles the guess.
	for _, each := range []Presence{p, other} {
		if each.Absent && each.Cause != nil && each.Cause.Level == Guessed && !cause.AtLeast(Failed) {
			return each
		}
	}
	return Presence{cause, p.Absent || other.Absent}
}

// Or is the presence of a row that either of two would make.
func (p Presence) Or(other Presence) Presence {
	if other.Cause == nil || p.Absent && !other.Absent {
		return other
	}
	return p
}

// If is the presence of a row that must also meet a condition. It reports false
// when the row surely does not.
func (p Presence) If(condition Value) (Presence, bool) {
	fails := !condition.IsTrue() && !condition.IsUnknown()
	return p.And(Presence{condition.Cause, fails}), !fails || condition.Cause != nil
}

// A Table is a list of rows.
type Table struct {
	Columns []string
	Rows    []Presence
	// Others, when set, is the doubt in any column that is not listed.
	Others *Cause
	// Compute, when set, gives the cells on demand.
	Compute func(row, column int) Value
	// Load, when set, stands in for Rows. It returns a table with at least the rows
	// that have the given values, and is quick if one of them is for a column in Keys.
	Load func(known map[string]Value) *Table
	Keys []string

	cells   [][]Value
	indexes map[int]*index
}

// Phantom returns a table that is guessed to be empty, but might hold anything.
// With no columns it has every column.
func Phantom(cause *Cause, columns ...string) *Table {
	t := &Table{Columns: columns}
	if len(columns) == 0 {
		t.Others = Worst(cause, cause.As(Unknown))
	}
	t.AddPhantom(cause)
	return t
}

// Single returns a table of one unnamed cell.
func Single(v Value) *Table {
	return &Table{Columns: []string{""}, Rows: []Presence{{}}, cells: [][]Value{{v}}}
}

// AddPhantom adds a row that stands for any that the table might hold.
func (t *Table) AddPhantom(cause *Cause) {
	unknown := Of(Worst(cause, cause.As(Unknown)))
	t.Add(Presence{cause, true}, slices.Repeat([]Value{unknown}, len(t.Columns))...)
}

// Add appends a row.
func (t *Table) Add(presence Presence, values ...Value) {
	t.Rows, t.cells, t.indexes = append(t.Rows, presence), append(t.cells, values), nil
}

// Cell returns one value.
func (t *Table) Cell(row, column int) Value {
	switch {
	case t.Compute != nil:
		return t.Compute(row, column)
	case column < len(t.cells[row]):
		return t.cells[row][column]
	}
	return Of(t.Others)
}

// Row returns the values of a row.
func (t *Table) Row(row int) []Value {
	values := make([]Value, len(t.Columns))
	for column := range values {
		values[column] = t.Cell(row, column)
	}
	return values
}

// Doubt returns the worst doubt about which rows there are.
func (t *Table) Doubt() *Cause {
	var worst *Cause
	for _, row := range t.Rows {
		worst = Worst(worst, row.Cause)
	}
	return worst
}

// Count returns how many rows there are.
func (t *Table) Count() Value {
	count := 0
	for _, row := range t.Rows {
		if !row.Absent {
			count++
		}
	}
	return Of(count).With(t.Doubt())
}

// Exists returns whether there is a row.
func (t *Table) Exists() Value {
	if slices.Contains(t.Rows, Presence{}) {
		return Of(true)
	}
	count := t.Count()
	return Of(count.Datum != int64(0)).With(count.Cause)
}

// First returns the first row as a record, of NULLs if there is none.
func (t *Table) First() Value {
	var doubt *Cause
	values := make([]Value, len(t.Columns))
	for i, row := range t.Rows {
		if doubt = Worst(doubt, row.Cause); !row.Absent {
			values = t.Row(i)
			break
		}
	}
	return Of(Record{t.Columns, values}).With(doubt)
}

// Scalar returns the first value of the first row.
func (t *Table) Scalar() Value {
	var doubt *Cause
	for i, row := range t.Rows {
		if doubt = Worst(doubt, row.Cause); !row.Absent {
			return t.Cell(i, 0).With(doubt)
		}
	}
	return Value{Cause: doubt}
}

// Column returns the first column as an array.
func (t *Table) Column() Value {
	array := Array{}
	for i, row := range t.Rows {
		if !row.Absent {
			array = append(array, t.Cell(i, 0))
		}
	}
	return Of(array).With(t.Doubt())
}

// An index finds rows by a sure text or number.
type index struct {
	texts   map[string][]int
	numbers map[int64][]int
	// others are the rows that any value might match.
	others []int
}

// Matching lists the rows whose column may equal a value. It reports false when
// it cannot narrow them down.
func (t *Table) Matching(column int, v Value) ([]int, bool) {
	if v.Cause != nil {
		return nil, false
	}
	ix := t.index(column)
	var rows []int
	switch d := v.Datum.(type) {
	case string:
		if len(ix.numbers) > 0 {
			return nil, false
		}
		rows = ix.texts[d]
	case int64, Reg:
		if len(ix.texts) > 0 {
			return nil, false
		}
		n, _ := v.Int()
		rows = ix.numbers[n]
	default:
		return nil, false
	}
	if len(ix.others) > 0 {
		rows = slices.Concat(rows, ix.others)
		slices.Sort(rows)
	}
	return rows, true
}

func (t *Table) index(column int) *index {
	if ix := t.indexes[column]; ix != nil {
		return ix
	}
	ix := &index{texts: map[string][]int{}, numbers: map[int64][]int{}}
	for row := range t.Rows {
		v := t.Cell(row, column)
		if v.Cause != nil {
			v.Datum = nil
		}
		switch d := v.Datum.(type) {
		case string:
			ix.texts[d] = append(ix.texts[d], row)
		case int64, Reg:
			n, _ := v.Int()
			ix.numbers[n] = append(ix.numbers[n], row)
		default:
			ix.others = append(ix.others, row)
		}
	}
	if t.indexes == nil {
		t.indexes = map[int]*index{}
	}
	t.indexes[column] = ix
	return ix
}
