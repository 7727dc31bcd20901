// Package agents reads how coding agents are wired to Supabase: the MCP servers
// in each client's config, and the settings, scripts and workflows that let an
// agent use their tools without asking.
//
// A server is recognised by its URL or package, never by its name. A setting
// that comes from the environment is taken to be safe, since it cannot be seen.
package agents

import (
	"net/url"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Server is one connection to a hosted Supabase project.
type Server struct {
	Name string
	// At is its URL, or its package.
	At source.Span

	ReadOnly bool
	// Misspelt is an option that was surely meant to make it read-only, or "".
	Misspelt string
	// ProjectRef is "" when it reaches every project, and may be a variable.
	ProjectRef string
	// features is nil for the default groups.
	features []string

	client client
	// url is set for the hosted server, and arguments for the package.
	url       string
	arguments []string
	// included, unless nil, lists the only tools that the client offers.
	included, excluded []string
}

var (
	hostedURL = lazy.Compile(`https://mcp\.supabase\.com(?::443)?[/?](?:\$\{\{.*?\}\}|[^\s"'\\` + "`" + `])*`)
	// serverPackage also matches the binary that the package installs.
	serverPackage = lazy.Compile(`(?:@supabase/)?mcp-server-supabase(?:@[\w.^~-]+)?`)
	withDefault   = lazy.Compile(`\$\{\w+:-([^}]*)\}`)
	localAddress  = lazy.Compile(`//(localhost|127\.0\.0\.1|\[::1\]|host\.docker\.internal)\b`)
	readOnlyLike  = lazy.Compile(`(?i)^-*read.?only`)
)

// serverOf recognises a Supabase server in a URL or a command. It returns nil
// for any other, and for one that talks to a local stack.
func serverOf(words []string) *Server {
	command := withDefault().ReplaceAllString(strings.Join(words, " "), "$1")
	if address := hostedURL().FindString(command); address != "" {
		s := &Server{url: address}
		_, query, _ := strings.Cut(address, "?")
		for option := range strings.SplitSeq(query, "&") {
			if decoded, err := url.QueryUnescape(option); err == nil {
				option = decoded
			}
			s.set(option, "read_only", "project_ref", "features")
		}
		return s
	}
	place := serverPackage().FindStringIndex(command)
	if place == nil {
		return nil
	}
	s := &Server{arguments: words}
	for _, option := range flags(command[place[1]:]) {
		// With --http the URL of each request sets the scope.
		if option == "--http" || strings.HasPrefix(option, "--api-url") && localAddress.MatchString(option) {
			return nil
		}
		if option == "--read-only" {
			option += "=true"
		}
		s.set(option, "--read-only", "--project-ref", "--features")
	}
	return s
}

// flags lists a command's options, each as --name or --name=value.
func flags(command string) []string {
	var options []string
	for _, word := range strings.Fields(command) {
		word = strings.Trim(word, `"'[]{},\`)
		switch last := len(options) - 1; {
		case strings.HasPrefix(word, "-"):
			options = append(options, word)
		case word != "" && last >= 0 && !strings.Contains(options[last], "=") && options[last] != "--read-only":
			options[last] += "=" + word
		}
	}
	return options
}

func (s *Server) set(option, readOnly, ref, features string) {
	name, value, _ := strings.Cut(option, "=")
	switch name {
	case ref:
		s.ProjectRef = value
	case features:
		s.features = strings.Split(strings.ReplaceAll(strings.Trim(value, `"'`), " ", ""), ",")
		if slices.Contains(s.features, "debug") {
			s.features = append(s.features, "debugging")
		}
		if isVariable(value) {
			s.features = []string{"database"}
		}
	default:
		s.ReadOnly = s.ReadOnly || name == readOnly && (value == "true" || isVariable(value))
		if !s.ReadOnly && readOnlyLike.MatchString(name) && value != "false" {
			s.Misspelt = option
		}
	}
}

// HasFixedRef reports whether the project is named outright, and not by a variable.
func (s *Server) HasFixedRef() bool { return projectRef.MatchString(s.ProjectRef) }

func isVariable(value string) bool { return strings.ContainsAny(value, "$%{") }

// An Option is a setting of the server, named as in its URL.
type Option string

// The options.
const (
	OptionReadOnly   Option = "read_only"
	OptionProjectRef Option = "project_ref"
	OptionFeatures   Option = "features"
)

// With returns the server's URL or command with one option set.
func (s *Server) With(option Option, value string) string {
	replaced := func(word, name string) bool {
		return word == "" || strings.HasPrefix(word, name) || option == OptionReadOnly && readOnlyLike.MatchString(word)
	}
	if s.url != "" {
		base, query, _ := strings.Cut(s.url, "?")
		kept := slices.DeleteFunc(strings.Split(query, "&"), func(word string) bool { return replaced(word, string(option)) })
		return base + "?" + strings.Join(append(kept, string(option)+"="+value), "&")
	}
	flag := "--" + strings.ReplaceAll(string(option), "_", "-")
	command := strings.Join(s.arguments, " ")
	end := serverPackage().FindStringIndex(command)[1]
	kept := slices.DeleteFunc(flags(command[end:]), func(word string) bool { return replaced(word, flag) })
	if option != OptionReadOnly {
		flag += "=" + value
	}
	return strings.Join(slices.Concat([]string{command[:end]}, kept, []string{flag}), " ")
}
