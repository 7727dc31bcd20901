package replay

import (
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlbind"
)

// following makes a change to a target's name, and rewrites the stored SQL that
// uses it. Postgres binds such SQL to objects, so it follows them.
func (r *replayer) following(t target, change func()) {
	f := follower{r: r, target: t}
	users := r.users(t)
	for _, rel := range users.relations {
		eachExpr(rel, f.stored)
		if used, _ := t.in(rel.Query); used {
			f.script(&rel.Query.SQL)
		}
	}
	for _, typ := range users.types {
		for _, c := range typ.Constraints {
			f.stored(c.Check, sqlbind.Env{Table: domainRow(typ)})
		}
	}
	for _, function := range users.functions {
		f.function(function)
	}
	change()
	for _, rewrite := range f.rewrites {
		rewrite()
	}
}

// A follower binds SQL before a rename, to print it after. Stored SQL names
// every schema, so it needs no search path.
type follower struct {
	r *replayer
	target
	rewrites []func()
}

func (f *follower) stored(e *catalog.Expr, env sqlbind.Env) {
	if used, _ := f.in(e); used {
		f.expr(&e.SQL, env)
	}
}

func (f *follower) function(function *catalog.Function) {
	if used, _ := f.usedBy(function.Uses); !used {
		return
	}
	if function.BodyIsBound {
		f.script(&function.Body)
	}
	for i, p := range function.Parameters {
		if p.Default != "" {
			f.expr(&function.Parameters[i].Default, sqlbind.Env{Type: p.Type})
		}
	}
}

func (f *follower) expr(sql *string, env sqlbind.Env) {
	if node, err := sqlast.ParseExpr(*sql); err == nil {
		env.Catalog = f.r.Catalog
		f.later(sql, sqlast.ExprPrefix, sqlbind.Bind(env, node))
	}
}

func (f *follower) script(sql *string) {
	if binding := bindScript(sqlbind.Env{Catalog: f.r.Catalog}, *sql); binding != nil {
		f.later(sql, "", binding)
	}
}

func (f *follower) later(sql *string, prefix string, binding *sqlbind.Binding) {
	text := prefix + *sql
	f.rewrites = append(f.rewrites, func() { set(f.r, sql, binding.Render(text, len(prefix), len(text))) })
}

// eachExpr visits the expressions of a relation with what they are bound in. Some are nil.
func eachExpr(rel *catalog.Relation, visit func(*catalog.Expr, sqlbind.Env)) {
	row := sqlbind.Env{Table: rel}
	for _, column := range rel.Columns {
		visit(column.Default, sqlbind.Env{Table: rel, Type: column.Type})
		visit(column.Generated, row)
	}
	for _, c := range rel.Constraints {
		visit(c.Check, row)
	}
	for _, index := range rel.Indexes {
		visit(index.Where, row)
		for _, e := range index.Expressions {
			visit(e, row)
		}
	}
	for _, policy := range rel.Policies {
		visit(policy.Using, row)
		visit(policy.WithCheck, row)
	}
	for _, trigger := range rel.Triggers {
		visit(trigger.When, sqlbind.Env{Table: rel, TableAliases: triggerRows})
	}
}

// respellType gives everything that has a type the type's new name.
func (r *replayer) respellType(t target, to catalog.Name) {
	respell := func(spelled *string) {
		if t.isTypeOf(*spelled) {
			rest := strings.TrimPrefix(*spelled, sqlast.Quoted(t.Object))
			set(r, spelled, sqlast.Quoted(to)+rest)
		}
	}
	users := r.users(t)
	for _, rel := range users.relations {
		for _, column := range rel.Columns {
			respell(&column.Type)
		}
	}
	for _, f := range users.functions {
		respell(&f.Returns)
		for i := range f.Parameters {
			respell(&f.Parameters[i].Type)
		}
	}
	for _, typ := range users.types {
		respell(&typ.BaseType)
		for _, attribute := range typ.Attributes {
			respell(&attribute.Type)
		}
	}
}
