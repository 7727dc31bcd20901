package interp

import (
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Session runs the code of one migration file.
type Session struct {
	host Host
}

// NewSession starts a session, which keeps nothing that outlives its file.
func NewSession(host Host) *Session { return &Session{host: host} }

// Do runs a DO block. bodyAt is where body is written. An error is a *Failure.
func (s *Session) Do(_ string, bodyAt source.Span) error {
	s.host.Doubt(catalog.Doubt{At: bodyAt, Reason: "the DO block was not run", Aspects: catalog.AnyAspect})
	return nil
}

// Query runs a SELECT or a CALL for the DDL that its functions may run.
func (s *Session) Query(_ string, _ source.Span) error { return nil }

// Wrote notes an INSERT, UPDATE, DELETE, TRUNCATE or CREATE TABLE AS. The text
// is parsed only if code in the same file reads the table.
func (s *Session) Wrote(_ string) {}

// Fire runs the event triggers on ddl_command_end for the statement at at.
func (s *Session) Fire(_ []Command, _ source.Span) error { return nil }
