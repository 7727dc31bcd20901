package synth

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
)

// A Person is a user, or the caller who is not signed in.
type Person struct {
	// Name is unique, and is the start of the person's address.
	Name string
	Side Side
	// Caller says what the person stands for. Its Name is "" for the people who only own rows.
	Caller access.Caller
	// Seats are the person's memberships and shares, the one that they stand for first.
	Seats []Seat
	// Privileged marks somebody who may rightly reach both sides' rows.
	Privileged bool
	// Understudy marks a second holder of a role, who also belongs to the tenants around it.
	Understudy bool
	ID, Email  string
	// Settings are what the API sets for the person's requests, as SQL expressions.
	Settings map[string]string

	number int
	rows   map[*Table]*Row // in auth.users, profiles and membership tables
	// stored holds the claims that the database gives the person.
	stored map[string]any
}

// A Seat is a role in a membership or share table.
type Seat struct {
	Table *Table
	Role  string
}

// Row returns the person's own row in a profile or membership table, or nil.
func (p *Person) Row(t *Table) *Row { return p.rows[t] }

func (p *Person) identity(c *column) Value {
	switch {
	case c.kind.isNumber():
		return Text(strconv.Itoa(p.number))
	case c.kind.isText() && emailColumn.in(c.Name):
		return Text(p.Email)
	}
	return Text(p.ID)
}

// A Cast is the people of one side.
type Cast struct {
	// Founder made the side's tenants, and Author the rest of its rows.
	Founder, Author *Person
	// Partner is the other user in rows that name two.
	Partner *Person
	// Members has one person for each role, who owns nothing.
	Members []*Person

	// extras own the rows that would give anybody else too much, or a second profile.
	extras []*Person
}

// Cast returns the people of a side.
func (w *World) Cast(side Side) Cast { return w.casts[side] }

func (w *World) addPerson(side Side, name string, caller access.Caller) *Person {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToLower(name))
	if side != Neither {
		name = side.String() + "_" + name
	}
	for slices.ContainsFunc(w.People, func(p *Person) bool { return p.Name == name }) {
		name += "2"
	}
	if caller.Role == "" {
		caller.Role = w.Model.Stranger().Role
	}
	p := &Person{
		Name: name, Side: side, Caller: caller, ID: uuidFor("user " + name), Email: name + "." + tokenFor(name) + "@example.com",
		number: 8001 + len(w.People), rows: map[*Table]*Row{},
	}
	w.People = append(w.People, p)
	return p
}

func (w *World) castPeople() {
	w.Anon = &Person{Name: "anon", Caller: w.Model.Anon()}
	// Some projects make the first user an administrator, so that one takes no part.
	first := w.addPerson(Neither, "first", access.Caller{})
	w.casts[Neither] = Cast{Founder: first, Author: first, Partner: first, extras: []*Person{first}}
	w.Stranger = w.addPerson(Neither, "stranger", w.Model.Stranger())
	w.Newcomer = w.addPerson(Neither, "newcomer", access.Caller{})
	for _, side := range []Side{A, B} {
		extra := func(name string) *Person { return w.addPerson(side, name, access.Caller{}) }
		cast := &w.casts[side]
		cast.Founder, cast.Author, cast.Partner = extra("founder"), extra("author"), extra("partner")
		cast.extras = []*Person{extra("extra"), extra("spare")}
		for _, t := range w.Tables {
			w.castMembers(side, t)
		}
		if len(cast.Members) == 0 && len(w.claims.tenants)+len(w.claims.tenantSettings) > 0 {
			cast.Members = append(cast.Members, w.addPerson(side, "member", access.Caller{Name: "member", Kind: access.Member}))
		}
	}
	w.castGlobals()
}

func (w *World) castMembers(side Side, t *Table) {
	m := t.Ownership.Membership
	if m == nil || t.Owner == nil || t.IsPartition {
		return
	}
	cast, roles := &w.casts[side], t.Roles()
	for _, role := range roles {
		caller := access.Caller{Name: role, Kind: access.Member, Table: t.Name, Column: m.RoleColumn, Value: role}
		if role == "true" || role == "false" {
			caller.Name = map[string]string{"true": m.RoleColumn, "false": "member"}[role]
		}
		member := w.addPerson(side, caller.Name, caller)
		member.Seats, cast.Members = []Seat{{t, role}}, append(cast.Members, member)
		if outer := w.outerSeats(t); side == A && len(outer) > 0 {
			understudy := w.addPerson(side, role+"_inside", caller)
			understudy.Seats, understudy.Understudy = append([]Seat{{t, role}}, outer...), true
		}
	}
	for _, p := range []*Person{cast.Author, cast.Partner} {
		p.Seats = append(p.Seats, Seat{t, t.ordinaryRole()})
	}
	if i := slices.IndexFunc(roles, func(role string) bool { return strings.EqualFold(role, "owner") }); i >= 0 {
		cast.Founder.Seats = append(cast.Founder.Seats, Seat{t, roles[i]})
	} else if tenant := t.Tenant(); tenant == nil || tenant.Owner == nil || !tenant.Owner.Grants {
		cast.Founder.Seats = append(cast.Founder.Seats, Seat{t, roles[max(0, slices.IndexFunc(roles, privilegedName.in))]})
	}
}

// outerSeats lists an ordinary role in each tenant that lies around a membership's own.
func (w *World) outerSeats(t *Table) []Seat {
	var seats []Seat
	for _, outer := range t.Lineage()[1:] {
		for _, m := range outer.Ownership.Members {
			if table := w.tables[m.Table]; outer != t.Tenant() && table != nil && table != t && table.Owner != nil {
				seats = append(seats, Seat{table, table.ordinaryRole()})
			}
		}
	}
	return seats
}

// TenantLink returns a membership table's link to its tenant, or nil.
func (t *Table) TenantLink() *Link {
	if m := t.Ownership.Membership; m != nil && t.column(m.Tenant.Column) != nil {
		return t.column(m.Tenant.Column).link
	}
	return nil
}

// Tenant returns the table that a membership table ties users to, or nil.
func (t *Table) Tenant() *Table {
	if l := t.TenantLink(); l != nil {
		return l.Parent
	}
	return nil
}

const mostRoles = 8

// Roles lists the roles that a membership table gives.
func (t *Table) Roles() []string {
	roles := t.Ownership.Membership.Roles
	if c := t.column(t.Ownership.Membership.RoleColumn); c != nil && c.link != nil && c.link.Parent != nil && len(c.link.Parent.seeded) > 0 {
		roles = nil
		for _, row := range c.link.Parent.seeded {
			roles = appendNew(roles, row.label())
		}
	}
	if len(roles) == 0 {
		return []string{"member"}
	}
	return roles[:min(len(roles), mostRoles)]
}

// label returns the name of a row in a table of roles.
func (r *Row) label() string {
	for _, name := range slices.Concat([]string{"key", "code", "slug", "name"}, r.key) {
		if c := r.Table.column(name); c != nil && (c.kind.isText() || len(c.choices) > 0) {
			return r.Values[name].Text
		}
	}
	return r.Values[r.key[0]].Text
}

func (t *Table) ordinaryRole() string {
	roles := t.Roles()
	if i := slices.IndexFunc(roles, ordinaryRole.MatchString); i >= 0 {
		return roles[i]
	}
	return roles[max(0, slices.IndexFunc(roles, func(role string) bool { return !privilegedName.in(role) }))]
}

// Holding returns what a row must hold for a column to give a role, which may be a row of another table.
func (t *Table) Holding(name, role string) map[string]Value {
	c := t.column(name)
	switch {
	case c == nil:
		return map[string]Value{}
	case c.link != nil && c.link.Parent != nil:
		for _, row := range c.link.Parent.seeded {
			for _, value := range row.Values {
				if value.Text == role {
					return map[string]Value{name: row.Values[c.link.RefColumns[c.link.main]]}
				}
			}
		}
		return map[string]Value{}
	case c.kind.dimensions > 0:
		return map[string]Value{name: Text("{" + strconv.Quote(role) + "}")}
	case c.kind.base == "boolean" && role != "true" && role != "false":
		return map[string]Value{name: Text(strconv.FormatBool(role != "member"))}
	}
	return map[string]Value{name: Text(role)}
}

const mostGlobals = 12

func isGlobal(c access.Caller) bool {
	return c.Kind == access.Global || c.Kind == access.Member && c.Claim != "" && c.Value != ""
}

// castGlobals adds a holder of each role that is tied to no row. Where the
// token names the tenant such a role may be the tenant's, so each side gets one.
func (w *World) castGlobals() {
	var globals []access.Caller
	for _, r := range w.Catalog.SortedRelations() {
		if w.tables[r.Name] != nil || len(r.Policies) > 0 {
			for _, caller := range w.Model.Callers(r.Name) {
				if isGlobal(caller) {
					globals = appendNew(globals, caller)
				}
			}
			// Those that the config names must not be cut off the end of the list.
			for _, line := range w.Model.Expectations(r.Name) {
				if caller, found := w.Model.Caller(r.Name, line.Caller); found && isGlobal(caller) {
					globals = appendNew([]access.Caller{caller}, globals...)
				}
			}
		}
	}
	sides := []Side{Neither}
	if len(w.claims.tenants)+len(w.claims.tenantSettings) > 0 {
		sides = []Side{A, B}
	}
	for i, caller := range globals {
		if t := w.tables[caller.Table]; t != nil && (caller.Column == "" || !t.Ownership.IsProfile) && t.Ownership.Membership == nil {
			t.privileged = true
		}
		for _, side := range sides {
			if caller.Kind = access.Global; i < mostGlobals {
				w.addPerson(side, caller.Name, caller).Privileged = true
			}
		}
	}
	for _, t := range w.Tables {
		t.privileged = t.privileged || t.Owner != nil && t.Ownership.Membership == nil && privilegedName.in(t.Name.Name) && w.code.policies.Mentions(t.Name.Name)
	}
}

// signUp adds everybody to auth.users, which fires the project's sign-up triggers.
func (w *World) signUp() {
	if w.users == nil {
		return
	}
	for _, p := range w.People {
		metadata := map[string]any{}
		for _, key := range []string{"name", "full_name", "display_name", "username"} {
			metadata[key] = tokenFor(p.Name + key)
		}
		row := w.UserRow(p, metadata)
		_, refusal := w.commit(nil, row.InsertSQL(), triggersOn)
		if refusal != nil {
			for _, key := range w.claims.metadataKeys {
				metadata[key] = tokenFor(p.Name + key)
			}
			row = w.UserRow(p, metadata)
			_, refusal = w.commit(nil, row.InsertSQL(), triggersOn)
		}
		if refusal != nil {
			w.SignUpProblem = fmt.Sprintf("%s (SQLSTATE %s)", refusal.Message, refusal.Code)
			w.commit(nil, row.InsertSQL(), triggersOff)
		}
		p.rows[w.users], w.users.Rows = row, append(w.users.Rows, row)
	}
	w.users.state = filled
}

// UserRow drafts the row with which a person signs up. Empty tokens are what Supabase Auth expects.
func (w *World) UserRow(p *Person, metadata map[string]any) *Row {
	user, _ := json.Marshal(metadata) // it holds only JSON's own types
	values := map[string]Value{
		"instance_id": Text("00000000-0000-0000-0000-000000000000"), "id": Text(p.ID), "aud": Text("authenticated"), "role": Text("authenticated"),
		"email": Text(p.Email), "email_confirmed_at": Text(past), "created_at": Text(past), "updated_at": Text(past),
		"raw_app_meta_data": Text(`{"provider": "email", "providers": ["email"]}`), "raw_user_meta_data": Text(string(user)),
		"confirmation_token": {}, "recovery_token": {}, "email_change_token_new": {}, "email_change": {},
	}
	return &Row{Table: w.users, Side: p.Side, User: p, Values: values, key: []string{"id"}}
}

// Visitor returns somebody who has not signed up yet.
func (w *World) Visitor(metadata map[string]any) *Person {
	p := &Person{Name: "visitor", Caller: w.Model.Stranger(), ID: uuidFor("visitor"), Email: "visitor@example.com", number: 8000}
	p.stored = map[string]any{"user_metadata": metadata}
	p.Settings = w.settingsOf(p)
	return p
}
