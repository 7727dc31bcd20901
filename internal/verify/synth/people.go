package synth

import (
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
	// Founded marks a member who is the founder under another name.
	Founded   bool
	ID, Email string
	// Settings are what the API sets for the person's requests, as SQL expressions.
	Settings map[string]string

	number int
	// staffOf lists the tables of staff that a foreign key forced the person into.
	staffOf []*Table
	rows    map[*Table]*Row // in auth.users, profiles and membership tables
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

// TrustedOn reports whether the person may rightly reach both sides' rows of a table.
func (p *Person) TrustedOn(t *Table) bool {
	return p.Privileged && (len(p.staffOf) == 0 || slices.ContainsFunc(p.staffOf, func(staff *Table) bool { return t.PolicySource.Mentions(staff.Name.Name) }))
}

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
	// On plain Postgres, one role may serve every request.
	if w.Catalog.Roles[caller.Role] == nil {
		caller.Role = w.Anon.Caller.Role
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
	if w.Catalog.Roles[w.Anon.Caller.Role] == nil {
		w.Anon.Caller.Role = ""
	}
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
		cast.extras[0].Privileged = true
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
	leads := func(role string) bool { return privilegedName.in(role) && !w.Model.IsStaffRole(role) }
	for _, role := range roles {
		caller := access.Caller{Name: role, Kind: access.Member, Table: t.Name, Column: m.RoleColumn, Value: role}
		if role == "true" || role == "false" {
			caller.Name = map[string]string{"true": m.RoleColumn, "false": "member"}[role]
		}
		member := w.addPerson(side, caller.Name, caller)
		member.Privileged = w.Model.IsStaffRole(role)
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
		cast.Founder.Seats = append(cast.Founder.Seats, Seat{t, roles[max(0, slices.IndexFunc(roles, leads))]})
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
