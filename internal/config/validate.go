package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/suggest"
)

// Layouts are the values of paths.layout.
var Layouts = []string{"supabase", "declarative", "prisma", "drizzle", "dbmate", "goose", "golang-migrate", "flyway", "plain"}

// A problem is a value that decodes but makes no sense.
type problem struct {
	key  []string
	text string
}

func (c *Config) validate() *problem {
	return cmp.Or(
		oneOf(c.Paths.Layout, Layouts, "paths", "layout"),
		oneOf(c.Database.Platform, []string{"supabase", "postgres"}, "database", "platform"),
		c.validateRoles(),
		c.validatePatterns(),
		c.validateSeverities(),
		c.validateIgnores(),
		c.validateExpectations(),
	)
}

func oneOf(value string, known []string, key ...string) *problem {
	if value == "" || slices.Contains(known, value) {
		return nil
	}
	hint := cmp.Or(suggest.DidYouMean(value, known), "; use one of "+strings.Join(known, ", "))
	return &problem{key, fmt.Sprintf("unknown %s %q%s", key[len(key)-1], value, hint)}
}

func (c *Config) validateRoles() *problem {
	// With no role to judge, every project would pass.
	if db := c.Database; db.Platform == "postgres" && len(db.AnonRoles)+len(db.UserRoles) == 0 {
		return &problem{[]string{"database", "platform"},
			`on plain Postgres, name the roles that the application connects as: user_roles = ["app_user"]`}
	}
	return nil
}

func (c *Config) validatePatterns() *problem {
	lists := map[string]Patterns{
		"paths.include": c.Paths.Include, "paths.exclude": c.Paths.Exclude,
		"public.tables": c.Public.Tables, "public.functions": c.Public.Functions, "public.routes": c.Public.Routes,
		"access.secret_columns": c.Access.SecretColumns, "access.user_columns": c.Access.UserColumns,
		"access.tenant_columns": c.Access.TenantColumns,
	}
	for i, ignore := range c.Ignore {
		lists["ignore."+strconv.Itoa(i)] = Patterns{ignore.Object, ignore.Path}
	}
	for _, key := range slices.Sorted(maps.Keys(lists)) {
		for _, pattern := range lists[key] {
			if !doublestar.ValidatePattern(escapeBrackets.Replace(pattern)) {
				return &problem{strings.Split(key, "."), fmt.Sprintf("%q is not a valid pattern", pattern)}
			}
		}
	}
	return nil
}

func (c *Config) validateSeverities() *problem {
	for _, rule := range slices.Sorted(maps.Keys(c.Severity)) {
		key := []string{"severity", string(rule)}
		if err := rule.Validate(); err != nil {
			return &problem{key, err.Error()}
		}
		if _, err := finding.ParseSeverity(c.Severity[rule]); err != nil {
			return &problem{key, err.Error()}
		}
	}
	return nil
}

func (c *Config) validateIgnores() *problem {
	for i, ignore := range c.Ignore {
		key := []string{"ignore", strconv.Itoa(i)}
		if ignore.Rule == "" {
			return &problem{key, `this ignore needs a rule, as in rule = "rls-disabled"`}
		}
		if err := ignore.Rule.Validate(); err != nil {
			return &problem{append(key, "rule"), err.Error()}
		}
		if strings.TrimSpace(ignore.Reason) == "" {
			return &problem{key, `this ignore needs a reason, as in reason = "prices are public"`}
		}
	}
	return nil
}

var expectedCommand = lazy.Compile(`(?i)^(select|insert|update|delete|update\s*\(.+\))$`)

func (c *Config) validateExpectations() *problem {
	for _, table := range slices.Sorted(maps.Keys(c.Expect)) {
		for _, caller := range slices.Sorted(maps.Keys(c.Expect[table])) {
			for _, command := range c.Expect[table][caller] {
				if !expectedCommand.MatchString(command) {
					hint := cmp.Or(suggest.DidYouMean(command, []string{"select", "insert", "update", "delete"}),
						"; use select, insert, update, update(column) or delete")
					return &problem{[]string{"expect", table, caller}, fmt.Sprintf("unknown command %q%s", command, hint)}
				}
			}
		}
	}
	return nil
}
