package hooks

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

const (
	shebang    = "#!/bin/sh\n"
	blockStart = "# >>> rlsvet (\"rlsvet hook uninstall\" removes these lines)\n"
	blockEnd   = "# <<< rlsvet\n"

	earlierSuffix  = ".before-rlsvet"
	runEarlierHook = `if [ -x "$0` + earlierSuffix + `" ]; then exec "$0` + earlierSuffix + `" "$@"; fi` + "\n"
)

var (
	block        = lazy.Compile(`(?ms)^# >>> rlsvet .*?^# <<< rlsvet\r?\n?`)
	shellShebang = lazy.Compile(`^#!\s*\S*/(env\s+)?(ba|da|z|k)?sh\b`)
	// husky 8's first line runs the script again, so ours would run twice above it.
	preamble = lazy.Compile(`^(#!.*\n)?(\s*\. .*husky\.sh"?\r?\n)?`)
)

// isShell counts a text file with no shebang too, since git hands that to sh.
func isShell(script string) bool {
	return shellShebang.MatchString(script) && strings.Contains(script, "\n") ||
		!strings.HasPrefix(script, "#!") && !strings.Contains(script, "\x00")
}

func withoutBlock(script string) string { return block().ReplaceAllString(script, "") }

// withBlock puts our lines first, because many hooks end in exit or exec.
func withBlock(script, fallbackProgram string) string {
	fallback := "echo rlsvet" // so that the shell's "not found" names it
	if fallbackProgram != "" {
		fallback = "echo '" + strings.ReplaceAll(fallbackProgram, "'", `'\''`) + "'"
	}
	command := `"$(command -v node_modules/.bin/rlsvet || command -v rlsvet || ` + fallback + `)" check --staged || exit $?` + "\n"
	at := len(preamble().FindString(script))
	return script[:at] + blockStart + command + blockEnd + script[at:]
}
