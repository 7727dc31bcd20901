package main

import (
	"flag"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rlsvet/rlsvet/internal/scripttest"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata/scripts")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"rlsvet": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, scriptParams("../../testdata/scripts"))
}

func scriptParams(dir string) testscript.Params {
	params := scripttest.Params(dir)
	params.UpdateScripts = *update
	return params
}
