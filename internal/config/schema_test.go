package config

import (
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/pelletier/go-toml/v2"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

const schemaFile = "../../rlsvet.schema.json"

var updateSchema = flag.Bool("update-schema", false, "rewrite rlsvet.schema.json from the Config type")

func TestSchemaIsCurrent(t *testing.T) {
	want, err := json.MarshalIndent(generateSchema(t), "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	want = append(want, '\n')
	if *updateSchema {
		if err := os.WriteFile(schemaFile, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("rlsvet.schema.json is stale; run: go test ./internal/config -update-schema\n%s", diff)
	}
}

func TestSchemaAgreesWithLoad(t *testing.T) {
	schema, err := generateSchema(t).Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{
		``:                        true,
		`paths.layout = "prisma"`: true,
		`paths.layout = "prism"`:  false,
		`paths.exclude = "one"`:   false,
		`paths.unknown = 1`:       false,
		`database = {platform = "postgres", user_roles = ["app"]}`: true,
		`database.platform = "mysql"`:                              false,
		`severity.rls-disabled = "off"`:                            true,
		`severity.rls-disabled = "fatal"`:                          false,
		`severity.rls-disable = "off"`:                             false,
		`access.staff_only = "yes"`:                                false,
		`ignore = [{rule = "rls-disabled", reason = "public"}]`:    true,
		`ignore = [{rule = "rls-disabled"}]`:                       false,
		`ignore = [{rule = "rls-disabled", reason = " "}]`:         false,
		`expect."public.orgs".owner = ["SELECT", "update(plan)"]`:  true,
		`expect."public.orgs".owner = ["read"]`:                    false,
	} {
		document := map[string]any{}
		if err := toml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		_, loadErr := Load(source.NewTree(fstest.MapFS{FileName: {Data: []byte(text)}}, []string{FileName}), FileName)
		if schemaErr := schema.Validate(document); (schemaErr == nil) != valid || (loadErr == nil) != valid {
			t.Errorf("%s: want valid = %v\nschema: %v\nLoad: %v", text, valid, schemaErr, loadErr)
		}
	}
}

// generateSchema takes keys and types from Config, descriptions from its
// comments, and adds what validate demands of the values.
func generateSchema(t *testing.T) *jsonschema.Schema {
	root := readComments(t).schemaOf(t, reflect.TypeFor[Config]())
	root.Schema, root.Title, root.Description = "http://json-schema.org/draft-07/schema#", FileName, "The configuration of rlsvet."
	root.Definitions = map[string]*jsonschema.Schema{"rule": {Enum: values(finding.RuleIDs()...)}}
	const rule = "#/definitions/rule"

	keys := root.Properties
	keys["paths"].Properties["layout"].Enum = values(Layouts...)
	keys["database"].Properties["platform"].Enum = values("supabase", "postgres")
	keys["severity"].PropertyNames = &jsonschema.Schema{Ref: rule}
	keys["severity"].AdditionalProperties.Enum = values("error", "warning", "note", "off")
	ignore := keys["ignore"].Items
	ignore.Required = []string{"rule", "reason"}
	ignore.Properties["rule"] = &jsonschema.Schema{Ref: rule}
	ignore.Properties["reason"].Pattern = `\S`
	command := keys["expect"].AdditionalProperties.AdditionalProperties.Items
	command.Pattern = `^(select|insert|delete|update(\s*\(.+\))?|SELECT|INSERT|DELETE|UPDATE(\s*\(.+\))?)$`
	command.Examples = values("select", "insert", "update", "delete")
	return root
}

func values[S ~string](names ...S) []any {
	var list []any
	for _, name := range names {
		list = append(list, string(name))
	}
	return list
}

// comments maps "Type" and "Type.Field" to their doc comments.
type comments map[string]string

func readComments(t *testing.T) comments {
	file, err := parser.ParseFile(token.NewFileSet(), "config.go", nil, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	found := comments{}
	var typeName, typeComment string
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.GenDecl:
			typeComment = node.Doc.Text()
		case *ast.TypeSpec:
			typeName = node.Name.Name
			found[typeName] = typeComment
		case *ast.Field:
			for _, name := range node.Names {
				found[typeName+"."+name.Name] = node.Doc.Text()
			}
		}
	}
	return found
}

func (c comments) schemaOf(t *testing.T, typ reflect.Type) *jsonschema.Schema {
	switch typ.Kind() {
	case reflect.String:
		return &jsonschema.Schema{Type: "string"}
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.Int:
		return &jsonschema.Schema{Type: "integer"}
	case reflect.Pointer:
		return c.schemaOf(t, typ.Elem())
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: c.schemaOf(t, typ.Elem())}
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: c.schemaOf(t, typ.Elem())}
	case reflect.Struct:
		return c.tableOf(t, typ)
	}
	t.Fatalf("teach schemaOf about %s", typ)
	return nil
}

func (c comments) tableOf(t *testing.T, typ reflect.Type) *jsonschema.Schema {
	table := &jsonschema.Schema{
		Type: "object", Description: strings.Join(strings.Fields(c[typ.Name()]), " "),
		Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	keyOf := map[string]string{}
	for field := range typ.Fields() {
		if key := field.Tag.Get("toml"); key != "" && key != "-" {
			keyOf[field.Name], table.PropertyOrder = key, append(table.PropertyOrder, key)
			table.Properties[key] = c.schemaOf(t, field.Type)
		}
	}
	for name, key := range keyOf {
		words := strings.Fields(c[typ.Name()+"."+name])
		for i, word := range words {
			if keyOf[word] != "" {
				words[i] = keyOf[word]
			}
		}
		if len(words) > 0 {
			table.Properties[key].Description = strings.Join(words, " ")
		}
	}
	return table
}
