package plpgsql

import "slices"

// Walk calls visit for each statement and those inside it, in source order.
func Walk(visit func(Statement), statements ...Statement) {
	for _, statement := range statements {
		visit(statement)
		switch s := statement.(type) {
		case *Block:
			Walk(visit, s.Body...)
			for _, handler := range s.Handlers {
				Walk(visit, handler.Body...)
			}
		case *If:
			for _, branch := range s.Branches {
				Walk(visit, branch.Body...)
			}
			Walk(visit, s.Else...)
		case *Loop:
			Walk(visit, s.Body...)
		}
	}
}

// Embedded lists the SQL that a statement itself holds, leaving out that of the
// statements inside it.
func Embedded(statement Statement) []*SQL {
	var all []*SQL
	switch s := statement.(type) {
	case *Block:
		for _, v := range s.Variables {
			all = append(all, v.Default, v.Cursor)
		}
	case *Assign:
		all = append(slices.Clone(s.Target.Subscripts), s.Value)
	case *If:
		all = append(all, s.Subject)
		for _, branch := range s.Branches {
			all = append(all, branch.Condition)
		}
	case *Loop:
		all = append(all, s.While, s.Array)
		if s.Counter != nil {
			all = append(all, s.Counter.From, s.Counter.To, s.Counter.By)
		}
	case *Exit:
		all = append(all, s.When)
	case *Return:
		all = append(all, s.Value)
	case *Yield:
		all = append(all, s.Value)
	case *Raise:
		all = append(append(all, s.Format), s.Arguments...)
		for _, option := range s.Options {
			all = append(all, option.Value)
		}
	case *Assert:
		all = append(all, s.Condition, s.Message)
	}
	if rows := RowsOf(statement); rows != nil {
		all = append(append(all, rows.Query, rows.Command), rows.Arguments...)
	}
	return slices.DeleteFunc(all, func(s *SQL) bool { return s == nil })
}

// RowsOf returns the query or command that a statement runs, or nil.
func RowsOf(statement Statement) *Rows {
	switch s := statement.(type) {
	case *Exec:
		return &s.Rows
	case *Open:
		return &s.Rows
	case *Loop:
		return s.Rows
	case *Yield:
		return s.Rows
	}
	return nil
}
