package scratch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// skippedIndex is the code of the notice that an index was left out.
const skippedIndex = "RV001"

// maxNesting bounds how far rewriting goes into quoted bodies.
const maxNesting = 8

// translate puts our names for the database, and for a migration role whose name
// is taken, in place of the project's. It is for fidelity, and guards nothing.
func (db *Database) translate(sql string) string { return db.translateNested(sql, 0) }

func (db *Database) translateNested(sql string, depth int) string {
	lower := strings.ToLower(sql)
	if depth > maxNesting || !strings.Contains(lower, "postgres") && !strings.Contains(lower, db.wantedMigrator) {
		return sql
	}
	var out strings.Builder
	var previous sqllex.Token
	for token := range sqllex.Tokens(sql) {
		out.WriteString(sql[previous.End():token.Start])
		switch {
		case token.Kind == sqllex.DollarString && !token.Unterminated:
			tag, body := cutDollarQuotes(token.Text)
			out.WriteString(tag + db.translateNested(body, depth+1) + tag)
		case previous.Is("database") && token.IsAny("postgres", `"postgres"`):
			out.WriteString(ownName)
		case db.migrator != db.wantedMigrator && token.IsAny(db.wantedMigrator, `"`+db.wantedMigrator+`"`):
			out.WriteString(db.migrator)
		case db.migrator != db.wantedMigrator && token.Text == "'"+db.wantedMigrator+"'":
			out.WriteString("'" + db.migrator + "'")
		default:
			out.WriteString(token.Text)
		}
		previous = token
	}
	return out.String() + sql[previous.End():]
}

func cutDollarQuotes(quoted string) (tag, body string) {
	tag = quoted[:strings.IndexByte(quoted[1:], '$')+2]
	return tag, quoted[len(tag) : len(quoted)-len(tag)]
}

// rewrite returns the statement to send in place of sql. One that needs a
// superuser and is not approved stays as it is, and Postgres refuses it.
func (s *session) rewrite(ctx context.Context, sql string) (string, error) {
	if sqllex.Next(sql, 0).Is("do") {
		return s.rewriteDo(ctx, sql)
	}
	code, err := s.replacement(ctx, sql)
	if code == "" {
		return sql, err
	}
	return doBlock("begin " + code + "; end"), err
}

func doBlock(body string) string { return "do " + sqlast.QuoteLiteral(body) + ";" }

// rewriteDo replaces statements within a DO block, written plainly or as EXECUTE of a constant.
func (s *session) rewriteDo(ctx context.Context, sql string) (string, error) {
	node, _ := sqlast.ParseStatement(sql) // Postgres reports a syntax error itself
	options := node.GetDoStmt().GetArgs()
	body, _ := sqlast.Literal(sqlast.Option(options, "as").GetArg())
	if language, ok := sqlast.Literal(sqlast.Option(options, "language").GetArg()); ok && language != "plpgsql" {
		return sql, nil
	}
	var out strings.Builder
	var previous sqllex.Token
	copied := 0
	for token := sqllex.Next(body, 0); token.Kind != sqllex.EOF; previous, token = token, sqllex.Next(body, token.End()) {
		if !previous.IsAny(";", "begin", "then", "else", "loop") || !token.Is("execute") && !mayNeedHelp(body[token.Start:]) {
			continue
		}
		end := token
		for end.Kind != sqllex.EOF && !end.Is(";") {
			end = sqllex.Next(body, end.End())
		}
		code, err := s.replacement(ctx, withoutExecute(body[token.Start:end.Start]))
		if err != nil {
			return "", err
		}
		if code != "" {
			out.WriteString(body[copied:token.Start] + code)
			copied = end.Start
		}
		token = end
	}
	if copied == 0 {
		return sql, nil
	}
	return doBlock(out.String() + body[copied:]), nil
}

func withoutExecute(code string) string {
	if first := sqllex.Next(code, 0); first.Is("execute") {
		expr, _ := sqlast.ParseExpr(code[first.End():]) // anything but a constant is left alone
		sql, _ := sqlast.Literal(expr)
		return sql
	}
	return code
}

// mayNeedHelp spares most statements a second parse.
func mayNeedHelp(sql string) bool {
	first := sqllex.Next(sql, 0)
	return first.IsAny("grant", "revoke", "comment") || first.IsAny("create", "alter", "drop") &&
		sqllex.Next(sql, first.End()).IsAny("role", "user", "group", "database", "default", "extension", "event", "publication", "foreign", "index", "unique")
}

// replacement returns PL/pgSQL that does the work of sql, or "" if sql can run as it is.
func (s *session) replacement(ctx context.Context, sql string) (string, error) {
	if !mayNeedHelp(sql) {
		return "", nil
	}
	node, _ := sqlast.ParseStatement(sql) // Postgres reports a syntax error itself
	if defaults := node.GetAlterDefaultPrivilegesStmt(); defaults != nil {
		return s.withoutMaintain(node, defaults.Action), nil
	}
	if index := node.GetIndexStmt(); index != nil {
		return s.optionalIndex(node, index), nil
	}
	if code := s.optionalGrant(node); code != "" {
		return code, nil
	}
	approved, err := s.vet(ctx, node)
	if approved == "" || err != nil {
		return "", err
	}
	s.approvals++
	err = s.administer(ctx, fmt.Sprintf("insert into %s.approved values (%d, %s);\n", SandboxSchema, s.approvals, sqlast.QuoteLiteral(approved)))
	return fmt.Sprintf("perform %s.run(%d)", SandboxSchema, s.approvals), err
}

// optionalIndex lets an index go unbuilt if its method or operator class is
// missing, as those of a stand-in are. A unique one changes behaviour, and must be built.
func (s *session) optionalIndex(node *pg.Node, index *pg.IndexStmt) string {
	hasClass := func(key *pg.Node) bool { return len(key.GetIndexElem().GetOpclass()) > 0 }
	if len(s.extensions) == 0 || index.Unique || index.AccessMethod == "btree" && !slices.ContainsFunc(index.IndexParams, hasClass) {
		return ""
	}
	index.Concurrent = false
	sql := deparse(node)
	if sql == "" {
		return ""
	}
	name := strings.TrimSpace(index.Idxname + " on " + index.Relation.GetRelname())
	return fmt.Sprintf("begin execute %s; exception when undefined_object then raise info using errcode = '%s', message = %s; end",
		sqlast.QuoteLiteral(sql), skippedIndex, sqlast.QuoteLiteral(name))
}

// withoutMaintain leaves out a privilege that came with PostgreSQL 17, and that opens no rows.
func (s *session) withoutMaintain(node *pg.Node, grant *pg.GrantStmt) string {
	isMaintain := func(p *pg.Node) bool { return p.GetAccessPriv().GetPrivName() == "maintain" }
	if s.Major >= 17 || !slices.ContainsFunc(grant.GetPrivileges(), isMaintain) {
		return ""
	}
	if grant.Privileges = slices.DeleteFunc(grant.Privileges, isMaintain); len(grant.Privileges) == 0 {
		return "null"
	}
	return "execute " + sqlast.QuoteLiteral(deparse(node))
}

// optionalGrant lets a dump's grants on an extension's functions pass over those
// that its stand-in lacks.
func (s *session) optionalGrant(node *pg.Node) string {
	grant := node.GetGrantStmt()
	switch {
	case grant == nil:
	case grant.Objtype == pg.ObjectType_OBJECT_TABLE:
		return s.withoutMaintain(node, grant)
	case grant.Objtype == pg.ObjectType_OBJECT_FUNCTION && len(grant.Objects) == 1 && len(s.extensions) > 0:
		schema, name := sqlast.SplitName(grant.Objects[0].GetObjectWithArgs().GetObjname())
		if schema == "" {
			return "" // a dump qualifies every name
		}
		// Only where a stand-in lives, and only a name that no migration has defined.
		return fmt.Sprintf(`begin execute %s; exception when undefined_function or undefined_object then
			if not exists (select from pg_catalog.pg_extension e where extversion = '%s' and extnamespace = pg_catalog.to_regnamespace(%s))
			or exists (select from pg_catalog.pg_proc where proname = %s and proowner = current_user::pg_catalog.regrole) then raise; end if; end`,
			sqlast.QuoteLiteral(deparse(node)), platform.StandInVersion, sqlast.QuoteLiteral(sqlast.QuoteIdent(schema)), sqlast.QuoteLiteral(name))
	}
	return ""
}

func (db *Database) noteSkippedIndex(_ *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Code == skippedIndex && !slices.Contains(db.SkippedIndexes, notice.Message) {
		db.SkippedIndexes = append(db.SkippedIndexes, notice.Message)
	}
}

func controlsTransaction(s statement) bool {
	return sqllex.Next(s.sql, 0).IsAny("begin", "start", "commit", "end", "rollback", "abort")
}

func copiesFromClient(sql string) bool {
	if !sqllex.Next(sql, 0).Is("copy") {
		return false
	}
	node, _ := sqlast.ParseStatement(sql) // Postgres reports a syntax error itself
	return node.GetCopyStmt().GetIsFrom() && node.GetCopyStmt().GetFilename() == ""
}
