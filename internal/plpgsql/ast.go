// Package plpgsql parses the body of a PL/pgSQL function or DO block into a
// syntax tree. Embedded SQL stays text, with its byte offset in the body.
//
// Tokens come from PostgreSQL's own scanner, but the grammar is ours. The
// PL/pgSQL parser of pg_query aborts the process on some input, refuses valid
// functions that assign to a field of a composite variable, reports lines
// rather than offsets, and answers in JSON, which costs more than the parse.
//
// The package resolves no names and does not check the embedded SQL.
package plpgsql

// A Range is a span of bytes in the body.
type Range struct{ Start, End int }

// Bounds returns the range, so that every statement has the method.
func (r Range) Bounds() Range { return r }

// A Statement is a pointer to one of the statement types of this package.
// Its range runs from its first word to its semicolon.
type Statement interface{ Bounds() Range }

// SQL is an embedded expression or statement. Byte i of Text is byte Start+i of
// the body: an INTO clause is blanked out, and PERFORM is respelled SELECT.
type SQL struct {
	Text  string
	Start int
	// IsExpression marks text that is the tail of a SELECT. As in Postgres, it may
	// have a FROM clause.
	IsExpression bool
}

// Query returns the text as a statement that the SQL parser accepts.
func (s *SQL) Query() string {
	if s.IsExpression {
		return "SELECT " + s.Text
	}
	return s.Text
}

// Offset turns a byte offset in Query into one in the body.
func (s *SQL) Offset(inQuery int) int {
	if s.IsExpression {
		inQuery -= len("SELECT ")
	}
	return s.Start + max(0, inQuery)
}

// A Target is a variable that is assigned to: its dotted name, unquoted.
type Target struct {
	Path []string
	// Subscripts are the array indexes that follow the name.
	Subscripts []*SQL
}

// Into is where the first row of a query goes.
type Into struct {
	Targets []Target
	// Strict makes it an error to get no row, or several.
	Strict bool
}

// A Block is a scope, and the unit that an exception rolls back.
type Block struct {
	Range
	Label     string
	Variables []*Variable
	Body      []Statement
	Handlers  []*Handler
}

// A Variable is one declaration.
type Variable struct {
	Name string
	// Type is as written, in lower case: "text[]", "public.users%rowtype".
	Type    string
	Default *SQL
	// AliasFor names the parameter or variable that this is another name for.
	AliasFor string
	// Cursor is the query of a bound cursor, which may take Parameters.
	Cursor     *SQL
	Parameters []string
}

// A Handler is one WHEN of an EXCEPTION section.
type Handler struct {
	// Conditions holds names such as "others", in lower case, and SQLSTATE codes.
	Conditions []string
	Body       []Statement
}

// Assign is target := value.
type Assign struct {
	Range
	Target Target
	Value  *SQL
}

// If is an IF or a CASE statement.
type If struct {
	Range
	// Subject is set for CASE subject WHEN. Each Condition is then a list of values.
	Subject  *SQL
	Branches []Branch
	Else     []Statement
	// Exhaustive marks a CASE with no ELSE, which raises an error if no branch fits.
	Exhaustive bool
}

// A Branch is a condition and what it guards.
type Branch struct {
	Condition *SQL
	Body      []Statement
}

// Loop is every kind of loop. At most one of While, Counter, Rows and Array is set.
type Loop struct {
	Range
	Label   string
	Targets []Target
	While   *SQL
	Counter *Counter
	Rows    *Rows
	// Array is the subject of FOREACH, taken Slice dimensions at a time.
	Array *SQL
	Slice int
	Body  []Statement
}

// A Counter is the range of an integer FOR loop.
type Counter struct {
	From, To, By *SQL
	Reverse      bool
}

// Rows is a source of rows. Exactly one of Query, Command and Cursor is set.
type Rows struct {
	Query *SQL
	// Command is the text expression given to EXECUTE.
	Command *SQL
	Cursor  string
	// Arguments are the USING values of a command, or the arguments of a cursor.
	Arguments []*SQL
}

// Exec is a SQL statement, a PERFORM, a CALL or an EXECUTE.
type Exec struct {
	Range
	Rows
	Into *Into
}

// Exit is EXIT or CONTINUE.
type Exit struct {
	Range
	Continue bool
	Label    string
	When     *SQL
}

// Return ends the function, with a Value or without.
type Return struct {
	Range
	Value *SQL
}

// Yield is RETURN NEXT or RETURN QUERY, which add to the result and carry on.
// With neither Value nor Rows, it adds the output parameters.
type Yield struct {
	Range
	Value *SQL
	Rows  *Rows
}

// Raise reports a message or an error. An error with no Condition, Format or
// Options raises again the one being handled.
type Raise struct {
	Range
	// Level is "exception", "warning", "notice", "info", "log" or "debug".
	Level string
	// Condition is a condition's name or a SQLSTATE code.
	Condition string
	// Format is a string literal.
	Format    *SQL
	Arguments []*SQL
	Options   []Option
}

// IsError reports whether the statement stops the function.
func (r *Raise) IsError() bool { return r.Level == "exception" }

// An Option is one item of RAISE ... USING.
type Option struct {
	Name  string
	Value *SQL
}

// Assert raises an error unless its condition is true.
type Assert struct {
	Range
	Condition, Message *SQL
}

// Diagnostics is GET DIAGNOSTICS. Items[i], such as "row_count", goes to Targets[i].
type Diagnostics struct {
	Range
	Targets []Target
	Items   []string
}

// Open opens a cursor. For a bound one, Rows.Cursor repeats its name.
type Open struct {
	Range
	Name string
	Rows Rows
}

// Fetch is FETCH, or MOVE, which has no targets.
type Fetch struct {
	Range
	Cursor  string
	Targets []Target
	// Scrolls marks a direction other than NEXT.
	Scrolls bool
}

// Simple is a statement that changes nothing we follow: "null", "close",
// "commit" or "rollback".
type Simple struct {
	Range
}
