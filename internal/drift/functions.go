package drift

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlequal"
)

func (c *comparer) functions() {
	for _, f := range match(c.want.Catalog.SortedFunctions(), c.have.Catalog.SortedFunctions(), functionKey) {
		one := either(f)
		s := subject{label: fmt.Sprintf("%s %s(%s)", one.Kind, one.Name, one.Signature())}
		s.Object, s.Signature = one.Name.String(), one.Signature()
		if f.want != nil {
			s.id, s.at = f.want.ID, f.want.DefinedAt
		} else {
			s.name, s.madeBy = one.Name.Name, &makesFunction
		}
		switch {
		case one.Origin != catalog.FromProject:
			if f.want != nil && f.have != nil {
				c.identity(f, s)
			}
		case f.have == nil:
			c.report(s, difference{aspect: catalog.AspectDefinition, detail: "missing", text: missing, openness: notWider,
				fold: "functions are missing from the live database"})
		case f.want == nil:
			c.report(s, difference{aspect: catalog.AspectDefinition, detail: "extra", text: onlyLive, openness: notWider,
				fold: "functions exist only in the live database"}.because(c.lendsRights(f.have)))
		default:
			c.function(f, s)
		}
	}
}

// lendsRights says which API role can call f with its owner's rights, or returns "".
func (c *comparer) lendsRights(f *catalog.Function) string {
	settings := c.want.Project.Settings
	if !f.SecurityDefiner || f.IsTrigger() || !settings.Exposes(f.Name.Schema) {
		return ""
	}
	for _, role := range settings.APIRoles() {
		if c.have.Catalog.Granted(role, f.ACL)&catalog.Execute != 0 {
			return role + " can call it with its owner's rights"
		}
	}
	return ""
}

func (c *comparer) function(f pair[*catalog.Function], s subject) {
	c.owner(s, f.want.Owner, f.have.Owner)
	if d, differs := c.grants(pair[catalog.ACL]{f.want.ACL, f.have.ACL}, f.want.Owner, f.have.Owner); differs {
		c.report(s, d)
	}
	if f.want.Kind == "aggregate" {
		return
	}
	report := func(detail, text string, o openness) {
		c.report(s, difference{aspect: catalog.AspectDefinition, detail: detail, text: text, openness: o})
	}
	if want, have := f.want.SecurityDefiner, f.have.SecurityDefiner; want != have {
		report("security", versus("SECURITY DEFINER", onOff(have), onOff(want)), widerIf(have))
	}
	if want, have := settingsOf(f.want), settingsOf(f.have); want != have {
		report("settings", versus("settings", have, want), undecided)
	}
	if want, have := headerOf(f.want), headerOf(f.have); want != have {
		report("header", versus("header", have, want), notWider)
	}
	if c.differs(s, "body", c.compareBodies(f)) {
		c.report(s, difference{aspect: catalog.AspectDefinition, detail: "body", text: "has another body in the live database"}.because(c.widerThrough(f.have)))
	}
}

func (c *comparer) compareBodies(f pair[*catalog.Function]) sqlequal.Verdict {
	return sqlequal.CompareBodies(sqlequal.Body{Catalog: c.want.Catalog, Function: f.want}, sqlequal.Body{Catalog: c.have.Catalog, Function: f.have})
}

func settingsOf(f *catalog.Function) string {
	var settings []string
	for name, value := range f.Settings {
		settings = append(settings, strings.ToLower(name)+"="+value)
	}
	slices.Sort(settings)
	return "(" + strings.Join(settings, "; ") + ")"
}

// headerOf is what callers rely on: the API finds a function by the names of its parameters.
func headerOf(f *catalog.Function) string {
	var parameters []string
	for _, p := range f.Parameters {
		text := strings.TrimPrefix(p.Mode+" "+p.Name+" "+p.Type, "in ")
		if p.Default != "" {
			text += " default …"
		}
		parameters = append(parameters, strings.TrimSpace(text))
	}
	returns, strict := f.Returns, ""
	if f.ReturnsSet {
		returns = "setof " + returns
	}
	if f.Strict {
		strict = " strict"
	}
	if f.Kind == "procedure" {
		returns = "void"
	}
	return fmt.Sprintf("`(%s) returns %s %s%s`", strings.Join(parameters, ", "), returns, f.Volatility, strict)
}
