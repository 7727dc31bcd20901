package modules

import (
	"path"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

var (
	bundlerConfigs = []string{"vite", "svelte", "nuxt", "astro", "app", "next", "webpack", "babel"}

	// jsToken matches a comment, a string, a word or one other character.
	jsToken = lazy.Compile(`(?s)//[^\n]*|/\*.*?\*/|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|` + "`[^`]*`" + `|[\w$]+|\\.|\S`)
	// interpolation matches "${…}" in a template.
	interpolation = lazy.Compile(`\$\{[^}]*\}`)
	quotedText    = lazy.Compile(`'[^']*'|"[^"]*"`)
)

// maxBundlerConfig is the limit for all code. A call through an alias that is missed is a gap.
const maxBundlerConfig = 2 << 20

// bundlerAliases reads the "alias" options of the config scripts in a folder.
// It knows the usual spellings, in which the path is the string literals of
// the value, joined: path.resolve(__dirname, "src"), new URL("./src", …).
func (r *Resolver) bundlerAliases(dir string) []alias {
	if p := r.packageAt(dir); p == nil || p.Dir != dir {
		return nil
	}
	var aliases []alias
	for _, tool := range bundlerConfigs {
		text, err := r.tree.Text(r.file(path.Join(dir, tool+".config")))
		if err != nil || len(text) > maxBundlerConfig || !strings.Contains(text, "alias") {
			continue
		}
		tokens := tokenize(text)
		for i := 0; i+2 < len(tokens); i++ {
			if unquote(tokens[i]) != "alias" || tokens[i+1] != ":" && tokens[i+1] != "=" {
				continue
			}
			entries, length := elements(tokens[i+2:])
			for _, entry := range entries {
				aliases = append(aliases, aliasEntry(entry, dir)...)
			}
			i += length
		}
	}
	return mostSpecificFirst(aliases)
}

// aliasEntry reads `name: value` or `{find: name, replacement: value}`.
func aliasEntry(entry []string, dir string) []alias {
	name, value := property(entry)
	fields, _ := elements(entry)
	for _, field := range fields {
		switch key, tokens := property(field); key {
		case "find":
			// Of regular expressions only a plain prefix is understood: /^~\//.
			name = strings.NewReplacer(`\`, "", "/^", "").Replace(unquote(strings.Join(tokens, "")))
			name = strings.TrimRight(name, "/")
		case "replacement":
			value = tokens
		}
	}
	var parts []string
	for _, token := range value {
		if text := unquote(token); text != token {
			parts = append(parts, interpolation().ReplaceAllStringFunc(text, literalsIn))
		}
	}
	if name == "" || len(parts) == 0 {
		return nil
	}
	// SvelteKit allows "name/*": "folder/*".
	folder := "./" + strings.TrimSuffix(path.Join(parts...), "/*")
	return folderAliases(strings.TrimSuffix(name, "/*"), dir, folder)
}

func literalsIn(code string) string {
	joined := ""
	for _, literal := range quotedText().FindAllString(code, -1) {
		joined = path.Join(joined, unquote(literal))
	}
	return joined
}

func property(tokens []string) (name string, value []string) {
	if len(tokens) < 3 || tokens[1] != ":" {
		return "", nil
	}
	return unquote(tokens[0]), tokens[2:]
}

// elements splits the object or array that tokens start with at its commas,
// and says how many tokens it read.
func elements(tokens []string) (found [][]string, length int) {
	if len(tokens) == 0 || tokens[0] != "{" && tokens[0] != "[" {
		return nil, 0
	}
	depth, start := 0, 1
	for i, token := range tokens {
		switch token {
		case "{", "[", "(":
			depth++
		case "}", "]", ")":
			depth--
		}
		if depth == 0 || depth == 1 && token == "," {
			found, start = append(found, tokens[start:i]), i+1
		}
		if depth == 0 {
			return found, i
		}
	}
	return found, len(tokens)
}

func tokenize(text string) []string {
	var tokens []string
	for _, token := range jsToken().FindAllString(text, -1) {
		if !strings.HasPrefix(token, "//") && !strings.HasPrefix(token, "/*") {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

func unquote(token string) string {
	if len(token) >= 2 && strings.ContainsAny(token[:1], "'\"`") {
		return token[1 : len(token)-1]
	}
	return token
}
