package script

// A Kind says what a Node is, and so what its Text and Kids mean.
type Kind uint8

// Expressions. Parentheses, await and type assertions leave no node of their own.
const (
	// Opaque is an expression that is not modelled. Kids are those inside it.
	Opaque Kind = iota
	// Name is the identifier Text. It is also a pattern that binds Text.
	Name
	This
	// String is a string with the value Text.
	String
	// Literal is a number, true, false, null or undefined, spelled Text.
	Literal
	// Regexp is a regular expression with the source Text, slashes included.
	Regexp
	// Template joins Kids: a String, then an expression and a String in turn.
	Template
	// Tagged is the tag Kids[0] applied to the Template Kids[1].
	Tagged
	// Object has Property and Spread Kids. It is also a pattern.
	Object
	// Property gives the key Text the value Kids[0]. A computed key is Kids[1].
	Property
	// Array has its elements as Kids, with nil for a hole. It is also a pattern.
	Array
	// Spread is ...Kids[0], or in a pattern the rest.
	Spread
	// Member is Kids[0].Text, or Kids[0]["Text"].
	Member
	// Index is Kids[0][Kids[1]].
	Index
	// Call calls Kids[0] with the other Kids.
	Call
	// New constructs Kids[0] with the other Kids.
	New
	// Require is require(Text) or import(Text).
	Require
	// Function is named Text. Kids[0] is its body, a Block; the others are
	// its parameters, as patterns.
	Function
	// Class is named Text and extends Kids[0], which may be nil. The other Kids
	// are a Property for each method and field.
	Class
	// Unary applies the operator Text to Kids[0].
	Unary
	// Binary applies the operator Text, && and || and ?? included, to two Kids.
	Binary
	// Assign stores Kids[1] in Kids[0] by the operator Text. In a pattern it is
	// the pattern Kids[0] with the default Kids[1].
	Assign
	// Conditional is Kids[0] ? Kids[1] : Kids[2].
	Conditional
	// Element is JSX. Kids[0] is the component, or nil for an HTML tag; Kids[1]
	// is an Object of the attributes that are expressions; the other Kids are
	// the expressions and elements inside it.
	Element
)

// Statements. An expression may stand as a statement too.
const (
	// Block runs its Kids in order, in a scope of their own.
	Block Kind = iota + Element + 1
	// Declare binds the pattern Kids[0] to Kids[1], which may be nil. Text is
	// "const", "let", "var" or, for a hoisted function, "function".
	Declare
	// If runs Kids[1] when Kids[0] holds, else Kids[2], which may be nil.
	If
	// Loop runs Kids[1] while Kids[0] holds, which may be nil.
	Loop
	// ForEach binds the pattern Kids[0] to each item of Kids[1] and runs Kids[2].
	ForEach
	// Switch compares Kids[0] with the other Kids, each a Case.
	Switch
	// Case runs Kids[1:] when it equals Kids[0], which is nil for the default.
	Case
	// Try has the Kids block, catch pattern, catch block and finally block. All
	// but the first may be nil.
	Try
	// Return has the value Kids[0], which may be nil.
	Return
	// Throw has the value Kids[0].
	Throw
	Break
	Continue
)

// Flags qualify a Node.
type Flags uint8

// The flags.
const (
	// Optional marks a Member, an Index or a Call written with ?.
	Optional Flags = 1 << iota
	// Arrow marks a Function that has no this of its own.
	Arrow
	// UseServer marks a Function whose body opens with "use server".
	UseServer
	// Static marks a Property of the class itself.
	Static
	// Getter marks a Property whose Function is called when it is read.
	Getter
	// Field marks a constructor's parameter that TypeScript also stores on this.
	// It is a Property whose Text is the name of its type, which is what
	// dependency injection goes by.
	Field
	// Async marks a Function that returns a promise.
	Async
	// Awaited marks an expression that stood after await.
	Awaited
)

// A Node is an expression, a pattern or a statement.
type Node struct {
	Range
	Kind  Kind
	Flags Flags
	Text  string
	Kids  []*Node
}

// Has reports whether the node carries a flag.
func (n *Node) Has(flag Flags) bool { return n.Flags&flag != 0 }

// Is reports whether the node exists and is of a kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Walk calls visit for the node and, while visit returns true, for the nodes
// below it, in source order. A nil node is skipped.
func (n *Node) Walk(visit func(*Node) bool) {
	if n == nil || !visit(n) {
		return
	}
	for _, kid := range n.Kids {
		kid.Walk(visit)
	}
}

// Dotted spells a chain of names, such as "process.env.HOME". It is "" for any
// other expression.
func (n *Node) Dotted() string {
	switch {
	case n.Is(Name):
		return n.Text
	case n.Is(Member):
		if object := n.Kids[0].Dotted(); object != "" {
			return object + "." + n.Text
		}
	}
	return ""
}

// Bound lists the names that a pattern binds.
func (n *Node) Bound() []string {
	if n == nil {
		return nil
	}
	switch n.Kind {
	case Name:
		return []string{n.Text}
	case Property, Assign, Spread:
		return n.Kids[0].Bound()
	case Object, Array:
		var names []string
		for _, kid := range n.Kids {
			names = append(names, kid.Bound()...)
		}
		return names
	}
	return nil
}
