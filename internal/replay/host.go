package replay

import (
	"errors"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// host is the database as the interpreter of procedural code sees it.
type host struct{ r *replayer }

func (h host) Catalog() *catalog.Catalog { return h.r.Catalog }

func (h host) SearchPath() []string { return h.r.searchPath() }

func (h host) Role() string { return h.r.current.role }

func (h host) Run(sql string, at source.Span) error {
	statements, err := h.parse(sql, at)
	start := h.r.mark()
	for _, s := range statements {
		if problem := h.r.attempt(s, true); problem != nil {
			h.r.rollBackTo(start)
			return problem
		}
	}
	return err
}

// Apply runs a statement that no exception handler guards, as the migration's own.
func (h host) Apply(sql string, at source.Span) {
	if h.r.strict {
		h.r.ranCode(h.Run(sql, at))
		return
	}
	statements, err := h.parse(sql, at)
	h.r.ranCode(err)
	for _, s := range statements {
		h.r.apply(s)
	}
}

// parse allows several statements, as EXECUTE does.
func (h host) parse(sql string, at source.Span) ([]statement, error) {
	parsed, err := sqlast.Parse(sql)
	switch {
	case errors.Is(err, sqlast.ErrTooComplex):
		h.r.skipped(sql, at, err.Error())
		return nil, nil
	case err != nil:
		return nil, &Problem{Kind: Syntax, At: at, Code: syntaxError, Reason: firstLine(err.Error())}
	case len(parsed) == 1:
		return []statement{{parsed[0].Stmt, sql, at}}, nil
	}
	var statements []statement
	for _, raw := range parsed {
		start, end := sqllex.Next(sql, int(raw.StmtLocation)).Start, len(sql)
		if raw.StmtLen > 0 {
			end = int(raw.StmtLocation + raw.StmtLen)
		}
		// It is parsed again so that its locations count from its own start.
		one, err := h.parse(sql[start:end], statement{text: sql, at: at}.within(start, end))
		if err != nil {
			return nil, err
		}
		statements = append(statements, one...)
	}
	return statements, nil
}

func (h host) Savepoint() (end func(keep bool)) {
	start := h.r.mark()
	return func(keep bool) {
		if !keep {
			h.r.rollBackTo(start)
		}
	}
}

func (h host) Doubt(d catalog.Doubt) {
	h.r.doubt(d)
	h.r.unsettle(h.r.tree.Slice(d.At), mayExist|mayBeGone)
}

func (r *replayer) do(s *pg.DoStmt) {
	if language := optionText(s.Args, "language"); language != "" && language != "plpgsql" {
		r.skipped(r.text, r.at, "a DO block in "+language+" cannot be run")
		return
	}
	body := sqlast.Option(s.Args, "as")
	if body == nil {
		refuse(Subject{}, syntaxError, "no inline code specified")
	}
	r.ranCode(r.code.Do(body.Arg.GetString_().GetSval(), r.stringAt(int(body.Location))))
}

// stringAt returns the place of what the first string from offset holds.
func (r *replayer) stringAt(offset int) source.Span {
	for t := sqllex.Next(r.text, max(offset, 0)); t.Kind != sqllex.EOF; t = sqllex.Next(r.text, t.End()) {
		switch t.Kind {
		case sqllex.DollarString:
			tag := strings.IndexByte(t.Text[1:], '$') + 2
			return r.within(t.Start+tag, t.End()-tag)
		case sqllex.String:
			return r.within(t.Start+strings.IndexByte(t.Text, '\'')+1, t.End()-1)
		}
	}
	return r.at
}
