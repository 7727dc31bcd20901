package eval

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access/logic"
)

// pure lists the functions of Postgres, its common extensions and Supabase Storage
// whose result depends on their arguments and the clock alone. Any other that
// the project does not define could look at the caller, so it is unknown.
var pure = strings.Fields(`
	abs age array_position array_remove array_to_string ascii btrim ceil char_length character_length clock_timestamp
	concat concat_ws convert_from convert_to crypt date date_part date_trunc decode digest encode extract floor format
	gen_random_uuid hmac initcap json_array_length json_typeof jsonb_array_length jsonb_path_exists jsonb_strip_nulls
	jsonb_typeof left length like_escape lower lpad ltrim make_interval md5 mod now num_nonnulls num_nulls octet_length
	pg_column_size position power quote_ident quote_literal random regexp_like regexp_match regexp_replace
	regexp_split_to_array replace reverse right round rpad rtrim sha256 similar_to_escape split_part starts_with
	statement_timestamp string_to_array strpos substr substring timezone to_char to_date to_timestamp
	transaction_timestamp translate trunc unaccent upper uuid_generate_v4
	foldername filename extension allow_only_operation allow_any_operation operation`)

// searching lists those of them that give NULL when they find nothing.
var searching = []string{"array_position", "regexp_match", "substring"}

// spreading lists the functions that return one row for each member of their argument.
var spreading = []string{
	"unnest", "json_array_elements", "json_array_elements_text", "jsonb_array_elements", "jsonb_array_elements_text",
	"json_object_keys", "jsonb_object_keys",
}

// builtin evaluates a function that the project does not define.
func (e *Evaluator) builtin(name string, args []value, s *scope) value {
	if len(args) > 0 {
		if v := e.structural(name, args); v != nil {
			return v
		}
	}
	switch {
	case name == "pg_trigger_depth" && e.requested:
		return logic.Const("0")
	case name == "pg_trigger_depth":
		return logic.Const("1")
	case name == "pg_has_role" && len(args) >= 2:
		return e.hasRole(args[:len(args)-1], s)
	case slices.Contains(pure, name):
		return e.strict(name, args)
	}
	return e.withTerms(args, func(terms []*logic.Term) value { return unknown("the function "+name, terms...) })
}

// structural evaluates the functions that build or open arrays, JSON and
// settings. It returns nil for any other.
func (e *Evaluator) structural(name string, args []value) value {
	switch strings.Replace(name, "jsonb", "json", 1) {
	case "current_setting":
		return e.withTerms(args[:1], func(names []*logic.Term) value {
			if names[0].Kind != logic.Constant {
				return unknown("a setting with a computed name")
			}
			return e.setting(names[0].Text)
		})
	case "to_json", "row_to_json", "array_to_json":
		return args[0]
	case "json_extract_path", "json_extract_path_text":
		v := args[0]
		for _, key := range args[1:] {
			v = e.member(v, key)
		}
		return v
	case "json_build_array":
		return arrayOf(args...)
	case "json_build_object":
		return objectOf(args)
	case "json_exists":
		return e.containment("?", args[0], args[len(args)-1])
	case "array_append", "array_cat":
		return e.concatenate(args[0], args[len(args)-1])
	case "array_length", "cardinality":
		return e.transform(args[0], func(v value) value {
			if items, ok := v.(*set); ok {
				return count{items.any()}
			}
			return e.strict(name, []value{v})
		})
	}
	if slices.Contains(spreading, name) {
		return e.elements(args[0], "")
	}
	return nil
}

func objectOf(args []value) value {
	var names []string
	var values []value
	for pair := range slices.Chunk(args, 2) {
		key, ok := pair[0].(*logic.Term)
		if !ok || key.Kind != logic.Constant || len(pair) < 2 {
			return unknown("an object with computed keys")
		}
		names, values = append(names, key.Text), append(values, pair[1])
	}
	return recordOf("", names, values)
}

func (e *Evaluator) hasRole(roles []value, s *scope) value {
	if len(roles) == 1 {
		roles = []value{logic.Const(e.currentUser(s)), roles[0]}
	}
	return e.withTerms(roles, func(t []*logic.Term) value {
		if t[0].Kind != logic.Constant || t[1].Kind != logic.Constant {
			return unknown("the function pg_has_role", t...)
		}
		return boolean(e.catalog.Frame.ActsAs(t[0].Text, t[1].Text))
	})
}

// strict applies a pure function or an operator, which gives NULL for a NULL argument.
func (e *Evaluator) strict(name string, args []value) value {
	return e.withTerms(args, func(terms []*logic.Term) value {
		tolerant := slices.Contains([]string{"concat", "concat_ws", "format", "num_nulls", "num_nonnulls", "greatest or least"}, name)
		if !tolerant && slices.Contains(terms, null) {
			return null
		}
		if len(terms) > 0 && !slices.ContainsFunc(terms, func(t *logic.Term) bool { return t.Kind != logic.Constant }) {
			switch first := terms[0].Text; {
			case name == "lower":
				return logic.Const(strings.ToLower(first))
			case name == "upper":
				return logic.Const(strings.ToUpper(first))
			case name == "btrim" && len(terms) == 1:
				return logic.Const(strings.TrimSpace(first))
			case name == "||" && len(terms) == 2:
				return logic.Const(first + terms[1].Text)
			}
		}
		// Folding case or trimming does not change whom a name or an address stands for.
		if len(terms) == 1 && slices.Contains([]string{"lower", "upper", "btrim"}, name) && terms[0].Kind == logic.User {
			return terms[0]
		}
		if slices.Contains(searching, name) {
			return partial(name, terms...)
		}
		return apply(name, terms...)
	})
}
