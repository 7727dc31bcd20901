// Package livetest puts between a test and its database what lies between a
// user and theirs: a pooler that wants a password and TLS, or a line that breaks.
// Everything listens on loopback.
package livetest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rlsvet/rlsvet/internal/pgtest"
)

// A Pooler is a PgBouncer in transaction mode that accepts only TLS and SCRAM.
type Pooler struct {
	Address string
	// Certificate is the file that holds its self-signed certificate.
	Certificate string
}

func must[T any](t testing.TB) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// StartPooler serves db as "app", where user logs in with password and acts as role.
func StartPooler(t testing.TB, db *pgtest.Database, role, user, password string) Pooler {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer"
	}
	server := must[*pgconn.Config](t)(pgconn.ParseConfig(db.URL(role)))
	// PgBouncer refuses to run as root, and t.TempDir is closed to other users.
	dir := must[string](t)(os.MkdirTemp(server.Host, "pooler"))
	t.Cleanup(func() { os.RemoveAll(dir) })
	pooler := Pooler{Address: ClosedAddress(t), Certificate: filepath.Join(dir, "cert.pem")}
	_, port, _ := net.SplitHostPort(pooler.Address)
	certificate, key := selfSigned(t)
	for name, content := range map[string]string{
		"cert.pem": certificate, "key.pem": key, "users": fmt.Sprintf("%q %q\n", user, password),
		"ini": fmt.Sprintf(poolerConfig, server.Host, server.Database, role, port),
	} {
		must[any](t)(nil, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	must[any](t)(nil, os.Chmod(dir, 0o755))
	cmd := exec.CommandContext(t.Context(), program, "ini")
	if os.Geteuid() == 0 {
		owner := must[[]byte](t)(exec.Command("stat", "-c", "%U", server.Host).Output())
		cmd.Args = append(cmd.Args, "-u", strings.TrimSpace(string(owner)))
	}
	cmd.Dir = dir
	if err := cmd.Start(); err != nil {
		t.Fatalf("these tests need PgBouncer: %v", err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", pooler.Address); err == nil {
			conn.Close()
			return pooler
		}
	}
	t.Fatal("PgBouncer did not start")
	return pooler
}

// poolerConfig has one server connection, wiped after each transaction, so that
// anything that relies on session state fails.
const poolerConfig = `[databases]
app = host=%s dbname=%s user=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = 1
server_reset_query_always = 1
client_tls_sslmode = require
client_tls_cert_file = cert.pem
client_tls_key_file = key.pem
`

func selfSigned(t testing.TB) (certificate, key string) {
	private := must[*ecdsa.PrivateKey](t)(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	signed := must[[]byte](t)(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))
	encoded := must[[]byte](t)(x509.MarshalPKCS8PrivateKey(private))
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
}

// Listen returns a listener that lasts until the test ends.
func Listen(t testing.TB) net.Listener {
	listener := must[net.Listener](t)(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	return listener
}

// ClosedAddress returns an address that was ours a moment ago, and where nothing listens now.
func ClosedAddress(t testing.TB) string {
	listener := Listen(t)
	listener.Close()
	return listener.Addr().String()
}

// CutAfter returns an address that leads to the server of db, and hangs up after that many bytes of its answer.
func CutAfter(t testing.TB, db *pgtest.Database, limit int64) string {
	config := must[*pgconn.Config](t)(pgconn.ParseConfig(db.URL("")))
	listener := Listen(t)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			// pgx follows a cut with a cancel request, which must not hold up the next client.
			go func() {
				defer client.Close()
				network, address := pgconn.NetworkAddress(config.Host, config.Port)
				server, err := net.Dial(network, address)
				if err != nil {
					return
				}
				defer server.Close()
				go func() {
					_, _ = io.Copy(server, client) // it ends when either side is closed
					server.Close()
				}()
				_, _ = io.CopyN(client, server, limit)
			}()
		}
	}()
	return listener.Addr().String()
}
