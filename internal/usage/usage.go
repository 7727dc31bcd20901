package usage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/report"
)

// A Usage is where an object is defined and used.
type Usage struct {
	Object string `json:"object"`
	// Kind is "table", "view", "column" or "function".
	Kind   string `json:"kind"`
	Exists bool   `json:"exists"`
	// Definitions has one place for each overload or, for what no longer exists,
	// the statement that ended the name.
	Definitions []report.Place `json:"definitions"`
	Code        []CodeUse      `json:"code"`
	SQL         []SQLUse       `json:"sql"`
	// Unresolved lists the calls whose table, function or SQL is not a constant,
	// any of which could be a further use.
	Unresolved []report.Location `json:"unresolved"`
}

// A CodeUse is a call in the application.
type CodeUse struct {
	report.Location
	Operation string `json:"operation"`
	// Via is "embed", "*" or "raw SQL" when the call does not simply name the object.
	Via   string   `json:"via,omitempty"`
	Roles []string `json:"roles"`
	// Routes are the entry points that reach the call, each as "METHOD route".
	Routes []string `json:"routes"`
}

// A SQLUse is a mention in another database object.
type SQLUse struct {
	report.Location
	// Kind is a word such as "policy", "function" or "foreign key".
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Operation string `json:"operation,omitempty"`
	// Roles are those that a policy applies to, or the owner that a definer
	// function or a view runs as.
	Roles []string `json:"roles,omitempty"`
}

// Usage lists an object's definitions and uses.
func (x *Index) Usage(o Object) Usage {
	u := Usage{Object: strings.TrimSuffix(o.String(), "()"), Kind: x.kindOf(o), Code: x.codeUses(o), SQL: x.sqlUses(o), Unresolved: []report.Location{}}
	u.Definitions = x.definitions(o)
	if u.Exists = len(u.Definitions) > 0; !u.Exists {
		u.Definitions = x.removal(o)
	}
	kind := app.TableCall
	if o.Kind == reference.Function {
		kind = app.RPCCall
	}
	for _, call := range x.unit.App.Calls {
		if call.Kind == kind && call.Object.Name == "" || call.Kind == app.SQLCall && call.SQL == nil {
			u.Unresolved = append(u.Unresolved, x.locate(call.At))
		}
	}
	return u
}

// Require fails for an object that the catalog does not have, and says what became of it.
func (x *Index) Require(o Object) error {
	if len(x.definitions(o)) > 0 {
		return nil
	}
	if removal := x.removal(o); len(removal) > 0 {
		return fmt.Errorf("%s was %s (%s)", o, removal[0].Message, removal[0].FileLine())
	}
	return fmt.Errorf("the code uses %s, but the schema does not have it", o)
}

func (x *Index) kindOf(o Object) string {
	switch r := x.unit.Catalog.Relations[o.Name]; {
	case o.Kind == reference.Column:
		return "column"
	case o.Kind == reference.Function:
		return "function"
	case r != nil && r.Query != nil:
		return "view"
	}
	return "table"
}

func (x *Index) definitions(o Object) []report.Place {
	var places []report.Place
	switch r := x.unit.Catalog.Relations[o.Name]; {
	case o.Kind == reference.Function:
		for _, f := range x.unit.Catalog.Functions[o.Name] {
			places = append(places, report.Place{Location: x.locate(f.DefinedAt), Message: fmt.Sprintf("defined with (%s)", f.Signature())})
		}
	case r == nil:
	case o.Kind == reference.Relation:
		places = append(places, report.Place{Location: x.locate(r.CreatedAt), Message: "defined"})
	case r.Column(o.Column) != nil:
		column := r.Column(o.Column)
		places = append(places, report.Place{Location: x.locate(cmp.Or(column.CreatedAt, r.CreatedAt)), Message: "defined as " + cmp.Or(column.Type, "an unknown type")})
	}
	return places
}

func (x *Index) removal(o Object) []report.Place {
	removal := x.binder.Removal(reference.Ref{Kind: o.Kind, Name: o.Name, Column: o.Column})
	if removal == nil {
		return []report.Place{}
	}
	place := report.Place{Location: x.locate(removal.At), Message: "dropped"}
	if successor := x.binder.Successor(removal); successor != "" {
		place.Message = "renamed to " + successor
	}
	return []report.Place{place}
}

// mentions keeps the references to an object, of which a star is one for each column.
func (x *Index) mentions(refs []reference.Ref, o Object) []reference.Ref {
	r := x.unit.Catalog.Relations[o.Name]
	inStar := r != nil && r.Column(o.Column) != nil
	var found []reference.Ref
	for _, ref := range refs {
		if ref.Kind == o.Kind && ref.Name == o.Name && (ref.Column == o.Column || inStar && ref.Column == reference.AllColumns) {
			found = append(found, ref)
		}
	}
	return found
}

func (x *Index) codeUses(o Object) []CodeUse {
	routes := map[*app.Call][]string{}
	for _, entry := range x.unit.App.Entries {
		for _, use := range entry.Uses {
			routes[use.Call] = lists.AppendNew(routes[use.Call], entryName(entry))
		}
	}
	uses := []CodeUse{}
	for _, call := range x.unit.App.Calls {
		for _, ref := range x.mentions(x.refsOfCall(call), o) {
			uses = append(uses, CodeUse{
				Location: x.locate(ref.At), Operation: operation(call, ref), Via: via(call, ref),
				Roles: roleNames(call.Clients...), Routes: lists.OrEmpty(routes[call]),
			})
		}
	}
	slices.SortStableFunc(uses, func(a, b CodeUse) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return slices.CompactFunc(uses, func(a, b CodeUse) bool { return a.File == b.File && a.Line == b.Line && a.Operation == b.Operation })
}

func operation(call *app.Call, ref reference.Ref) string {
	if call.Kind == app.RPCCall || call.Kind == app.TableCall && ref.Command == catalog.Insert|catalog.Update {
		return call.Operation
	}
	return ref.Command.String()
}

func via(call *app.Call, ref reference.Ref) string {
	switch {
	case call.Kind == app.SQLCall:
		return "raw SQL"
	case ref.Embed != nil:
		return "embed"
	case ref.Column == reference.AllColumns:
		return "*"
	}
	return ""
}

func roleNames(clients ...app.Client) []string {
	var names []string
	for _, client := range clients {
		names = lists.AppendNew(names, client.Role.String())
	}
	if names == nil {
		return []string{app.RoleUnknown.String()}
	}
	return names
}

func (x *Index) sqlUses(o Object) []SQLUse {
	uses := []SQLUse{}
	for _, u := range x.sqlUsers() {
		for _, ref := range x.mentions(u.refs, o) {
			uses = append(uses, SQLUse{x.locate(ref.At), u.kind, u.name, ref.Command.String(), u.roles})
		}
	}
	slices.SortStableFunc(uses, func(a, b SQLUse) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return slices.CompactFunc(uses, func(a, b SQLUse) bool {
		return a.File == b.File && a.Line == b.Line && a.Name == b.Name && (a.Operation == b.Operation || a.Kind != "function")
	})
}
