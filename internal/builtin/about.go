package builtin

import (
	"strings"
	"sync"
)

// An Extension is what is known of an extension beyond its members.
type Extension struct {
	// Schema is set if the extension's control file fixes it.
	Schema string
	// Requires is an extension that it cannot be installed without.
	Requires string
	// Complete says that Members lists all that it adds to the schema it is installed in.
	Complete bool
}

var extensions = sync.OnceValue(func() map[string]Extension {
	known := map[string]Extension{
		"earthdistance":          {Requires: "cube"},
		"postgis_raster":         {Requires: "postgis"},
		"postgis_topology":       {Schema: "topology"},
		"postgis_tiger_geocoder": {Schema: "tiger"},
		"pg_graphql":             {Schema: "graphql"},
		"pg_tle":                 {Schema: "pgtle"},
		"pgmq":                   {Schema: "pgmq"},
		"pgsodium":               {Schema: "pgsodium"},
		"supabase_vault":         {Schema: "vault"},
		"pg_cron":                {Schema: "pg_catalog"},
		// These add nothing there.
		"pg_net": {Complete: true}, "pgaudit": {Complete: true}, "plpgsql": {Complete: true}, "plv8": {Complete: true},
	}
	for line := range strings.Lines(extensionList) {
		name, _, _ := strings.Cut(line, "\t")
		if e := known[name]; !e.Complete {
			e.Complete = true
			known[name] = e
		}
	}
	known["pgjwt"] = Extension{Complete: true}
	return known
})

// About describes an extension. Nothing is known of most.
func About(name string) Extension { return extensions()[name] }

// otherMembers are those of extensions that generate.sql cannot install, in the form of its list.
const otherMembers = `pgjwt	function	algorithm_sign	text, text, text	0	text
pgjwt	function	sign	json, text, text	1	text
pgjwt	function	try_cast_double	text	0	double precision
pgjwt	function	url_decode	text	0	bytea
pgjwt	function	url_encode	bytea	0	text
pgjwt	function	verify	text, text, text	1	record
postgis	table	spatial_ref_sys		0	
postgis	type	box2d		0	
postgis	type	box3d		0	
postgis	type	geography		0	
postgis	type	geometry		0	
postgis	view	geography_columns		0	
postgis	view	geometry_columns		0	
`
