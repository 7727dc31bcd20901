package routine

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

// A showing is what comes back of one row, on one path.
type showing struct {
	path *eval.Path
	row  *logic.Row
	// columns come back as they are, and totals summed over many rows.
	columns, totals []string
	// verbatim says that some column comes back as it is stored, and not only within a computation.
	verbatim bool
	// counted says that a count comes back beside them, as from GROUP BY.
	counted bool
}

func showings(flows []eval.Flow) []*showing {
	var all []*showing
	var visit func(path *eval.Path, t *logic.Term, summed bool)
	visit = func(path *eval.Path, t *logic.Term, summed bool) {
		if hides(t) {
			return
		}
		for _, argument := range t.Args {
			visit(path, argument, summed || t.Text == logic.Total)
		}
		if t.Kind != logic.Column || t.Row.ID == logic.SubjectID {
			return
		}
		i := slices.IndexFunc(all, func(s *showing) bool { return s.path == path && s.row == t.Row })
		if i < 0 {
			i, all = len(all), append(all, &showing{path: path, row: t.Row})
		}
		switch {
		case summed:
			all[i].totals = added(all[i].totals, t.Text)
		case t.Text != "*":
			all[i].columns = added(all[i].columns, t.Text)
		default:
			for _, c := range t.Row.Table.Columns {
				all[i].columns = added(all[i].columns, c.Name)
			}
		}
	}
	for _, flow := range flows {
		if flow.Term != nil {
			visit(flow.Path, flow.Term, false)
			for _, s := range all {
				s.verbatim = s.verbatim || s.path == flow.Path && flow.Term.Row == s.row
			}
		}
	}
	for _, s := range all {
		s.counted = slices.ContainsFunc(flows, func(flow eval.Flow) bool {
			return flow.Term == nil && (flow.Path == s.path || slices.Contains(flow.Path.All, s.path))
		})
	}
	return all
}

// hides reports whether a call gives away nothing of its arguments, as far as is known.
func hides(t *logic.Term) bool {
	if t.Kind == logic.Unknown {
		return !isAboutData(t.Text) || t.Text == "the function sign" // of a JWT
	}
	return t.Kind == logic.Apply && slices.Contains([]string{"hmac", "digest", "crypt", "md5", "sha256", "length"}, t.Text)
}

// returned judges what a function hands back.
func (j judge) returned(op *eval.Operation) *Leak {
	if j.function.Returns == "boolean" || len(op.Flows) == 0 || len(j.routes(op.Path)) == 0 {
		return nil
	}
	var worst *Leak
	for _, s := range showings(op.Flows) {
		if worst != nil && worst.Severity == finding.Error && len(worst.Columns) > 0 || j.isForAnybody(s) || j.readsAnyway(s) {
			continue
		}
		for _, r := range product(j.routes(op.Path), j.routes(s.path)) {
			worst = worse(worst, j.shown(s, r))
		}
	}
	for _, flow := range op.Flows {
		if flow.Term == nil && worst == nil {
			worst = j.counted(product(j.routes(op.Path), j.routes(flow.Path)))
		}
	}
	return worst
}

// isForAnybody reports whether a table is meant to be read, and no secret of it shows.
func (j judge) isForAnybody(s *showing) bool {
	table := s.row.Table
	intent := j.model().Intent(table.Name)
	if intent.Public || j.catalog.Relation(table.Name) == nil {
		return true
	}
	return len(j.secretsIn(s)) == 0 && !intent.Private && intent.Published && !j.isPrivate(table) && !j.isServerOnly(table)
}

// isServerOnly reports whether a table has no owners, and no policy shows any of it to anybody.
func (j judge) isServerOnly(table *catalog.Relation) bool {
	return !j.model().Ownership(table.Name).Owned() && j.model().Refusal(table.Name, catalog.Select, j.model().Stranger().Role) != access.NotRefused
}

func (j judge) secretsIn(s *showing) []string {
	if s.row.Table.Name.Schema == "vault" {
		return among(s.columns, []string{"decrypted_secret", "secret"})
	}
	return among(s.columns, j.model().Intent(s.row.Table.Name).Secret)
}

// readsAnyway minds column grants, which may hide what a policy would show.
func (j judge) readsAnyway(s *showing) bool {
	table := s.row.Table
	return j.hasAnyway(table, catalog.Select) && !slices.ContainsFunc(s.columns, func(column string) bool {
		return !j.model().HoldsColumn(table, column, catalog.Select, j.role)
	})
}

func (j judge) counted(routes []*route) *Leak {
	for _, r := range routes {
		for _, row := range r.rows {
			if !r.checked && !r.ties(node{row: row}) && j.isPrivate(row.Table) && !j.hasAnyway(row.Table, catalog.Select) {
				return &Leak{Severity: finding.Note, Table: row.Table, Counts: true, Arguments: r.chosenBy(node{row: row})}
			}
		}
	}
	return nil
}

func (j judge) shown(s *showing, r *route) *Leak {
	table, at := s.row.Table, node{row: s.row}
	secret, personal := j.secretsIn(s), among(s.columns, j.model().Intent(table.Name).Personal)
	published := slices.Contains(r.published, s.row)
	if r.ties(at) || published && len(secret)+len(personal) == 0 {
		return nil
	}
	leak := start(r)
	leak.Table, leak.Arguments, leak.Columns, leak.Counts = table, r.chosenBy(at), slices.Concat(secret, personal), len(s.columns) == 0
	switch {
	case table.Name.Schema == "vault" && namesAddress(r.facts.ClassOf(s.row, "name")):
		leak.atMost(finding.Note, "the secret is named like a public address")
	case len(secret) == 0:
		j.weighContent(leak, s)
		j.weighPurpose(leak, s, published)
	case slices.Contains(numberTypes, j.function.Returns):
		leak.atMost(finding.Warning, "only a number comes back")
	}
	// What belongs to nobody, and is not picked by a key, is a list of plans or settings.
	if len(secret) == 0 && !j.isPrivate(table) && !j.model().Ownership(table.Name).Owned() && !slices.ContainsFunc(leak.Arguments, namesRow) {
		return nil
	}
	j.weighCheck(leak, r)
	return leak
}

var (
	numberTypes = []string{"integer", "bigint", "smallint", "numeric", "real", "double precision"}
	plainTypes  = []string{"text", "character varying", "date", "interval", "timestamp with time zone", "timestamp without time zone"}
)

// weighContent lowers a leak by how little its columns tell.
func (j judge) weighContent(leak *Leak, s *showing) {
	table := s.row.Table
	telling := slices.DeleteFunc(slices.Clone(s.columns), func(column string) bool { return isBookkeeping(table, column) })
	isScalar := !j.function.ReturnsSet && (slices.Contains(plainTypes, j.function.Returns) || slices.Contains(numberTypes, j.function.Returns))
	switch {
	case len(leak.Columns) > 0:
	case len(telling)+len(s.totals) == 0:
		leak.atMost(finding.Note, "only keys, roles and dates come back")
	case len(leak.Arguments) == 0 && (leak.Counts || s.counted && len(s.columns) == 1):
		leak.atMost(finding.Note, "the totals are over everybody's rows")
	case j.describesPeople(table) && !slices.ContainsFunc(telling, access.NamedLikePrivilege):
		leak.atMost(finding.Note, "no personal column comes back")
	case isScalar && !s.verbatim && serialName.MatchString(j.function.Name.Name):
		leak.atMost(finding.Note, "only the next number comes back")
	case j.sharesCounts(s):
		leak.atMost(finding.Warning, "only keys and counts come back, and it is granted by name")
	case isLog(table) && !j.model().Ownership(table.Name).Owned():
		leak.atMost(finding.Warning, "the table looks like a log or a counter")
	case slices.ContainsFunc(s.totals, func(column string) bool { return !stockName.MatchString(column) }) && !isLog(table), j.listsTenantsRows(leak, s):
	case !slices.ContainsFunc(slices.Concat(telling, s.totals), func(column string) bool { return !isLabel(table.Column(column)) }):
		leak.atMost(finding.Warning, "only names, flags, dates and tallies come back")
	case isScalar && !s.verbatim:
		leak.atMost(finding.Warning, "only one value that is computed from them comes back")
	}
}

// listsTenantsRows reports whether a function names the things of a tenant of the caller's choice, whose policies keep them to its members.
func (j judge) listsTenantsRows(leak *Leak, s *showing) bool {
	table := s.row.Table
	owner := j.model().Ownership(table.Name)
	return j.function.ReturnsSet && slices.Contains(s.columns, "name") && len(leak.Arguments) > 0 && !j.isForGuests() &&
		len(owner.TenantColumns) > 0 && !owner.IsProfile && j.model().ScopingPolicy(table) != nil
}

// weighPurpose lowers a leak by the signs that the rows are meant to be seen.
func (j judge) weighPurpose(leak *Leak, s *showing, published bool) {
	table, name := s.row.Table, j.function.Name.Name
	switch {
	case !j.isPrivate(table):
		leak.atMost(finding.Warning, "nothing shows whether these rows are private")
	case published, access.NamedForEveryone(name), showcaseName.MatchString(name):
		leak.atMost(finding.Warning, "it may be meant as a public view of the table")
	case j.reach(table, catalog.Select) >= access.Matching:
		leak.atMost(finding.Warning, "a policy shows strangers some of these rows")
	case j.isSignInLookup(leak):
		leak.atMost(finding.Warning, "signing in by name may need it, but it tells anybody the address")
	case j.isForGuests() && len(leak.Columns) == 0 && len(leak.Arguments) > 0 && !slices.ContainsFunc(leak.Arguments, func(a string) bool { return !j.isContent(a) }):
		leak.atMost(finding.Warning, "it is granted to anon by name, so it may be meant as a public lookup")
	}
}

// isPrivate also counts owned rows that no policy shows to strangers: a function is then the only way in.
func (j judge) isPrivate(table *catalog.Relation) bool {
	m := j.model()
	intent := m.Intent(table.Name)
	return intent.Private || table.Name.Schema == "auth" || table.Name == catalog.Name{Schema: "storage", Name: "objects"} ||
		!intent.Published && m.Ownership(table.Name).Owned() && m.Reach(table.Name, catalog.Select, m.Stranger()).Extent < access.Matching
}

func among(columns, wanted []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(column string) bool { return !slices.Contains(columns, column) })
}

// isBookkeeping matches the columns that membership helpers return.
func isBookkeeping(table *catalog.Relation, column string) bool {
	return column == "id" || column == "created_at" || column == "updated_at" || access.NamedLikeAuthority(column) ||
		access.IsForeignKey(table, column) || strings.HasSuffix(column, "_id")
}

var (
	labelName     = lazy.Compile(`(^|_)(name|tier|plan|slug|handle|bio|logo|icon|avatar|avatar_path|color|domain|status|state|type|kind|conclusion|at|url)$`)
	tallyName     = lazy.Compile(`count|quota|limit|per_(second|minute)|used|usage|viewed|days|minutes|level|position|version`)
	stockName     = lazy.Compile(`^(quantity|qty|seats|guests|party_size|duration\w*)$`)
	showcaseName  = lazy.Compile(`leaderboard|ranking|directory|(^|_)safe(_|$)`)
	publicAddress = lazy.Compile(`(?i)(supabase|project|site|app|base|api|functions?)_ur[li]$|anon_key$|publishable`)
)

func isLabel(c *catalog.Column) bool {
	return c == nil || c.Type == "boolean" || strings.Contains(c.Type, ".") || labelName.MatchString(c.Name) ||
		c.Type == "date" || strings.HasPrefix(c.Type, "time") ||
		c.Type == "integer" && (tallyName.MatchString(c.Name) || stockName.MatchString(c.Name))
}

func namesRow(argument string) bool { return strings.HasSuffix(argument, "id") }

func namesAddress(name *logic.Class) bool {
	return name != nil && name.Fixed() && publicAddress.MatchString(name.Values[0]) && !strings.Contains(strings.ToLower(name.Values[0]), "database")
}

// describesPeople matches the tables whose names and pictures an app shows to others.
func (j judge) describesPeople(table *catalog.Relation) bool {
	return table.Name != access.AuthUsers && access.NamedLikeProfile(table.Name.Name)
}

// weighCheck lowers a leak behind a check on other rows, unless an argument plainly picks another tenant's.
func (j judge) weighCheck(leak *Leak, r *route) {
	if !r.checked || r.metadata {
		return
	}
	owner := j.model().Ownership(leak.Table.Name)
	switch {
	case len(leak.Arguments) == 0:
		leak.atMost(finding.Note, "the function checks the caller, and chooses these rows itself")
	case r.enrolled || owner.IsProfile || owner.Membership != nil || leak.Table.Name == access.AuthUsers || !owner.Owned():
		leak.atMost(finding.Warning, "the check may be meant to allow this")
	}
}
