package app

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// routeRegex turns a route pattern into a regular expression. It reads the
// syntax of Next.js matchers, Express and Hono: :name, :name*, :name+, :name?,
// (regexp) and *. With prefix, it also matches what lies below.
func routeRegex(pattern string, prefix bool) regex {
	var out strings.Builder
	rest := strings.TrimSuffix(pattern, "/")
	for rest != "" {
		lead := ""
		if strings.HasPrefix(rest, "/:") || strings.HasPrefix(rest, "/(") || strings.HasPrefix(rest, "/*") {
			lead, rest = "/", rest[1:]
		}
		segment, after := routeSegment(rest)
		if segment == "" {
			out.WriteString(regexp.QuoteMeta(rest[:1]))
			rest = rest[1:]
			continue
		}
		modifier := ""
		if rest[0] == '*' {
			modifier, after = "?", strings.TrimPrefix(after, "?")
		} else if after != "" && strings.ContainsAny(after[:1], "*+?") {
			modifier, after = after[:1], after[1:]
		}
		out.WriteString("(?:" + lead + segment + ")" + modifier)
		rest = after
	}
	if prefix {
		return regex("/^" + out.String() + "(?:/|$)/")
	}
	return regex("/^" + out.String() + "/?$/")
}

// routeSegment reads a parameter or a group, and returns "" if there is none.
func routeSegment(pattern string) (segment, rest string) {
	rest = pattern
	if pattern[0] == ':' || pattern[0] == '*' {
		segment = map[byte]string{':': "[^/]+", '*': ".*"}[pattern[0]]
		rest = strings.TrimLeftFunc(pattern[1:], func(r rune) bool { return r < 0x80 && isWordByte(byte(r)) })
	}
	if !strings.HasPrefix(rest, "(") {
		return segment, rest
	}
	depth := 0
	for i := 0; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return rest[:i+1], rest[i+1:]
			}
		}
	}
	return segment, rest
}

// matchesAny says whether a path matches one of some patterns.
func (m *machine) matchesAny(patterns value, path string) value {
	answer := boolean(false)
	for _, o := range patterns {
		matched := trueOrFalse
		switch pattern := o.thing.(type) {
		case text:
			matched = m.matches(routeRegex(string(pattern), false), path)
		case regex:
			matched = m.matches(pattern, path)
		}
		if !matched.may(no) {
			return matched
		}
		answer = m.union(answer, matched)
	}
	if len(answer) > 1 && m.request != nil {
		m.request.undecided = true
	}
	return answer
}

// A urlPattern is a URLPattern, of which only the path is read.
type urlPattern struct{ pathname value }

func newURLPattern(m *machine, call *invocation) value {
	return one(&urlPattern{m.union(call.arg(0).filter(is[text]), m.member(call.arg(0).filter(is[*object]), "pathname")).present()})
}

func (p *urlPattern) respond(m *machine, call *invocation) value {
	if m.request == nil {
		return unknown
	}
	m.noteEffect()
	matched := m.matchesAny(p.pathname, m.request.path)
	if call.method == "test" {
		return matched
	}
	return m.flatMap(matched, func(t thing) value {
		if t == no {
			return one(null)
		}
		return one(record(map[string]value{"pathname": one(record(map[string]value{"groups": m.request.sent("params")}))}))
	})
}

// under splits a file at a routing folder, such as "app" or "src/routes". The
// folder is the first of that name in the file's package.
func (s *setup) under(file, folder string) (root, rest string, ok bool) {
	if !strings.Contains(file, folder) {
		return "", "", false
	}
	home := ""
	if pkg := s.manifests.PackageOf(file); pkg != nil && pkg.Dir != "." {
		home = pkg.Dir + "/"
	}
	before, rest, ok := strings.Cut("/"+strings.TrimPrefix(file, home), "/"+folder+"/")
	return path.Join(".", home, before), rest, ok
}

// fileRoute spells the URL of a path below a routing folder. Groups in
// parentheses, slots and a last "index" add no segment.
func fileRoute(name string) string {
	segments := slices.DeleteFunc(strings.Split(name, "/"), func(s string) bool {
		return s == "." || strings.HasPrefix(s, "@") || strings.HasPrefix(s, "(") && strings.HasSuffix(s, ")")
	})
	if n := len(segments); n > 0 && segments[n-1] == "index" {
		segments = segments[:n-1]
	}
	return "/" + strings.Join(segments, "/")
}

// ancestors lists the folders from top down to that of a file.
func ancestors(top, file string) []string {
	var folders []string
	for dir := path.Dir(file); len(dir) >= len(top) && dir != "."; dir = path.Dir(dir) {
		folders = append(folders, dir)
	}
	slices.Reverse(folders)
	return folders
}

func isCode(file string) bool { return slices.Contains(codeExtensions, path.Ext(file)) }
