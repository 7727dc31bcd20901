package livetest

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// busConfig lists no service folder, so the bus starts nothing by itself.
const busConfig = `<busconfig><type>session</type><listen>unix:dir=%s</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`

// StartKeychain runs an unlocked GNOME Keyring that keeps its files under home,
// on a bus of its own, and returns the bus's address.
func StartKeychain(t testing.TB, home string) string {
	t.Helper()
	dir := must[string](t)(os.MkdirTemp("", "bus")) // t.TempDir is too long for a socket
	t.Cleanup(func() { os.RemoveAll(dir) })
	config := filepath.Join(dir, "bus.conf")
	must[any](t)(nil, os.WriteFile(config, []byte(strings.Replace(busConfig, "%s", dir, 1)), 0o600))
	start := func(cmd *exec.Cmd) {
		if err := cmd.Start(); err != nil {
			t.Fatalf("this test needs D-Bus and GNOME Keyring: %v", err)
		}
		t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	}

	bus := exec.CommandContext(t.Context(), "dbus-daemon", "--nofork", "--print-address", "--config-file", config)
	printed := must[io.ReadCloser](t)(bus.StdoutPipe())
	start(bus)
	address := strings.TrimSpace(must[string](t)(bufio.NewReader(printed).ReadString('\n')))

	keyring := exec.CommandContext(t.Context(), "gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	keyring.Env = []string{"HOME=" + home, "XDG_RUNTIME_DIR=" + dir, "DBUS_SESSION_BUS_ADDRESS=" + address}
	keyring.Stdin = strings.NewReader("unlock")
	start(keyring)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if exec.Command("dbus-send", "--bus="+address, "--print-reply", "--dest=org.freedesktop.secrets",
			"/org/freedesktop/secrets/collection/login", "org.freedesktop.DBus.Properties.Get",
			"string:org.freedesktop.Secret.Collection", "string:Locked").Run() == nil {
			return address
		}
	}
	t.Fatal("GNOME Keyring did not start")
	return ""
}
