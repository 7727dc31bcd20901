package fix

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/usage"
)

func (d *drafter) usesOfRelation(r *catalog.Relation) usage.Usage {
	return d.uses.Usage(usage.Object{Kind: reference.Relation, Name: r.Name})
}

func (d *drafter) usesOfColumn(r *catalog.Relation, column string) usage.Usage {
	return d.uses.Usage(usage.Object{Kind: reference.Column, Name: r.Name, Column: column})
}

func (d *drafter) usesOfFunction(f *catalog.Function) usage.Usage {
	return d.uses.Usage(usage.Object{Kind: reference.Function, Name: f.Name})
}

// boundCalls leaves out the calls that run only with the service key, which no remedy restrains.
func boundCalls(u usage.Usage) []usage.CodeUse {
	return lists.Filter(u.Code, func(use usage.CodeUse) bool {
		return !slices.Equal(use.Roles, []string{app.RoleService.String()})
	})
}

// callsThat keeps the calls that use one of some commands.
func callsThat(calls []usage.CodeUse, commands catalog.Privilege) []usage.CodeUse {
	return lists.Filter(calls, func(use usage.CodeUse) bool { return commandsOf(use.Operation)&commands != 0 })
}

func commandsOf(operation string) catalog.Privilege {
	if operation == "upsert" {
		return catalog.Insert | catalog.Update
	}
	return catalog.ParsePrivilege(operation)
}

// invokerUse names a function or view that uses an object with its caller's
// rights, and so would lose it with them. It returns "" if there is none.
func invokerUse(u usage.Usage, commands catalog.Privilege) string {
	for _, use := range u.SQL {
		if (use.Kind == "function" || use.Kind == "view") && len(use.Roles) == 0 && commandsOf(use.Operation)&commands != 0 {
			return "the " + use.Kind + " " + use.Name
		}
	}
	return ""
}

// serverWrites reports whether a table is written, and only with the service key.
func serverWrites(u usage.Usage) bool {
	const writes = catalog.Insert | catalog.Update | catalog.Delete
	return invokerUse(u, writes) == "" && len(callsThat(boundCalls(u), writes)) == 0 && len(callsThat(u.Code, writes)) > 0
}
