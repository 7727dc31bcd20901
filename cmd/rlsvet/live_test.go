package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rlsvet/rlsvet/internal/live/livetest"
	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
)

const (
	pooledUser     = "postgres.abcdefghijklmnopqrst"
	pooledPassword = "correct-horse"
)

// A liveScript holds the servers that one script has started.
type liveScript struct {
	t  testing.TB
	db *pgtest.Database
}

// TestLiveScripts runs scripts that start what they connect to. None can reach
// the user's keychain or the real Management API.
func TestLiveScripts(t *testing.T) {
	params := scriptParams("../../testdata/scripts/live")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		t := env.T().(testing.TB)
		env.Values[liveScript{}] = &liveScript{t: t}
		env.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+filepath.Join(env.WorkDir, "no-bus"))
		env.Setenv("RLSVET_MANAGEMENT_API", "http://"+livetest.ClosedAddress(t))
		return setup(env)
	}
	for name, command := range map[string]func(*liveScript, *testscript.TestScript, []string){
		"database": (*liveScript).database, "sql": (*liveScript).sql, "pooler": (*liveScript).pooler,
		"keychain": (*liveScript).keychain, "management-api": (*liveScript).managementAPI,
	} {
		params.Cmds[name] = func(ts *testscript.TestScript, _ bool, args []string) {
			command(ts.Value(liveScript{}).(*liveScript), ts, args)
		}
	}
	testscript.Run(t, params)
}

// database supabase|plain sets $DB to the URL of a new database.
func (s *liveScript) database(ts *testscript.TestScript, args []string) {
	if args[0] == "plain" {
		s.db = pgtest.Plain(s.t)
	} else {
		s.db = pgtest.Supabase(s.t)
	}
	ts.Setenv("DB", s.db.URL(platform.Migrator))
}

// sql FILE... runs files as the migration role.
func (s *liveScript) sql(ts *testscript.TestScript, files []string) {
	conn := s.db.Connect(platform.Migrator)
	for _, file := range files {
		pgtest.Exec(s.t, conn, ts.ReadFile(file))
	}
}

// pooler sets $POOLED to a URL through PgBouncer, and three more that fail.
func (s *liveScript) pooler(ts *testscript.TestScript, _ []string) {
	address := livetest.StartPooler(s.t, s.db, platform.Migrator, pooledUser, pooledPassword).Address
	at := func(user, password, address, database string) string {
		return fmt.Sprintf("postgresql://%s@%s/%s", url.UserPassword(user, password), address, database)
	}
	ts.Setenv("POOLED", at(pooledUser, pooledPassword, address, "app"))
	ts.Setenv("WRONG_PASSWORD", at(pooledUser, "wrong-horse", address, "app"))
	ts.Setenv("UNREACHABLE", at(pooledUser, pooledPassword, livetest.ClosedAddress(s.t), "app"))
	ts.Setenv("CUT", at(platform.Migrator, pooledPassword, livetest.CutAfter(s.t, s.db, 20_000), s.db.Name+"?sslmode=disable"))
}

func (s *liveScript) keychain(ts *testscript.TestScript, _ []string) {
	ts.Setenv("DBUS_SESSION_BUS_ADDRESS", livetest.StartKeychain(s.t, ts.Getenv("HOME")))
}

// management-api STATUS [FILE] answers every request so.
func (s *liveScript) managementAPI(ts *testscript.TestScript, args []string) {
	status, err := strconv.Atoi(args[0])
	ts.Check(err)
	reply := ""
	if len(args) > 1 {
		reply = ts.ReadFile(args[1])
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, reply)
	}))
	ts.Defer(server.Close)
	ts.Setenv("RLSVET_MANAGEMENT_API", server.URL)
}
