package connection

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/rlsvet/rlsvet/internal/atomicfile"
)

// The keys of the config's [live] table.
const (
	KeyEnv        = "env"
	KeyConnection = "connection"
)

const table = "live"

// Record sets one key of [live] in the config file at path, and leaves every other byte as it is.
func Record(path, key, value string) error {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	body, hasMark := strings.CutPrefix(string(data), "\uFEFF")
	edited := set(body, key, value)
	var check struct{ Live map[string]any }
	if toml.Unmarshal([]byte(edited), &check) != nil || check.Live[key] != value {
		return fmt.Errorf("%s: cannot edit its %s table: add %s = %q to it yourself", path, table, key, value)
	}
	if hasMark {
		edited = "\uFEFF" + edited
	}
	return atomicfile.Write(path, []byte(edited), 0o644)
}

func set(text, key, value string) string {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var current []string
	headerEnd := -1
	for parser.NextExpression() {
		expression := parser.Expression()
		path, end := keyOf(expression)
		if expression.Kind != unstable.KeyValue {
			if current = path; slices.Equal(path, []string{table}) {
				headerEnd = end
			}
		} else if slices.Equal(slices.Concat(current, path), []string{table, key}) {
			old := expression.Value().Raw
			return fmt.Sprintf("%s%q%s", text[:old.Offset], value, text[old.Offset+old.Length:])
		}
	}
	line := fmt.Sprintf("%s = %q%s", key, value, newline)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	if headerEnd >= 0 {
		next := headerEnd + strings.IndexByte(text[headerEnd:], '\n') + 1
		return text[:next] + line + text[next:]
	}
	if text != "" {
		text += newline
	}
	return text + "[" + table + "]" + newline + line
}

// keyOf returns the parts of a table's or a value's key, and where it ends.
func keyOf(expression *unstable.Node) (path []string, end int) {
	for parts := expression.Key(); parts.Next(); {
		part := parts.Node()
		path, end = append(path, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
	}
	return path, end
}
