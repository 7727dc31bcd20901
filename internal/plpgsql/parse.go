package plpgsql

import (
	"strconv"
	"strings"
)

// maxNesting bounds how deep blocks, branches and loops may lie.
const maxNesting = 200

// Parse reads a body. Its error is an *Error.
func Parse(body string) (*Block, error) {
	tokens, err := scan(body)
	if err != nil {
		return nil, err
	}
	p := &parser{body: body, tokens: tokens}
	for p.accept("#") { // a compiler option, such as #variable_conflict use_column
		p.take()
		p.take()
	}
	start := p.peek(0).Start
	block := p.block(p.label())
	block.Range = Range{start, len(body)}
	p.accept(";")
	if !p.done() {
		p.fail("expected the end of the body")
	}
	if p.err != nil {
		return nil, p.err
	}
	return block, nil
}

func (p *parser) label() string {
	if !p.accept("<<") {
		return ""
	}
	name := p.name()
	p.expect(">>")
	return name
}

func (p *parser) endLabel() {
	if p.peek(0).isName {
		p.take()
	}
}

func (p *parser) block(label string) *Block {
	b := &Block{Label: label}
	for p.accept("declare") {
		for !p.done() && !p.sees("begin", "declare") {
			b.Variables = append(b.Variables, p.variable())
		}
	}
	p.expect("begin")
	b.Body = p.statements()
	if p.accept("exception") {
		for p.accept("when") {
			b.Handlers = append(b.Handlers, p.handler())
		}
	}
	p.expect("end")
	p.endLabel()
	return b
}

func (p *parser) variable() *Variable {
	v := &Variable{Name: p.name()}
	switch {
	case p.sees("alias") && p.peek(1).word == "for":
		p.next += 2
		v.AliasFor = p.name()
	case p.sees("cursor", "scroll", "no") && p.peek(1).word != ";":
		p.cursor(v)
	default:
		p.accept("constant")
		v.Type = strings.Map(foldASCII, p.textTo(p.find(":=", "=", "default", "not", "collate")).Text)
		p.next = p.find(":=", "=", "default")
		if p.accept(":=", "=", "default") {
			v.Default = p.expression()
		}
	}
	p.expect(";")
	return v
}

func (p *parser) cursor(v *Variable) {
	p.accept("no")
	p.accept("scroll")
	p.expect("cursor")
	v.Type = "refcursor"
	for more := p.accept("("); more; more = p.take().word == "," {
		v.Parameters = append(v.Parameters, p.name())
		p.next = p.find(",")
	}
	p.expect("for", "is")
	v.Cursor = p.textTo(p.find())
}

func (p *parser) handler() *Handler {
	h := &Handler{}
	for more := true; more; more = p.accept("or") {
		h.Conditions = append(h.Conditions, p.condition())
	}
	p.expect("then")
	h.Body = p.statements()
	return h
}

func (p *parser) condition() string {
	if p.accept("sqlstate") {
		return strings.Trim(p.take().word, "'")
	}
	return p.name()
}

func (p *parser) statements() []Statement {
	if p.depth++; p.depth > maxNesting {
		p.fail("nested too deeply")
	}
	var list []Statement
	for !p.done() && (!p.sees("end", "else", "elsif", "elseif", "when", "exception") || p.seesAssignment()) {
		start := p.peek(0).Start
		statement, at := p.statement()
		*at = Range{start, p.peek(0).End}
		p.expect(";")
		list = append(list, statement)
	}
	p.depth--
	return list
}

// statement reads up to the semicolon, and returns the range for its caller to fill.
func (p *parser) statement() (Statement, *Range) {
	label := p.label()
	switch {
	case p.seesAssignment():
		s := &Assign{Target: p.target()}
		p.expect(":=", "=")
		s.Value = p.expression()
		return s, &s.Range
	case p.sees("declare", "begin"):
		s := p.block(label)
		return s, &s.Range
	case p.sees("if", "case"):
		s := p.conditional()
		return s, &s.Range
	case p.sees("loop", "while", "for", "foreach"):
		s := p.loop(label)
		return s, &s.Range
	}
	return p.command()
}

func (p *parser) seesAssignment() bool {
	if !p.peek(0).isName {
		return false
	}
	ahead := 1
	for p.peek(ahead).word == "." && p.peek(ahead+1).isName {
		ahead += 2
	}
	word := p.peek(ahead).word
	return word == ":=" || word == "=" || word == "["
}

func (p *parser) target() Target {
	t := Target{Path: []string{p.name()}}
	for p.sees(".", "[") {
		if p.take().word == "." {
			t.Path = append(t.Path, p.name())
			continue
		}
		t.Subscripts = append(t.Subscripts, p.expression(":"))
		p.next = p.find()
		p.expect("]")
	}
	return t
}

func (p *parser) targets() []Target {
	list := []Target{p.target()}
	for p.accept(",") {
		list = append(list, p.target())
	}
	return list
}

func (p *parser) conditional() *If {
	s := &If{}
	keyword := p.take().word
	continuations := []string{"elsif", "elseif"}
	if keyword == "case" {
		if !p.sees("when") {
			s.Subject = p.expression("when")
		}
		p.expect("when")
		continuations = []string{"when"}
	}
	for more := true; more; more = p.accept(continuations...) {
		condition := p.expression("then")
		p.expect("then")
		s.Branches = append(s.Branches, Branch{condition, p.statements()})
	}
	if p.accept("else") {
		s.Else = p.statements()
	} else {
		s.Exhaustive = keyword == "case"
	}
	p.expect("end")
	p.expect(keyword)
	return s
}

func (p *parser) loop(label string) *Loop {
	s := &Loop{Label: label}
	switch {
	case p.accept("while"):
		s.While = p.expression("loop")
	case p.accept("for"):
		s.Targets = p.targets()
		p.expect("in")
		p.forSource(s)
	case p.accept("foreach"):
		s.Targets = p.targets()
		if p.accept("slice") {
			slice, err := strconv.Atoi(p.take().word)
			if err != nil {
				p.fail("expected a number after SLICE")
			}
			s.Slice = slice
		}
		p.expect("in")
		p.expect("array")
		s.Array = p.expression("loop")
	}
	p.expect("loop")
	s.Body = p.statements()
	p.expect("end")
	p.expect("loop")
	p.endLabel()
	return s
}

func (p *parser) forSource(s *Loop) {
	if p.peek(p.find("..", "loop")-p.next).word == ".." {
		s.Counter = &Counter{Reverse: p.accept("reverse"), From: p.expression("..")}
		p.expect("..")
		s.Counter.To = p.expression("by", "loop")
		if p.accept("by") {
			s.Counter.By = p.expression("loop")
		}
		return
	}
	isCall := p.peek(1).word == "loop" || p.peek(1).word == "("
	if p.peek(0).isName && isCall && !p.sees("select", "values", "execute") {
		s.Rows = p.cursorCall(p.name())
		return
	}
	s.Rows = p.rows("loop")
}

// rows reads a query or an EXECUTE that ends at one of stops.
func (p *parser) rows(stops ...string) *Rows {
	if !p.accept("execute") {
		return &Rows{Query: p.textTo(p.find(stops...))}
	}
	rows := &Rows{Command: p.expression(append([]string{"using"}, stops...)...)}
	if p.accept("using") {
		rows.Arguments = p.expressions(stops...)
	}
	return rows
}

func (p *parser) cursorCall(name string) *Rows {
	rows := &Rows{Cursor: name}
	for more := p.accept("("); more; more = p.take().word == "," {
		if next := p.peek(1).word; next == ":=" || next == "=>" {
			p.next += 2
		}
		rows.Arguments = append(rows.Arguments, p.expression(","))
	}
	return rows
}
