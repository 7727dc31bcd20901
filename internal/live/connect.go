package live

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/pgurl"
)

const (
	// connectTimeout holds unless the URL has a connect_timeout.
	connectTimeout = 10 * time.Second
	// sessionTimeout ends a read that the server's own time limits cannot, as when the network goes quiet.
	sessionTimeout = 2 * time.Minute
	oldestVersion  = 15
)

// Read connects to the database at url and reads it. An error is one line, without the password.
func Read(ctx context.Context, url string) (*Snapshot, error) {
	return session(ctx, url, (*reader).readAll)
}

// Ping connects to the database at url and describes it. Its errors are as those of Read.
func Ping(ctx context.Context, url string) (Server, error) {
	snapshot, err := session(ctx, url, func(*reader) {})
	if err != nil {
		return Server{}, err
	}
	return snapshot.Server, nil
}

func session(ctx context.Context, url string, read func(*reader)) (*Snapshot, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, sessionTimeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, describe("cannot connect to", config, err)
	}
	defer conn.Close(ctx)

	r := &reader{ctx: ctx, conn: conn, Snapshot: Snapshot{Catalog: catalog.New()}}
	if r.transact(func() { read(r) }); r.err != nil {
		return nil, describe("cannot read", config, r.err)
	}
	_, r.Server.TLS = conn.PgConn().Conn().(*tls.Conn)
	r.Server.ProjectRef = projectRef(config)
	return &r.Snapshot, nil
}

var (
	directHost = lazy.Compile(`^db\.([a-z]{20})\.supabase\.co$`)
	poolerUser = lazy.Compile(`\.([a-z]{20})$`)
)

func parseURL(url string) (*pgx.ConnConfig, error) {
	config, err := pgurl.Parse("the database URL", url)
	if err != nil {
		return nil, err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	// URLs made for other clients carry options, such as pgbouncer=true, that the server would refuse.
	maps.DeleteFunc(config.RuntimeParams, func(name, _ string) bool { return name != "options" })
	config.RuntimeParams["application_name"] = "rlsvet"
	config.RuntimeParams["client_encoding"] = "UTF8"
	// Hosted Supabase always offers TLS, so whoever declines it is somebody else.
	if config.TLSConfig != nil && (directHost.MatchString(config.Host) || strings.HasSuffix(config.Host, ".pooler.supabase.com")) {
		config.Fallbacks = slices.DeleteFunc(config.Fallbacks, func(f *pgconn.FallbackConfig) bool { return f.TLSConfig == nil })
	}
	return config, nil
}

// projectRef finds the ref in a direct connection's host or in a pooled one's user.
func projectRef(config *pgx.ConnConfig) string {
	if match := directHost.FindStringSubmatch(config.Host); match != nil {
		return match[1]
	}
	if match := poolerUser.FindStringSubmatch(config.User); match != nil {
		return match[1]
	}
	return ""
}

func checkVersion(server Server) error {
	if server.MajorVersion < oldestVersion {
		return fmt.Errorf("it runs PostgreSQL %s, and rlsvet reads %d and later", server.Version, oldestVersion)
	}
	return nil
}

// describe makes one line of a failure. It does not wrap err, whose text may hold the password.
func describe(action string, config *pgx.ConnConfig, err error) error {
	reason := cause(err)
	if config.Password != "" && config.Password != config.User {
		reason = strings.ReplaceAll(reason, config.Password, "***")
	}
	where := net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
	return fmt.Errorf("%s the database at %s: %s", action, where, strings.Join(strings.Fields(reason), " "))
}

// cause picks the telling part of an error that lists every address and TLS mode tried.
func cause(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Message
	}
	if tlsErr, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return tlsErr.Error()
	}
	if dnsErr, ok := errors.AsType[*net.DNSError](err); ok {
		return dnsErr.Err
	}
	opErr, failedOnSocket := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return "interrupted"
	case pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded):
		return "no answer within the time limit"
	case failedOnSocket && opErr.Op == "dial":
		return strings.TrimPrefix(opErr.Err.Error(), "connect: ")
	case failedOnSocket || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, pgconn.ErrConnClosed):
		return "the connection was cut"
	}
	if connectErr, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		err = connectErr.Unwrap()
	}
	first, _, _ := strings.Cut(err.Error(), "\n")
	return first
}
