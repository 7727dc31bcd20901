package script

import "slices"

// An EnvRead is a read of an environment variable by a literal name.
type EnvRead struct {
	Range
	Name string
}

var envObjects = []string{"process.env", "import.meta.env", "Bun.env", "globalThis.process.env"}

// EnvReads lists the variables that the node reads from process.env,
// import.meta.env, Bun.env or Deno.env, by name or by destructuring.
func (n *Node) EnvReads() []EnvRead {
	var reads []EnvRead
	n.Walk(func(n *Node) bool {
		switch {
		case n.Is(Member) && slices.Contains(envObjects, n.Kids[0].Dotted()):
			reads = append(reads, EnvRead{n.Range, n.Text})
		case n.Is(Call) && len(n.Kids) > 1 && n.Kids[1].Is(String) && n.Kids[0].Dotted() == "Deno.env.get":
			reads = append(reads, EnvRead{n.Range, n.Kids[1].Text})
		case n.Is(Declare) && n.Kids[0].Is(Object) && slices.Contains(envObjects, n.Kids[1].Dotted()):
			for _, property := range n.Kids[0].Kids {
				if property.Is(Property) && property.Text != "" {
					reads = append(reads, EnvRead{property.Range, property.Text})
				}
			}
		}
		return true
	})
	return reads
}

// Free lists the Name nodes below n that refer to something declared outside
// it, in source order. For a top-level Declare these are the imports, globals
// and other top-level names that it uses.
func (n *Node) Free() []*Node {
	f := freeNames{bound: map[string]int{}}
	f.visit(n)
	return f.found
}

type freeNames struct {
	bound map[string]int
	found []*Node
}

func (f *freeNames) visit(n *Node) {
	if n == nil {
		return
	}
	if n.Is(Name) && f.bound[n.Text] == 0 {
		f.found = append(f.found, n)
	}
	names := n.declared()
	for _, name := range names {
		f.bound[name]++
	}
	for _, kid := range n.Kids {
		f.visit(kid)
	}
	for _, name := range names {
		f.bound[name]--
	}
}

// declared lists the names whose scope is the node.
func (n *Node) declared() []string {
	var names []string
	switch n.Kind {
	case Declare, ForEach:
		return n.Kids[0].Bound()
	case Try:
		return n.Kids[1].Bound()
	case Function:
		for _, param := range n.Kids[1:] {
			names = append(names, param.Bound()...)
		}
	case Block, Case:
		for _, kid := range n.Kids {
			if kid.Is(Declare) {
				names = append(names, kid.Kids[0].Bound()...)
			}
		}
	}
	return names
}
