package plpgsql

import "strings"

// command reads a statement that holds no others.
func (p *parser) command() (Statement, *Range) {
	switch p.peek(0).word {
	case "exit", "continue":
		s := &Exit{Continue: p.take().word == "continue"}
		if !p.sees(";", "when") {
			s.Label = p.name()
		}
		if p.accept("when") {
			s.When = p.expression()
		}
		return s, &s.Range
	case "return":
		return p.returning()
	case "raise":
		s := p.raise()
		return s, &s.Range
	case "assert":
		p.take()
		s := &Assert{Condition: p.expression(",")}
		if p.accept(",") {
			s.Message = p.expression()
		}
		return s, &s.Range
	case "get":
		s := p.diagnostics()
		return s, &s.Range
	case "open":
		s := p.open()
		return s, &s.Range
	case "fetch", "move":
		s := p.fetch()
		return s, &s.Range
	case "null", "close", "commit", "rollback":
		s := &Simple{}
		p.take()
		p.next = p.find()
		return s, &s.Range
	case "execute":
		s := p.execute()
		return s, &s.Range
	}
	s := p.sql()
	return s, &s.Range
}

func (p *parser) returning() (Statement, *Range) {
	p.take()
	if p.sees("query") && p.peek(1).word != ";" {
		p.take()
		s := &Yield{Rows: p.rows()}
		return s, &s.Range
	}
	isNext := p.accept("next")
	var value *SQL
	if !p.sees(";") {
		value = p.expression()
	}
	if isNext {
		s := &Yield{Value: value}
		return s, &s.Range
	}
	s := &Return{Value: value}
	return s, &s.Range
}

func (p *parser) raise() *Raise {
	p.take()
	s := &Raise{Level: "exception"}
	if p.sees("exception", "warning", "notice", "info", "log", "debug") {
		s.Level = p.take().word
	}
	switch {
	case p.sees(";", "using"):
	case p.peek(0).isName:
		s.Condition = p.condition()
	default:
		list := p.expressions("using")
		s.Format, s.Arguments = list[0], list[1:]
	}
	for more := p.accept("using"); more; more = p.accept(",") {
		name := p.name()
		p.expect("=", ":=")
		s.Options = append(s.Options, Option{name, p.expression(",")})
	}
	return s
}

func (p *parser) diagnostics() *Diagnostics {
	p.take()
	p.accept("current", "stacked")
	p.expect("diagnostics")
	s := &Diagnostics{}
	for more := true; more; more = p.accept(",") {
		s.Targets = append(s.Targets, p.target())
		p.expect("=", ":=")
		s.Items = append(s.Items, p.name())
	}
	return s
}

func (p *parser) open() *Open {
	p.take()
	s := &Open{Name: p.name()}
	p.accept("no")
	p.accept("scroll")
	if p.accept("for") {
		s.Rows = *p.rows()
	} else {
		s.Rows = *p.cursorCall(s.Name)
	}
	return s
}

func (p *parser) fetch() *Fetch {
	p.take()
	p.accept("next")
	p.accept("from", "in")
	name := max(p.next, p.find("into")-1)
	s := &Fetch{Scrolls: name > p.next}
	p.next = name
	s.Cursor = p.name()
	if p.accept("into") {
		s.Targets = p.targets()
	}
	return s
}

func (p *parser) execute() *Exec {
	p.take()
	s := &Exec{Rows: Rows{Command: p.expression("into", "using")}}
	for p.sees("into", "using") {
		if p.take().word == "into" {
			s.Into = p.into()
		} else {
			s.Arguments = p.expressions("into")
		}
	}
	return s
}

func (p *parser) into() *Into {
	return &Into{Strict: p.accept("strict"), Targets: p.targets()}
}

// sql reads a plain SQL statement and lifts its INTO clause out.
func (p *parser) sql() *Exec {
	first, end := p.next, p.statementEnd()
	s := &Exec{}
	var clause Range
	for i := first + 1; i < end && s.Into == nil && !p.sees("import"); i++ {
		if before := p.tokens[i-1].word; p.tokens[i].word == "into" && before != "insert" && before != "merge" && before != "." {
			p.next = i + 1
			s.Into = p.into()
			clause = Range{p.tokens[i].Start, p.tokens[p.next-1].End}
		}
	}
	if p.err != nil {
		return s
	}
	p.next = first
	isPerform := p.sees("perform")
	s.Query = p.textTo(end)
	switch text, start := s.Query.Text, s.Query.Start; {
	case isPerform:
		s.Query.Text = "SELECT " + text[len("perform"):]
	case s.Into != nil:
		s.Query.Text = text[:clause.Start-start] + strings.Repeat(" ", clause.End-clause.Start) + text[clause.End-start:]
	}
	return s
}

// statementEnd finds the semicolon that ends a SQL statement. CREATE RULE has
// others in parentheses, and CREATE FUNCTION in BEGIN ATOMIC.
func (p *parser) statementEnd() int {
	parentheses, atomic := 0, 0
	for i := p.next; i < len(p.tokens); i++ {
		switch word := p.tokens[i].word; {
		case word == "(":
			parentheses++
		case word == ")":
			parentheses--
		case word == "atomic" && p.tokens[i-1].word == "begin", word == "case" && atomic > 0:
			atomic++
		case word == "end" && atomic > 0:
			atomic--
		case word == ";" && parentheses <= 0 && atomic == 0:
			return i
		}
	}
	return len(p.tokens)
}
