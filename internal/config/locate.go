package config

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/rlsvet/rlsvet/internal/source"
)

// Locate returns where a key is set, or failing that the table around it. An
// entry of an array of tables is named by its index: "ignore", "0", "rule".
func (c *Config) Locate(key ...string) source.Span {
	for ; len(key) > 0; key = key[:len(key)-1] {
		if span, ok := c.keys[strings.Join(key, "\x00")]; ok {
			return span
		}
	}
	return source.Span{File: c.Path}
}

// Resolve turns a path that the config names into a path in the tree.
func (c *Config) Resolve(name string) string { return path.Join(path.Dir(c.Path), name) }

// Relative returns a path of the tree as the config would name it.
func (c *Config) Relative(file string) string { return source.Relative(path.Dir(c.Path), file) }

func locateKeys(file, text string) map[string]source.Span {
	keys := map[string]source.Span{}
	entries := map[string]int{}
	var table []string
	var parser unstable.Parser
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node := parser.Expression()
		var key []string
		if node.Kind == unstable.KeyValue {
			key = slices.Clone(table)
		}
		span := source.Span{File: file, Start: len(text)}
		for parts := node.Key(); parts.Next(); {
			part := parts.Node()
			key = append(key, string(part.Data))
			span.Start, span.End = min(span.Start, int(part.Raw.Offset)), int(part.Raw.Offset+part.Raw.Length)
		}
		if node.Kind == unstable.ArrayTable {
			name := strings.Join(key, ".")
			key = append(key, strconv.Itoa(entries[name]))
			entries[name]++
		}
		if node.Kind != unstable.KeyValue {
			table = key
		}
		keys[strings.Join(key, "\x00")] = span
	}
	return keys
}
