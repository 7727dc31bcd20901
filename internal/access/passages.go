package access

import "slices"

// Passages lists the ways in which a caller with a database role can make a
// condition true. There are none when the role always fails it.
func (m *Model) Passages(c Condition, role string) []Passage {
	var passages []Passage
	for _, a := range m.readAll(nil, m.evaluator(m.request(role)).Condition(c.SQL, c.In, c.Variables)) {
		p := Passage{Privileged: len(a.Standings) > 0, Metadata: a.Metadata != "", Unknown: a.Unknown}
		for _, tie := range a.Ties {
			p.Covers = added(p.Covers, tie.Columns...)
			p.Privileged = p.Privileged || m.asksForRole(tie)
		}
		for _, class := range a.way.Classes {
			if j := joinOf(class); j != nil && slices.ContainsFunc(j.bound, m.holdsSecret) {
				for _, parameter := range j.judged {
					p.Secret = added(p.Secret, parameter.column)
				}
			}
		}
		passages = append(passages, p)
	}
	return passages
}

func (m *Model) holdsSecret(c cell) bool {
	column := c.row.Table.Column(c.column)
	return column != nil && (m.isSecret(c.row.Table, column) || namedLikeCode(c.column)) || c.row.Table.Name.Schema == "vault"
}
