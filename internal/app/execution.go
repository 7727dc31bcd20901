package app

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/script"
)

// An execution is one sending of a query.
type execution struct {
	use    *Use
	kind   CallKind
	object catalog.Name
	// picks are the values that picked its rows, and keys the symbols in them.
	picks []value
	keys  []*symbol
	// own says that its rows are the caller's: RLS or a filter saw to it, or they are new.
	own bool
	// aboutCaller says that nothing but who the caller is picked its rows.
	aboutCaller bool
	// trimsEmbed says that a filter leaves an embed empty unless it is the caller's.
	trimsEmbed bool
	// in is the function that sends it.
	in *script.Node
	// doubt is why the paths that leave out its filter may be safe.
	doubt finding.Place
	// picked holds for the rows that find or filter has taken out of a function's result.
	picked *fact
	// copied holds the values that an insert takes from other rows of its table, by column.
	copied []copiedColumn
	// exposed says that use.Guard is that of a place where the rows got out.
	exposed bool
}

// holdsSecrets reports whether the rows are keys or sessions, whatever their columns are called.
func (e *execution) holdsSecrets() bool {
	return e.kind == RPCCall && unguessable.has(e.object.Name)
}

// foundByOther reports whether the request picked the rows, and not by this value.
func (e *execution) foundByOther(s *symbol) bool {
	return slices.ContainsFunc(e.keys, (*symbol).isInput) && !slices.Contains(e.keys, s)
}

// execute sends a query, and returns its { data, error }.
func (m *machine) execute(q *query) value {
	use := &Use{Call: q.site, Client: m.actingAs(q.client), Path: q.path, Tables: q.tables, Command: q.command, Selected: q.selected, Due: q.due, KeepsByID: q.keepsByID}
	e := &execution{use: use, kind: q.site.Kind, object: cmp.Or(q.subject, q.site.Object), trimsEmbed: len(q.ownEmbeds) > 0}
	if m.frame.function != nil {
		e.in = m.frame.function.node
	}
	known := m.facts
	if m.request != nil {
		known = known.and(m.request.recovering)
		use.InMiddleware = m.request.inMiddleware
		m.request.uses = append(m.request.uses, use)
	}
	use.Guard, use.SentBound = known.guard(), q.sentBound
	use.StaffExist = slices.ContainsFunc(known, func(f *fact) bool { return f.foundStaff })
	byToken := m.describe(q, e, known)

	if m.request == nil {
		return m.resultOf(q, e, nil)
	}
	found := m.provedByRows(q, e, byToken)
	e.own = e.own || use.createsRows()
	m.claimWritten(q, e)
	m.noteCopy(q, e)
	use.NearMiss = m.nearMiss(use, known)
	return m.resultOf(q, e, found)
}

func (u *Use) createsRows() bool {
	return slices.Contains([]string{"insert", "createUser", "inviteUserByEmail", "upload"}, u.Call.Operation) || u.Command == "insert"
}

// IsRead reports whether the call changes nothing, as far as the code shows.
func (u *Use) IsRead() bool {
	return u.Command == "select" || slices.Contains([]string{
		"select", "list", "listV2", "download", "info", "exists", "createSignedUrl", "createSignedUrls", "getUserById", "listUsers", "generateLink",
	}, u.Call.Operation)
}

// describe works out where a query's filters and values come from. It reports
// whether one of them is a token that the caller had to know.
func (m *machine) describe(q *query, e *execution, known facts) (byToken bool) {
	use := e.use
	chosen := false
	pick := func(name string, v value) Binding {
		b := m.binding(name, v, known)
		if b.Origin == OriginRequest && !v.may(absent) && m.isToken(e, name, v) {
			b.Origin, byToken = OriginCaller, true
		} else {
			chosen = chosen || m.isChosen(v)
		}
		use.Scope, e.picks = max(use.Scope, b.Origin), append(e.picks, v)
		m.symbols(v, func(s *symbol, _ facts) { e.keys = append(e.keys, s) })
		return b
	}
	for _, f := range q.filters {
		if v := m.possible(m.get(&f.cell)); v.any(func(t thing) bool { return t != absent }) {
			b := pick(f.column, v)
			b.Optional = v.may(absent)
			b.Exact = !f.loose && !b.Optional
			use.Filters = append(use.Filters, b)
		}
	}
	if scoped := m.possible(m.get(&q.scoped)); m.origin(scoped, known) == OriginCaller {
		use.Scope = OriginCaller
	} else if len(scoped) > 1 {
		// Some paths filter by the caller. The others may be those of staff.
		e.doubt = m.common(scoped.filter(func(t thing) bool { return t == absent })).guard().Doubt
		use.Guard.Doubt = cmp.Or(use.Guard.Doubt, e.doubt)
	}
	names, columns := m.written(q.payload, use)
	for _, name := range names {
		if v := columns[name]; e.kind == RPCCall {
			use.Values = append(use.Values, pick(name, v))
		} else {
			use.Values = append(use.Values, m.binding(name, v, known))
		}
	}
	for _, name := range names {
		use.Guard.Doubt = cmp.Or(use.Guard.Doubt, embedDoubt(columns[name]))
	}
	for _, v := range e.picks {
		use.Guard.Doubt = cmp.Or(use.Guard.Doubt, embedDoubt(v))
	}
	underRLS := use.Client.Role == RoleCaller
	e.own = use.Scope == OriginCaller || underRLS || use.Client.Role == RoleUnknown
	e.aboutCaller = (use.Scope == OriginCaller || underRLS) && !chosen
	return byToken
}

// embedDoubt returns the doubt under which a value was read from an embed that may be the caller's.
func embedDoubt(v value) finding.Place {
	for _, o := range v {
		if s, ok := o.thing.(*symbol); ok && s.isRow() && s.query.trimsEmbed && s.top.assigned[s.column()] != nil {
			return o.given.guard().Doubt
		}
	}
	return finding.Place{}
}

// isChosen reports whether the request chose a value, checked since or not.
func (m *machine) isChosen(v value) bool {
	return m.carries(func(s *symbol) bool {
		return s.isInput() && !s.credential || s.provenance == fromRow && !s.query.aboutCaller
	}, v)
}

func (m *machine) isToken(e *execution, column string, v value) bool {
	name := e.object.Name
	if column == "code" || column == "state" || column == "key" {
		// These are as often a country's, an order's or a setting's.
		return tokenTable.has(name)
	}
	if e.holdsSecrets() && strings.HasSuffix(column, "key") {
		return true
	}
	if e.kind == RPCCall && predicateName.has(name) && !notAGate.has(name) && m.carries((*symbol).isPassword, v) {
		return true
	}
	return unguessable.has(column) || (tokenTable.has(name) || e.kind != TableCall && gateName.has(name)) && m.carries((*symbol).isCredential, v)
}

// written returns the columns that a payload sets, in order. It notes in use a
// request body that is written whole.
func (m *machine) written(payload value, use *Use) (names []string, columns map[string]value) {
	columns = map[string]value{}
	set := func(key string, v value) {
		switch {
		case !v.any(func(t thing) bool { return t != absent && t != undefined }):
			use.Omitted = append(use.Omitted, key)
			return
		case !slices.Contains(names, key):
			names = append(names, key)
		}
		columns[key] = m.union(columns[key], v.present())
	}
	for _, row := range m.rows(payload) {
		rest := value{row}
		o, isObject := row.thing.(*object)
		if isObject {
			rest = m.get(&o.rest)
			for _, key := range o.keys {
				set(key, m.get(&o.field(key).cell).given(row.given))
			}
		}
		if filled, ok := first[*list](rest); ok && filled.anyKey {
			use.Whole = true
		}
		for _, body := range rest.filter(isRawInput) {
			use.Whole = true
			if slices.ContainsFunc(body.thing.(*symbol).keys, func(key *symbol) bool { return key.examined }) {
				use.Guard.Doubt = cmp.Or(use.Guard.Doubt, finding.Place{Message: "the test of the body's keys keeps those out"})
			}
			edits := m.settledMembers(body.thing.(*symbol))
			for _, key := range slices.Sorted(maps.Keys(edits)) {
				if !isObject || o.field(key) == nil {
					set(key, edits[key])
				}
			}
		}
	}
	return names, columns
}

// settledMembers returns the members of a body that are no longer the caller's
// to choose: those that the code has set, or has shown to be the caller's.
func (m *machine) settledMembers(body *symbol) map[string]value {
	settled := map[string]value{}
	for key, member := range body.members {
		if m.facts.has(member.tie) {
			settled[key] = one(member)
		}
	}
	for key, c := range body.assigned {
		settled[key] = m.get(c)
	}
	return settled
}

func isInput(t thing) bool {
	s, ok := t.(*symbol)
	return ok && s.isInput()
}

func isRawInput(t thing) bool {
	s, ok := t.(*symbol)
	return ok && s.isInput() && s.unvalidated == nil
}

// filterOrigin is origin for a filter that may be left out, which is then the caller's choice.
func (m *machine) filterOrigin(v value, known facts) Origin {
	origin := m.origin(v, known)
	if origin == OriginServer && v.may(absent) {
		return min(OriginRequest, m.origin(v.present(), known))
	}
	return origin
}

func (m *machine) binding(name string, v value, known facts) Binding {
	b := Binding{Name: name, Origin: m.filterOrigin(v, known), Makeup: m.makeup(v)}
	if len(v) == 1 && isConstant(v[0].thing) {
		if b.Constant, _ = keyName(v[0].thing); b.Constant == "" && is[literal](v[0].thing) {
			b.Constant = string(v[0].thing.(literal))
		}
	}
	sources := m.sources(v)
	b.Fetched = v.any(isFetched) && !v.any(func(t thing) bool { return !isFetched(t) && !isFalsyConstant(t) })
	b.Subtracts = v.any(func(t thing) bool { s, ok := t.(*symbol); return ok && s.subtracts })
	b.MayBeStaff = roleName.has(name) && slices.ContainsFunc(v, func(o option) bool { return mayBeStaffRole(o.thing, known.and(o.given)) })
	b.Asked = slices.ContainsFunc(sources, func(s *symbol) bool { return s.asked })
	b.InCookie = len(sources) > 0 && !slices.ContainsFunc(sources, func(s *symbol) bool { return !s.isCookie() })
	for _, s := range sources {
		b.Compared = b.Compared || s.compared || s.top.compared && s.provenance == fromRow
		switch {
		case s.isInput() && b.Origin == OriginCaller && len(v) == 1 && v[0].thing == s:
			b.VouchedBy = s.vouchedBy
		case s.provenance == fromSession:
			b.SessionAt = s.at
		case s.provenance == fromRow && b.After == nil:
			b.After, b.From = s.query.use.Call, Column{s.query.object, s.column()}
			b.Verbatim = m.rows(v).may(s)
		}
	}
	return b
}

// provedByRows returns what it shows that a query found something.
func (m *machine) provedByRows(q *query, e *execution, byToken bool) (found facts) {
	use, at := e.use, q.site.At
	if !e.own {
		return m.askedForStaff(e)
	}
	if e.kind == StorageCall && use.Client.Role == RoleService && m.request.storesFile() {
		return nil // the request can put a file under any name
	}
	var voucher catalog.Name
	if use.Scope != OriginCaller && e.kind == TableCall && use.IsRead() {
		voucher = e.object
	}
	for _, key := range e.keys {
		found = found.and(m.tieThrough(key, voucher))
	}
	if use.Client.Role == RoleCaller && use.createsRows() {
		m.symbols(q.payload, func(s *symbol, _ facts) { found = found.and(m.tie(s)) })
	}
	switch {
	case byToken:
		found = found.and(m.proof(Guard{Kind: GuardToken, At: at}))
	case use.Client.Role == RoleCaller && (e.kind == TableCall || e.kind == RPCCall):
		found = found.and(m.proof(Guard{Kind: GuardUser, At: at, On: Column{Table: e.object}}))
	case use.Client.Role == RoleUnknown && use.Scope != OriginCaller:
		found = found.and(m.proof(doubtful(at, "this query, whose client could not be traced, runs as the caller")))
	}
	if column, ok := e.picksStaff(); ok && e.aboutCaller {
		found = found.and(m.proof(Guard{Kind: GuardRole, At: at, On: Column{e.object, column}}))
	}
	return found
}

// askedForStaff takes a function such as is_admin(), which is given nothing, at
// its word. Past RLS it finds no user, and so lets nobody through.
func (m *machine) askedForStaff(e *execution) facts {
	if _, ok := e.picksStaff(); !ok || e.kind != RPCCall || len(e.keys) > 0 || !predicateName.has(e.object.Name) {
		return nil
	}
	return m.proof(Guard{Kind: GuardRole, At: e.use.Call.At})
}

// picksStaff reports whether a query finds rows for staff alone, and by which column.
func (e *execution) picksStaff() (string, bool) {
	for _, b := range slices.Concat(e.use.Filters, e.use.Values) {
		isRole := roleName.has(b.Name) && b.Origin == OriginServer && (b.Constant == "" || !ordinaryRole.has(b.Constant))
		if (isRole || staffFlag.has(b.Name) && b.Constant == "true") && (e.kind == RPCCall || e.use.IsRead()) {
			return b.Name, true
		}
	}
	name := e.object.Name
	if e.kind == RPCCall {
		return "", staffFlag.has(name) || roleName.has(name) && !strings.HasPrefix(name, "get_")
	}
	return "", e.use.IsRead() && staffTable.has(name)
}

func (m *machine) resultOf(q *query, e *execution, found facts) value {
	test := m.newTest()
	passed, missed := facts{test}.and(found), facts{test.opposite}
	if _, ok := e.picksStaff(); ok && len(e.keys) == 0 && e.kind == TableCall && !e.own {
		test.foundStaff = true
	}
	if q.atMostOne && len(e.use.Filters) == 1 && e.use.Filters[0].Name == "id" && !e.own && e.use.IsRead() {
		// An id that no row has is nobody else's.
		for _, key := range e.keys {
			if key.isInput() {
				missed = missed.and(m.tieThrough(key, key.vouchedBy))
			}
		}
	}
	stored := newSymbol(root{provenance: fromRow, query: e, at: q.site.At})
	for _, embed := range q.ownEmbeds {
		there := m.proof(doubtful(q.site.At, "the embedded "+embed+" is null, and no empty list, when it is not the caller's"))
		m.store(one(stored), embed, value{{stored.member(embed), there}, {thing: null}}, place{})
	}
	row := value{{stored, passed}}
	if e.kind == SQLCall {
		return one(&list{items: cell{initial: row}, isResult: true})
	}
	failed := m.newTest()
	data := value{row[0], {null, missed}}
	errors := value{{null, facts{failed.opposite}}, {failure, missed.and(facts{failed})}}
	switch {
	case q.single, e.kind == StorageCall, e.kind == AuthAdminCall, e.use.createsRows(), e.kind == RPCCall && assertionName.has(e.object.Name):
		errors = value{{null, passed}, {failure, missed}}
	case e.kind == TableCall && !q.atMostOne:
		data = value{{&list{items: cell{initial: row}}, facts{failed.opposite}}, {null, missed.and(facts{failed})}}
	}
	if q.throws {
		m.throwUnless(errors[0].given)
	}
	outcome := record(map[string]value{"data": data, "error": errors, "count": {{positive, passed}, {zero, missed}}})
	outcome.rest.initial = one(computed)
	return one(outcome)
}

// recovering runs a catch block. Its queries are judged by what the try block
// went on to check: an error before that leaves them little to act on.
func (m *machine) recovering(reached facts, run func()) {
	if m.request == nil {
		run()
		return
	}
	outer := m.request.recovering
	m.request.recovering = outer.and(checksAmong(reached))
	run()
	m.request.recovering = outer
}
