// Package oracle holds the tests that judge replay by a real PostgreSQL.
//
// They apply SQL to a throwaway server, read its catalog, and compare that with
// the replayed one in every detail. The SQL is every fixture under testdata, and
// random histories. Flags take the tests further:
//
//	go test ./internal/oracle -run Random -histories 500 -shrink
//	go test ./internal/oracle -run Fixtures -projects '/path/to/checkouts/*'
package oracle
