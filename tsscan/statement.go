package tsscan

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/script"
)

// statements appends what one statement becomes: nothing for a type, and a
// node for each name that `const a = 1, b = 2` declares.
func (l *lowering) statements(out []*script.Node, s syntax) []*script.Node {
	if !s.exists() || !l.descend(s) {
		return out
	}
	defer func() { l.depth-- }()
	switch s.kind() {
	case "interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature",
		"empty_statement", "debugger_statement", "hash_bang_line", "import_statement", "import_alias":
		return out
	case "lexical_declaration", "variable_declaration":
		keyword := "var"
		if s.field("kind").exists() {
			keyword = s.field("kind").text()
		}
		for d := range s.children() {
			if d.kind() == "variable_declarator" {
				out = append(out, l.node(d, script.Declare, keyword, l.expression(d.field("name")), l.optional(d.field("value"))))
			}
		}
		return out
	case "export_statement":
		return l.statements(out, s.field("declaration"))
	case "labeled_statement":
		return l.statements(out, s.field("body"))
	case "expression_statement":
		if s.first().kind() == "string" {
			return out
		}
		return append(out, l.expression(s.first()))
	}
	return append(out, l.statement(s))
}

func (l *lowering) statement(s syntax) *script.Node {
	switch s.kind() {
	case "statement_block", "ERROR":
		return l.block(s)
	case "function_declaration", "generator_function_declaration":
		return l.declare(s, "function", l.function(s))
	case "class_declaration", "abstract_class_declaration":
		return l.declare(s, "const", l.class(s))
	case "enum_declaration":
		return l.declare(s, "const", l.enum(s.field("body")))
	case "if_statement":
		return l.node(s, script.If, "", l.expression(s.field("condition")), l.body(s.field("consequence")), l.optionalBody(s.field("alternative").first()))
	case "while_statement", "do_statement":
		return l.loop(s)
	case "for_statement":
		return l.forLoop(s)
	case "for_in_statement":
		return l.node(s, script.ForEach, "", l.expression(s.field("left")), l.expression(s.field("right")), l.body(s.field("body")))
	case "switch_statement":
		return l.switchStatement(s)
	case "try_statement":
		handler := s.field("handler")
		return l.node(s, script.Try, "", l.body(s.field("body")), l.optional(handler.field("parameter")),
			l.optionalBody(handler.field("body")), l.optionalBody(s.field("finalizer").field("body")))
	case "return_statement":
		return l.node(s, script.Return, "", l.optional(s.first()))
	case "throw_statement":
		return l.node(s, script.Throw, "", l.expression(s.first()))
	case "break_statement":
		return l.node(s, script.Break, "")
	case "continue_statement":
		return l.node(s, script.Continue, "")
	}
	return l.expression(s)
}

func (l *lowering) declare(s syntax, keyword string, value *script.Node) *script.Node {
	name := s.field("name")
	return l.node(s, script.Declare, keyword, l.node(name, script.Name, name.text()), value)
}

func (l *lowering) block(s syntax) *script.Node {
	n := l.node(s, script.Block, "")
	for child := range s.children() {
		n.Kids = l.statements(n.Kids, child)
	}
	return n
}

// body lowers a statement that stands where a block may.
func (l *lowering) body(s syntax) *script.Node {
	list := l.statements(nil, s)
	if len(list) == 1 && list[0].Is(script.Block) {
		return list[0]
	}
	return l.node(s, script.Block, "", list...)
}

func (l *lowering) optionalBody(s syntax) *script.Node {
	if !s.exists() {
		return nil
	}
	return l.body(s)
}

func (l *lowering) loop(s syntax) *script.Node {
	condition, body := l.expression(s.field("condition")), l.body(s.field("body"))
	if s.kind() == "while_statement" {
		return l.node(s, script.Loop, "", condition, body)
	}
	stop := l.node(s, script.If, "", condition, l.node(s, script.Block, ""), l.node(s, script.Block, "", l.node(s, script.Break, "")))
	return l.node(s, script.Loop, "", nil, l.node(s, script.Block, "", body, stop))
}

func (l *lowering) forLoop(s syntax) *script.Node {
	var condition *script.Node
	if list := l.statements(nil, s.field("condition")); len(list) == 1 {
		condition = list[0]
	}
	body := l.body(s.field("body"))
	if step := l.optional(s.field("increment")); step != nil {
		body = l.node(s, script.Block, "", body, step)
	}
	return l.node(s, script.Block, "", append(l.statements(nil, s.field("initializer")), l.node(s, script.Loop, "", condition, body))...)
}

func (l *lowering) switchStatement(s syntax) *script.Node {
	n := l.node(s, script.Switch, "", l.expression(s.field("value")))
	for clause := range s.field("body").children() {
		c := l.node(clause, script.Case, "", l.optional(clause.field("value")))
		for child := range clause.children() {
			if child.fieldName() != "value" {
				c.Kids = l.statements(c.Kids, child)
			}
		}
		n.Kids = append(n.Kids, c)
	}
	return n
}

func (l *lowering) function(s syntax) *script.Node {
	n := l.node(s, script.Function, keyText(s.field("name")))
	body := s.field("body")
	if body.kind() == "statement_block" {
		n.Kids = append(n.Kids, l.body(body))
		if slices.Contains(directives(body), "use server") {
			n.Flags |= script.UseServer
		}
	} else {
		n.Kids = append(n.Kids, l.node(body, script.Block, "", l.node(body, script.Return, "", l.expression(body))))
	}
	if s.kind() == "arrow_function" {
		n.Flags |= script.Arrow
	}
	if s.has("async") {
		n.Flags |= script.Async
	}
	if only := s.field("parameter"); only.exists() {
		n.Kids = append(n.Kids, l.expression(only))
	}
	for param := range s.field("parameters").children() {
		if pattern := param.field("pattern"); pattern.exists() && pattern.kind() != "this" {
			n.Kids = append(n.Kids, l.parameter(param))
		}
	}
	return n
}

func (l *lowering) parameter(s syntax) *script.Node {
	n := l.expression(s.field("pattern"))
	if value := s.field("value"); value.exists() {
		n = l.node(s, script.Assign, "=", n, l.expression(value))
	}
	if s.has("accessibility_modifier") || s.has("readonly") {
		n = l.node(s, script.Property, s.field("type").find("type_identifier").text(), n)
		n.Flags |= script.Field
	}
	return n
}

func (l *lowering) class(s syntax) *script.Node {
	parent := s.find("class_heritage").find("extends_clause").field("value")
	n := l.node(s, script.Class, s.field("name").text(), l.optional(parent))
	for member := range s.field("body").children() {
		switch member.kind() {
		case "method_definition":
			n.Kids = append(n.Kids, l.property(member, member.field("name"), l.function(member)))
		case "public_field_definition":
			value := l.node(member, script.Literal, "undefined")
			if member.field("value").exists() {
				value = l.expression(member.field("value"))
			}
			n.Kids = append(n.Kids, l.property(member, member.field("name"), value))
		}
	}
	return n
}

func (l *lowering) enum(body syntax) *script.Node {
	n := l.node(body, script.Object, "")
	for member := range body.children() {
		if member.kind() == "enum_assignment" {
			n.Kids = append(n.Kids, l.property(member, member.field("name"), l.expression(member.field("value"))))
		} else {
			// Its number does not matter, only that it differs from the others.
			n.Kids = append(n.Kids, l.property(member, member, l.node(member, script.String, keyText(member))))
		}
	}
	return n
}
