package app

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/script"
)

// A table is client.from(name), before an operation is chosen.
type table struct {
	client *client
	name   string
	from   *invocation
}

// A query is a request being built. Nothing is sent until it is awaited.
type query struct {
	client *client
	site   *Call
	path   []finding.Place
	// filters have been applied on some path. Each one's cell says on which.
	filters []*filter
	// scoped is true on the paths where some filter is the caller's.
	scoped, made cell
	payload      value
	// single says that no row is an error, and atMostOne that a row is not in an array.
	single, atMostOne, throws bool
	// ownEmbeds are left empty unless they are the caller's.
	ownEmbeds []string
	keepsByID bool
	// conflict lists the columns by which an upsert finds a row, if the code names them.
	conflict string
	// due says that the server bounds a column from above, and sentBound that the request does.
	due, sentBound bool
	// These are raw SQL's. The subject is its first table, or else its function.
	subject  catalog.Name
	tables   []catalog.Name
	command  string
	selected []string
}

// A filter picks the rows in which a column equals a value.
type filter struct {
	column string
	cell
	// loose says that the value is a pattern.
	loose bool
}

func (m *machine) newQuery(c *client, site Call, call *invocation) *query {
	m.noteEffect()
	site.At = call.span()
	q := &query{client: c, site: m.sites.record(site, m.actingAs(c)), scoped: cell{initial: one(absent)}}
	q.scoped.owner = &q.made
	m.set(&q.made, boolean(true))
	if m.request != nil {
		q.path = m.callPath()
	}
	return q
}

func (c *client) qualify(name string) catalog.Name {
	if c.schema == Hole {
		return catalog.Name{Schema: "public"}
	}
	return catalog.Name{Schema: c.schema, Name: name}
}

func (t *table) respond(m *machine, call *invocation) value {
	if !slices.Contains([]string{"select", "insert", "upsert", "update", "delete"}, call.method) {
		return m.blend(append(slices.Clone(call.args), t.from.args...)...)
	}
	site := Call{Kind: TableCall, Object: t.client.qualify(t.name), NameAt: t.from.argPlace(0).span(), Operation: call.method}
	q := m.newQuery(t.client, site, call)
	switch call.method {
	case "select":
		q.selects(call)
	case "delete":
	default:
		q.payload = call.arg(0)
		m.recordColumns(q.site, call.arg(0), call.argPlace(0))
		if call.method == "upsert" {
			conflict, named := m.member(call.arg(1), "onConflict").text()
			q.conflict = conflict
			q.keepsByID = named && !containsWord(conflict, "id") || m.member(call.arg(1), "ignoreDuplicates").may(yes)
		}
	}
	return one(q)
}

func (m *machine) rpc(c *client, name string, call *invocation) *query {
	q := m.newQuery(c, Call{Kind: RPCCall, Object: c.qualify(name), NameAt: call.argPlace(0).span(), Operation: "rpc"}, call)
	q.payload = call.arg(1)
	m.recordColumns(q.site, call.arg(1), call.argPlace(1))
	return q
}

var (
	// picking filters match the rows that have a given value.
	pickingFilters = []string{"eq", "in", "contains", "containedBy", "overlaps", "like", "ilike"}
	otherFilters   = []string{
		"neq", "gt", "gte", "lt", "lte", "likeAllOf", "likeAnyOf", "ilikeAllOf", "ilikeAnyOf", "regexMatch", "regexIMatch", "is", "isDistinct",
		"notIn", "rangeGt", "rangeGte", "rangeLt", "rangeLte", "rangeAdjacent", "textSearch", "not", "order", "filter",
	}
)

func (q *query) member(*machine, string) value { return unknown }

func (q *query) respond(m *machine, call *invocation) value {
	if v := m.promiseMethod(call); v != nil {
		return v
	}
	m.sites.extend(q.site, call.span())
	switch call.method {
	case "select":
		q.selects(call)
	case "single":
		q.single, q.atMostOne = true, true
	case "maybeSingle":
		q.atMostOne = true
	case "throwOnError":
		q.throws = true
	case "match":
		m.matchFilter(q, call)
	case "or":
		m.orFilter(q, call)
	default:
		m.columnFilter(q, call)
	}
	return one(q)
}

func (q *query) selects(call *invocation) {
	q.site.Returns = true
	columns, _ := spell(call.arg(0))
	if len(call.args) == 0 {
		columns = []string{"*"}
	}
	if q.site.Select == nil && columns[0] != Hole {
		q.site.Select = &Text{At: call.argPlace(0).span(), Value: columns[0]}
	}
}

func (m *machine) columnFilter(q *query, call *invocation) {
	picks, operand := slices.Contains(pickingFilters, call.method), call.arg(1)
	if !picks && !slices.Contains(otherFilters, call.method) {
		return
	}
	if operator, _ := call.arg(1).text(); call.method == "filter" {
		picks, operand = slices.Contains([]string{"eq", "in", "cs"}, operator), call.arg(2)
	}
	if strings.HasPrefix(call.method, "lt") {
		q.due = q.due || !m.carries((*symbol).isInput, operand)
		q.sentBound = q.sentBound || operand.any(isUnexamined)
	}
	if call.method == "is" && !operand.may(null) {
		picks = true
	}
	if call.method != "order" || !m.onEmbed(call.arg(1)) {
		for _, column := range call.arg(0).texts() {
			addText(&q.site.Filters, Text{call.argPlace(0).span(), column})
		}
	}
	if column, _ := call.arg(0).text(); picks && !q.onlyTrimsEmbed(column) {
		m.addFilter(q, column, operand)
		q.filters[len(q.filters)-1].loose = strings.HasSuffix(call.method, "like")
	} else if picks && m.origin(operand, m.facts) == OriginCaller {
		embed, _, _ := strings.Cut(column, ".")
		q.ownEmbeds = append(q.ownEmbeds, embed)
	}
}

// onlyTrimsEmbed reports whether a filter leaves every row in the result: one on
// an embed's column drops rows only with !inner, or a test that the embed is not null.
func (q *query) onlyTrimsEmbed(column string) bool {
	embed, _, nested := strings.Cut(column, ".")
	selected := q.site.Select
	return nested && selected != nil && !containsAny(selected.Value, "!inner", Hole) &&
		!slices.ContainsFunc(q.site.Filters, func(t Text) bool { return t.Value == embed })
}

func (m *machine) onEmbed(options value) bool {
	return len(m.union(m.member(options, "referencedTable"), m.member(options, "foreignTable")).present()) > 0
}

func (m *machine) matchFilter(q *query, call *invocation) {
	o, ok := first[*object](call.arg(0))
	if !ok {
		m.addFilter(q, "", call.arg(0))
		return
	}
	for _, key := range o.keys {
		addText(&q.site.Filters, Text{m.keyPlace(o, key, call.argPlace(0)).span(), key})
		// match() drops a condition whose value is undefined.
		m.addFilter(q, key, m.flatMap(m.fieldOf(o, key), func(t thing) value {
			if t == undefined {
				return one(absent)
			}
			return one(t)
		}))
	}
}

func (m *machine) orFilter(q *query, call *invocation) {
	if m.onEmbed(call.arg(1)) {
		return
	}
	conditions, holes := spell(call.arg(0))
	if conditions[0] != Hole {
		addText(&q.site.Conditions, Text{call.argPlace(0).span(), conditions[0]})
	}
	// The rows are those of any one alternative, so the least trusted decides.
	var picks value
	for _, alternative := range alternatives(conditions[0]) {
		count := strings.Count(alternative, Hole)
		// A search box is not what picks the rows.
		if count > 0 && count <= len(holes) && !strings.Contains(alternative, "like.") {
			if count == 1 {
				picks = m.union(picks, holes[0])
			} else {
				picks = m.union(picks, m.blend(holes[:count]...))
			}
		}
		holes = holes[min(count, len(holes)):]
	}
	if len(picks) > 0 {
		m.addFilter(q, "", picks)
	} else if column, constants := oneColumnAmong(conditions[0]); len(constants) > 0 {
		m.addFilter(q, column, constants)
	}
}

// oneColumnAmong reads "role.eq.admin,role.eq.owner" as in() would say it.
func oneColumnAmong(conditions string) (column string, constants value) {
	for _, alternative := range alternatives(conditions) {
		name, constant, isEquality := strings.Cut(strings.TrimSpace(alternative), ".eq.")
		if !isEquality || column != "" && name != column || strings.Contains(alternative, Hole) {
			return "", nil
		}
		column, constants = name, append(constants, option{thing: text(constant)})
	}
	return column, constants
}

// alternatives splits the argument of or() at the commas outside parentheses.
func alternatives(conditions string) []string {
	depth := 0
	return strings.FieldsFunc(conditions, func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		return r == ',' && depth == 0
	})
}

func (m *machine) addFilter(q *query, column string, operand value) {
	f := &filter{column: column, cell: cell{initial: one(absent), owner: &q.made}}
	q.filters = append(q.filters, f)
	m.set(&f.cell, operand)
	if m.origin(operand, m.facts) == OriginCaller {
		m.set(&q.scoped, operand)
	}
}

// keyPlace is where a key is named, if that is in the same file as the call.
func (m *machine) keyPlace(o *object, key string, fallback place) place {
	at := o.field(key).at
	if at.node == nil || at.file != fallback.file {
		return fallback
	}
	if at.node.Is(script.Property) && int(at.node.End-at.node.Start) > len(key) {
		return place{at.file, &script.Node{Range: script.Range{Start: at.node.Start, End: at.node.Start + int32(len(key))}}}
	}
	return at
}

// rows returns the objects that a write is given, singly or in an array.
func (m *machine) rows(payload value) value {
	return m.union(payload.filter(func(t thing) bool { return !is[*list](t) }), m.items(payload.filter(is[*list]))).present()
}

func (m *machine) recordColumns(site *Call, payload value, at place) {
	for _, row := range m.rows(payload) {
		o, ok := row.thing.(*object)
		if !ok || len(m.get(&o.rest)) > 0 {
			site.MoreColumns = true
		}
		if !ok {
			continue
		}
		for _, key := range o.keys {
			// A key whose value is undefined is left out of the JSON.
			if m.fieldOf(o, key).any(func(t thing) bool { return t != undefined }) {
				addText(&site.Columns, Text{m.keyPlace(o, key, at).span(), key})
			} else {
				site.MoreColumns = true
			}
		}
	}
}
