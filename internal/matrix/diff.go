package matrix

import (
	"cmp"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Diff is how access changed, with the widenings first.
type Diff struct {
	Version int `json:"version"`
	// Base names what the project is compared with.
	Base    string   `json:"base"`
	Changes []Change `json:"changes"`
	// Gaps counts the statements of the new version that could not be replayed or that Postgres would refuse.
	Gaps int `json:"gaps"`
}

// A Direction says whether callers gained or lost.
type Direction string

// The directions, in the order in which they are shown.
const (
	Widened Direction = "widened"
	// Changed is for rows that can be compared with the earlier ones in neither way.
	Changed  Direction = "changed"
	Narrowed Direction = "narrowed"
)

var directions = []Direction{Widened, Changed, Narrowed}

// A Change is one difference that some callers share.
type Change struct {
	Direction Direction `json:"direction"`
	Object    string    `json:"object"`
	Bucket    string    `json:"bucket,omitempty"`
	Callers   []string  `json:"callers"`
	Commands  []string  `json:"commands"`
	// Before and After say which rows are in reach.
	Before string `json:"before"`
	After  string `json:"after"`
	// Columns is set when the same rows are in reach, and these columns are what changed.
	Columns []string `json:"columns,omitempty"`
	Message string   `json:"message"`
	// Policy, File and Line are what gives the new access, if anything does.
	Policy string `json:"policy,omitempty"`
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`

	kinds    []access.CallerKind
	commands catalog.Privilege
	extent   access.Extent
	at       source.Span
}

// Compare says what changed in access from one version of a project to another.
// Before is nil if there was no project. Paths are relative to dir.
func Compare(before, after *analysis.Unit, base, dir string) *Diff {
	d := &Diff{Version: 1, Base: base, Changes: []Change{}, Gaps: len(after.Replay.Gaps) + len(after.Replay.Problems)}
	var old []subject
	if before != nil {
		old, d.Gaps = subjects(before), max(0, d.Gaps-len(before.Replay.Gaps)-len(before.Replay.Problems))
	}
	for _, now := range subjects(after) {
		var was subject
		if at := slices.IndexFunc(old, now.succeeds); at >= 0 {
			was = old[at]
			old = slices.Delete(old, at, at+1)
		}
		d.Changes = append(d.Changes, compareSubjects(was, now)...)
	}
	for _, was := range old {
		d.Changes = append(d.Changes, compareSubjects(was, subject{})...)
	}
	d.Changes = append(d.Changes, compareFunctions(before, after)...)
	for i := range d.Changes {
		d.Changes[i].File, d.Changes[i].Line = locate(after, dir, d.Changes[i].at)
	}
	slices.SortStableFunc(d.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(slices.Index(directions, a.Direction), slices.Index(directions, b.Direction)),
			cmp.Compare(min(a.kinds[0], access.Self), min(b.kinds[0], access.Self)), cmp.Compare(b.extent, a.extent))
	})
	return d
}

// succeeds reports whether s is what became of an earlier subject, under that name or a new one.
func (s subject) succeeds(was subject) bool {
	name := was.relation.Name
	if s.unit.Catalog.Relations[name] == nil {
		for _, removal := range s.unit.Catalog.Removed {
			if removal.Kind == "relation" && removal.Name == name && removal.NewName != (catalog.Name{}) {
				name = removal.NewName
			}
		}
	}
	return name == s.relation.Name && s.bucketID() == was.bucketID()
}

// served reports whether the subject exists, and requests can name it.
func (s subject) served() bool { return s.unit != nil && s.unit.Access.Serves(s.relation) }

func compareSubjects(was, now subject) []Change {
	var callers []access.Caller
	for _, s := range []subject{now, was} {
		if !s.served() {
			continue
		}
		for _, c := range s.unit.Access.Callers(s.relation.Name) {
			if !slices.Contains(callers, c) {
				callers = append(callers, c)
			}
		}
	}
	var changes []Change
	for _, c := range callers {
		var own []Change
		for _, command := range catalog.RowCommands.Each() {
			for _, change := range compareCell(was, now, command, c) {
				if !slices.ContainsFunc(changes, func(general Change) bool { return general.implies(change) }) {
					own = mergeInto(own, change, func(have *Change) bool { have.commands |= command; return true })
				}
			}
		}
		for _, change := range own {
			changes = mergeInto(changes, change, func(have *Change) bool { return have.addCaller(change) })
		}
	}
	named := cmp.Or(now, was)
	for i := range changes {
		changes[i].Object, changes[i].Bucket = named.relation.Name.String(), named.bucketID()
		changes[i].Commands, changes[i].Message = changes[i].commands.Names(), changes[i].describe(now.unit == nil)
	}
	return append(comparePublicity(was, now), changes...)
}

func (c *Change) addCaller(other Change) bool {
	if c.commands != other.commands {
		return false
	}
	if !slices.Contains(c.Callers, other.Callers[0]) {
		c.Callers, c.kinds = append(c.Callers, other.Callers...), append(c.kinds, other.kinds...)
	}
	return true
}

// implies reports whether a change for strangers already says what happened to another signed-in caller.
func (c *Change) implies(other Change) bool {
	if !slices.Contains(c.kinds, access.Stranger) || c.commands&other.commands == 0 || c.Direction != other.Direction ||
		!slices.Equal(c.Columns, other.Columns) {
		return false
	}
	return c.After == other.After || c.Direction == Widened && c.extent == access.Matching && other.extent == access.Matching
}

// mergeInto adds a change to the list, unless absorb adds it to one that says the same.
func mergeInto(changes []Change, change Change, absorb func(*Change) bool) []Change {
	for i, have := range changes {
		same := have.Direction == change.Direction && have.Before == change.Before && have.After == change.After &&
			have.Policy == change.Policy && slices.Equal(have.Columns, change.Columns)
		if same && absorb(&changes[i]) {
			return changes
		}
	}
	return append(changes, change)
}

func compareCell(was, now subject, command catalog.Privilege, c access.Caller) []Change {
	var before, after access.Reach
	if was.served() {
		before = was.reach(command, c)
	}
	if now.served() {
		after = now.reach(command, c)
	}
	change := Change{
		Before: before.String(), After: after.String(), Callers: []string{c.Name},
		kinds: []access.CallerKind{c.Kind}, commands: command, extent: max(before.Extent, after.Extent),
	}
	gained, lost := beyond(after, before, command), beyond(before, after, command)
	switch {
	case len(gained)+len(lost) == 0:
		if after.Extent == access.None {
			return nil
		}
		return compareColumns(change, was, now, c)
	case len(gained) == 0:
		change.Direction = Narrowed
		return []Change{change}
	case len(lost) == 0 || gained[0].Extent > before.Extent && gained[0].Extent != access.Unknown:
		change.Direction = Widened
	case after.Extent < before.Extent && before.Extent != access.Unknown && before.Extent != access.Matching:
		change.Direction = Narrowed
	default:
		change.Direction = Changed
	}
	if change.Before == change.After && gained[0].By != "" && len(lost) > 0 {
		change.Before, change.After = change.Before+" by "+lost[0].By, change.After+" by "+gained[0].By
	} else if change.Before == change.After && gained[0].By != "" {
		change.After += " by " + gained[0].By + " too"
	}
	change.Policy, change.at = now.cause(gained[0], command, c.Role)
	return []Change{change}
}

// beyond lists the parts of one reach that are not known to lie within another.
func beyond(reach, other access.Reach, command catalog.Privilege) []access.Part {
	text := func(p access.Part) string {
		if p.Policy == nil {
			return ""
		}
		return access.ClauseFor(command).Of(p.Policy).SQL
	}
	return slices.DeleteFunc(reach.Widest(), func(p access.Part) bool {
		// Two unknowns are alike only if they are written alike.
		return slices.ContainsFunc(other.Parts, func(o access.Part) bool {
			return o.Includes(p) && (o.Extent != access.Unknown || text(o) == text(p))
		})
	})
}

// cause returns the policy that gives a part, and the statement to look at.
func (s subject) cause(part access.Part, command catalog.Privilege, role string) (policy string, at source.Span) {
	if part.Policy != nil {
		return part.Policy.Name, access.ClauseFor(command).Of(part.Policy).SetAt
	}
	at = cmp.Or(s.relation.RLSSetAt, s.relation.CreatedAt)
	for _, g := range s.relation.ACL {
		if !g.Default && g.Privileges&command != 0 && s.unit.Catalog.ActsAs(role, g.Grantee) && g.At.Compare(at) > 0 {
			at = g.At
		}
	}
	return "", at
}

// compareColumns reports the columns, of those in both versions, that were withheld in only one.
func compareColumns(change Change, was, now subject, c access.Caller) []Change {
	before, after := was.withheld(change.commands, c), now.withheld(change.commands, c)
	only := func(these, others []string) []string {
		return slices.DeleteFunc(slices.Clone(these), func(name string) bool {
			return slices.Contains(others, name) || was.relation.Column(name) == nil || now.relation.Column(name) == nil
		})
	}
	var changes []Change
	for direction, names := range [][]string{only(before, after), only(after, before)} {
		if len(names) > 0 {
			change.Direction, change.Columns = []Direction{Widened, Narrowed}[direction], names
			changes = append(changes, change)
		}
	}
	return changes
}

// comparePublicity reports a bucket that has become public or private, which no policy shows.
func comparePublicity(was, now subject) []Change {
	public := func(s subject) bool { return s.bucket != nil && s.bucket.Public }
	if public(was) == public(now) || now.bucket == nil {
		return nil
	}
	change := Change{
		Direction: Widened, Object: now.relation.Name.String(), Bucket: now.bucket.ID, Callers: []string{"anon"}, Commands: catalog.Select.Names(),
		Before: "private", After: "public", kinds: []access.CallerKind{access.Anon}, extent: access.All, at: now.bucket.SetAt,
	}
	if public(was) {
		change.Direction, change.Before, change.After = Narrowed, change.After, change.Before
	}
	change.Message = "anyone with a file's URL " + change.can() + " download it from " + title(change.Object, change.Bucket)
	return []Change{change}
}
