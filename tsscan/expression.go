package tsscan

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/rlsvet/rlsvet/internal/script"
)

func (l *lowering) optional(s syntax) *script.Node {
	if !s.exists() {
		return nil
	}
	return l.expression(s)
}

// expression lowers an expression or a pattern. It never returns nil.
func (l *lowering) expression(s syntax) *script.Node {
	if !s.exists() || !l.descend(s) {
		return l.node(s, script.Opaque, "")
	}
	n := l.operand(s)
	if n == nil {
		n = l.operation(s)
		hoistAwait(s, n)
	}
	l.depth--
	return n
}

// hoistAwait moves an await to the end of its chain. The grammar reads
// `await a.b<T>(x).c()` as if only a.b were awaited.
func hoistAwait(s syntax, n *script.Node) {
	if kind := s.kind(); kind != "call_expression" && kind != "member_expression" || len(n.Kids) == 0 {
		return
	}
	if first := n.Kids[0]; first.Has(script.Awaited) && strings.HasPrefix(s.text(), "await") {
		first.Flags &^= script.Awaited
		n.Flags |= script.Awaited
		n.Start = first.Start
	}
}

// operand lowers names and literals, and returns nil for anything else.
func (l *lowering) operand(s syntax) *script.Node {
	switch s.kind() {
	case "identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern", "super":
		if s.text() == "undefined" {
			return l.node(s, script.Literal, "undefined")
		}
		return l.node(s, script.Name, s.text())
	case "meta_property", "import":
		return l.node(s, script.Name, s.text())
	case "this":
		return l.node(s, script.This, "")
	case "string":
		return l.node(s, script.String, stringValue(s))
	case "number", "true", "false", "null", "undefined":
		return l.node(s, script.Literal, s.text())
	case "regex":
		return l.node(s, script.Regexp, s.text())
	case "template_string":
		t := l.template(s)
		if len(t.Kids) == 1 {
			return l.node(s, script.String, t.Kids[0].Text)
		}
		return t
	case "object", "object_pattern":
		return l.object(s)
	case "array", "array_pattern":
		return l.array(s)
	case "function_expression", "function", "arrow_function", "generator_function":
		return l.function(s)
	case "class":
		return l.class(s)
	case "jsx_element", "jsx_self_closing_element":
		return l.element(s)
	}
	return nil
}

func (l *lowering) operation(s syntax) *script.Node {
	switch s.kind() {
	case "parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression", "instantiation_expression":
		return l.expression(s.first())
	case "type_assertion":
		return l.expression(s.last())
	case "await_expression":
		n := l.expression(s.first())
		n.Flags |= script.Awaited
		return n
	case "member_expression", "nested_identifier":
		if s.first().kind() == "import" {
			return l.node(s, script.Name, "import."+s.last().text())
		}
		return optionalIf(s, l.node(s, script.Member, s.last().text(), l.expression(s.first())))
	case "subscript_expression":
		object, index := l.expression(s.field("object")), l.expression(s.field("index"))
		if index.Is(script.String) {
			return optionalIf(s, l.node(s, script.Member, index.Text, object))
		}
		return optionalIf(s, l.node(s, script.Index, "", object, index))
	case "call_expression":
		return l.call(s)
	case "new_expression":
		return l.arguments(l.node(s, script.New, "", l.expression(s.field("constructor"))), s)
	case "spread_element", "rest_pattern":
		return l.node(s, script.Spread, "", l.expression(s.first()))
	case "unary_expression":
		return l.node(s, script.Unary, s.field("operator").text(), l.expression(s.field("argument")))
	case "update_expression":
		return l.node(s, script.Assign, "+=", l.expression(s.field("argument")), l.node(s, script.Opaque, ""))
	case "binary_expression":
		return l.node(s, script.Binary, s.field("operator").text(), l.expression(s.field("left")), l.expression(s.field("right")))
	case "assignment_expression", "assignment_pattern":
		return l.node(s, script.Assign, "=", l.expression(s.field("left")), l.expression(s.field("right")))
	case "augmented_assignment_expression":
		return l.node(s, script.Assign, s.field("operator").text(), l.expression(s.field("left")), l.expression(s.field("right")))
	case "ternary_expression":
		return l.node(s, script.Conditional, "", l.expression(s.field("condition")), l.expression(s.field("consequence")), l.expression(s.field("alternative")))
	}
	n := l.node(s, script.Opaque, "")
	for child := range s.children() {
		n.Kids = l.statements(n.Kids, child)
	}
	return n
}

func optionalIf(s syntax, n *script.Node) *script.Node {
	if s.has("optional_chain") || s.has("?.") {
		n.Flags |= script.Optional
	}
	return n
}

func (l *lowering) call(s syntax) *script.Node {
	callee := l.expression(s.field("function"))
	if args := s.field("arguments"); args.kind() == "template_string" {
		return l.node(s, script.Tagged, "", callee, l.template(args))
	}
	n := optionalIf(s, l.arguments(l.node(s, script.Call, "", callee), s))
	if callee.Is(script.Name) && (callee.Text == "require" || callee.Text == "import") && len(n.Kids) > 1 && n.Kids[1].Is(script.String) {
		l.file.Imports = append(l.file.Imports, script.Import{Range: n.Range, Specifier: n.Kids[1].Text, Name: script.Namespace, Dynamic: true})
		return l.node(s, script.Require, n.Kids[1].Text)
	}
	return n
}

func (l *lowering) arguments(n *script.Node, call syntax) *script.Node {
	for arg := range call.field("arguments").children() {
		n.Kids = append(n.Kids, l.expression(arg))
	}
	return n
}

func (l *lowering) template(s syntax) *script.Node {
	n := l.node(s, script.Template, "")
	start := s.span().Start + 1
	fixed := func(end int32) {
		end = max(start, end)
		part := l.node(s, script.String, unescape(s.tree.code[start:end]))
		part.Range = script.Range{Start: start, End: end}
		n.Kids = append(n.Kids, part)
	}
	for child := range s.children() {
		if child.kind() == "template_substitution" {
			fixed(child.span().Start)
			n.Kids = append(n.Kids, l.expression(child.first()))
			start = child.span().End
		}
	}
	fixed(s.span().End - 1)
	return n
}

func (l *lowering) object(s syntax) *script.Node {
	n := l.node(s, script.Object, "")
	for item := range s.children() {
		switch item.kind() {
		case "pair", "pair_pattern":
			n.Kids = append(n.Kids, l.property(item, item.field("key"), l.expression(item.field("value"))))
		case "method_definition":
			n.Kids = append(n.Kids, l.property(item, item.field("name"), l.function(item)))
		case "object_assignment_pattern":
			left := item.field("left")
			n.Kids = append(n.Kids, l.property(item, left, l.node(item, script.Assign, "=", l.expression(left), l.expression(item.field("right")))))
		case "spread_element", "rest_pattern":
			n.Kids = append(n.Kids, l.expression(item))
		case "ERROR":
			n.Kids = append(n.Kids, l.node(item, script.Spread, "", l.expression(item)))
		default:
			n.Kids = append(n.Kids, l.property(item, item, l.expression(item)))
		}
	}
	return n
}

func (l *lowering) property(s, key syntax, value *script.Node) *script.Node {
	n := l.node(s, script.Property, keyText(key), value)
	if key.kind() == "computed_property_name" {
		n.Text, n.Kids = "", append(n.Kids, l.expression(key.first()))
	}
	if s.has("static") {
		n.Flags |= script.Static
	}
	if s.has("get") {
		n.Flags |= script.Getter
	}
	return n
}

func (l *lowering) array(s syntax) *script.Node {
	n := l.node(s, script.Array, "")
	filled := false
	for item := range s.tokens() {
		switch {
		case item.kind() == ",":
			if !filled {
				n.Kids = append(n.Kids, nil)
			}
			filled = false
		case item.isNamed() && item.kind() != "comment":
			n.Kids, filled = append(n.Kids, l.expression(item)), true
		}
	}
	return n
}

func (l *lowering) element(s syntax) *script.Node {
	tag := s
	if s.kind() == "jsx_element" {
		tag = s.field("open_tag")
	}
	attributes := l.node(tag, script.Object, "")
	n := l.node(s, script.Element, "", nil, attributes)
	// A name in lower case is an HTML tag, not a variable.
	if name := tag.field("name"); name.exists() && (strings.Contains(name.text(), ".") || strings.IndexFunc(name.text(), unicode.IsUpper) == 0) {
		n.Kids[0] = l.expression(name)
	}
	for item := range tag.children() {
		if item.kind() == "jsx_expression" && item.first().kind() == "spread_element" {
			attributes.Kids = append(attributes.Kids, l.expression(item.first()))
		} else if value := item.find("jsx_expression").first(); item.kind() == "jsx_attribute" && value.exists() {
			attributes.Kids = append(attributes.Kids, l.node(item, script.Property, item.first().text(), l.expression(value)))
		}
	}
	for child := range s.children() {
		if s.kind() == "jsx_element" {
			n.Kids = l.content(n.Kids, child)
		}
	}
	return n
}

// content appends the code inside an element. Plain markup leaves nothing.
func (l *lowering) content(out []*script.Node, s syntax) []*script.Node {
	switch s.kind() {
	case "jsx_expression":
		if s.first().exists() {
			return append(out, l.expression(s.first()))
		}
	case "jsx_element", "jsx_self_closing_element":
		n := l.expression(s)
		if n.Is(script.Element) && n.Kids[0] == nil && len(n.Kids[1].Kids) == 0 {
			return append(out, n.Kids[2:]...)
		}
		return append(out, n)
	}
	return out
}

func keyText(s syntax) string {
	if s.kind() == "string" {
		return stringValue(s)
	}
	return s.text()
}

func stringValue(s syntax) string {
	text := s.text()
	if len(text) < 2 {
		return ""
	}
	return unescape(text[1 : len(text)-1])
}

func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, _, rest, err := strconv.UnquoteChar(text, 0)
		switch {
		case err == nil:
			out.WriteRune(r)
		case len(text) > 1 && text[1] != '\n':
			// JavaScript lets any character be escaped, to mean itself.
			out.WriteByte(text[1])
			fallthrough
		default:
			rest = text[min(2, len(text)):]
		}
		text = rest
	}
	return out.String()
}
