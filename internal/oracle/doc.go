// Package oracle holds the tests that judge replay by a real PostgreSQL.
//
// They apply SQL to a throwaway server, read its catalog, and compare that with
// the replayed one in every detail. The SQL is every fixture under testdata, and
// random histories. Two flags take the tests further:
//
//	go test ./internal/oracle -run Random -histories 500
//	go test ./internal/oracle -run Fixtures -projects '/path/to/checkouts/*'
package oracle
