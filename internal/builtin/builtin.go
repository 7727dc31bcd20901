// Package builtin lists what PostgreSQL and its common extensions provide, so
// that their objects can be told from a project's. generate.sql makes the lists.
package builtin

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

//go:embed functions.tsv
var functionList string

//go:embed extensions.tsv
var extensionList string

var functions = sync.OnceValue(func() map[string]string {
	results := make(map[string]string, strings.Count(functionList, "\n"))
	for line := range strings.Lines(functionList) {
		name, result, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		results[name] = result
	}
	return results
})

// Function reports whether pg_catalog has a function of that name. The result
// type is "" where it depends on the arguments.
func Function(name string) (result string, found bool) {
	result, found = functions()[name]
	return result, found
}

// IsSystemRelation reports whether a name is that of a system catalog or view.
func IsSystemRelation(schema, name string) bool {
	return schema == "pg_catalog" || schema == "information_schema" || schema == "" && strings.HasPrefix(name, "pg_")
}

// A Member is an object that an extension creates.
type Member struct {
	Kind string // "function", "type", "table" or "view"
	Name string
	// Arguments are a function's input types, of which the last Defaults are optional.
	Arguments []string
	Defaults  int
	Result    string
}

// Members lists the objects of an extension that is installed in schema, given
// as SQL would quote it. It returns nil for an extension that is not listed.
func Members(extension, schema string) []Member {
	return append(membersIn(extensionList, extension, schema), membersIn(otherMembers, extension, schema)...)
}

func membersIn(list, extension, schema string) []Member {
	var members []Member
	for line := range strings.Lines(list) {
		if len(line) <= len(extension) || line[len(extension)] != '\t' || line[:len(extension)] != extension {
			continue
		}
		fields := strings.Split(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "@", schema), "\t")
		member := Member{Kind: fields[1], Name: fields[2], Result: fields[len(fields)-1]}
		if fields[3] != "" {
			member.Arguments = strings.Split(fields[3], ", ")
		}
		member.Defaults, _ = strconv.Atoi(fields[4]) // the list is generated
		members = append(members, member)
	}
	return members
}
