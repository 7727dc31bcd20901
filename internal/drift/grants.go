package drift

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

const serviceRole = "service_role"

// byGrantee sums an ACL. MAINTAIN is left out, since only PostgreSQL 17 and later have it.
func byGrantee(acl catalog.ACL) map[string]catalog.Privilege {
	sums := map[string]catalog.Privilege{}
	for _, g := range acl {
		sums[g.Grantee] |= g.Privileges &^ catalog.Maintain
	}
	return sums
}

// isInternal reports whether a role is one by which the platform runs itself.
func (c *comparer) isInternal(role string) bool {
	r := c.have.Catalog.Roles[role]
	if r == nil {
		r = c.want.Catalog.Roles[role]
	}
	return r != nil && r.Origin != catalog.FromProject && r.Origin != catalog.FromElsewhere && role != serviceRole &&
		!slices.Contains(c.want.Project.Settings.APIRoles(), role)
}

// grants compares two ACLs, apart from the rights of the owners.
func (c *comparer) grants(acl pair[catalog.ACL], owners ...string) (difference, bool) {
	want, have := byGrantee(acl.want), byGrantee(acl.have)
	grantees := slices.Concat(slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(have)))
	slices.Sort(grantees)
	var gains, losses []string
	d := difference{aspect: catalog.AspectGrants, detail: "grants", openness: notWider, fold: "objects have other grants in the live database"}
	for _, role := range slices.Compact(grantees) {
		if slices.Contains(owners, role) || c.isInternal(role) {
			continue
		}
		if gained := have[role] &^ want[role]; gained != 0 {
			gains = append(gains, fmt.Sprintf("%s to %s", gained, role))
			// The service key is trusted with everything already.
			if role != serviceRole && gained&^c.want.Catalog.Granted(role, acl.want) != 0 {
				d.openness = wider
			}
		}
		if lost := want[role] &^ have[role]; lost != 0 {
			losses = append(losses, fmt.Sprintf("%s to %s", lost, role))
		}
	}
	var parts []string
	if len(gains) > 0 {
		parts = append(parts, "has grants in the live database that the migrations do not give ("+strings.Join(gains, "; ")+")")
	}
	if len(losses) > 0 {
		parts = append(parts, "lacks grants in the live database that the migrations give ("+strings.Join(losses, "; ")+")")
	}
	d.text = strings.Join(parts, ", and ")
	return d, len(parts) > 0
}

// owner compares owners where one is a role of the project or of the API. Any
// other is whoever ran the migration, which the files do not say.
func (c *comparer) owner(s subject, want, have string) {
	ownedByAPI := slices.ContainsFunc(c.want.Project.Settings.APIRoles(), func(role string) bool { return c.have.Catalog.ActsAs(role, have) })
	chosen := c.want.Catalog.Roles[want] != nil && c.want.Catalog.Roles[want].CreatedAt.IsValid()
	if want == have || !ownedByAPI && !chosen {
		return
	}
	d := difference{aspect: catalog.AspectGrants, detail: "owner", text: versus("owner", have, want)}
	if ownedByAPI {
		d = d.because("requests have the rights of its owner")
	}
	c.report(s, d)
}
