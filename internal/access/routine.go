package access

import (
	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
)

// Evaluator returns what evaluates conditions for the requests of a role.
func (m *Model) Evaluator(role string) *eval.Evaluator { return m.evaluator(m.request(role)) }

// Read says what a way asks of the caller. In a function, the judged row is its arguments.
func (m *Model) Read(w *logic.Way) *Admission { return m.read(w) }

// IsSecret reports whether knowing the value of a column is a proof of something.
func (m *Model) IsSecret(r *catalog.Relation, column string) bool {
	c := r.Column(column)
	return c != nil && m.isSecret(r, c) || r.Name.Schema == "vault"
}

// IsKey reports whether a column picks one row.
func IsKey(r *catalog.Relation, column string) bool { return isKey(r, column) }

// IsForeignKey reports whether a column refers to another row.
func IsForeignKey(r *catalog.Relation, column string) bool { return foreignKey(r, column) != nil }

// NamedLikeAuthority reports whether a column's name suggests a role or a permission.
func NamedLikeAuthority(column string) bool { return namedLikeAuthority(column) }

// NamedLikeSecret reports whether a name suggests a password, a token or a key.
func NamedLikeSecret(name string) bool { return namedLikeSecret(name) && !namedLikeNoSecret(name) }

// NamedLikeProfile reports whether a table's name suggests one row for each person.
func NamedLikeProfile(table string) bool { return namedLikeProfileTable(table) }

// GrantsAuthority reports whether a role's value suggests power over other users.
func GrantsAuthority(value string) bool { return grantsAuthority(value) }

// NamedLikeInbox reports whether a table's name suggests a form or a log, which anybody may add to.
func NamedLikeInbox(table string) bool { return namedLikeInbox(table) }

// NamedLikeStaff reports whether a table's name suggests that having a row in it is a privilege.
func NamedLikeStaff(table string) bool { return namedLikeStaffTable(table) }

// NamedLikeRequest reports whether a table's name suggests what a customer sends in, such as an order.
func NamedLikeRequest(table string) bool { return namedLikeRequest(table) }
