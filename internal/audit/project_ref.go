package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/live"
)

// A ProjectRef names a hosted Supabase project, and says how we know it.
type ProjectRef struct {
	Ref       string `json:"project_ref"`
	RefSource string `json:"project_ref_source,omitempty"`
}

var refPattern = lazy.Compile(`^[a-z]{20}$`)

// FindProjectRef takes the ref from the database's URL, from the user, or from
// the link that the Supabase CLI keeps in the folder dir. server may be nil.
func FindProjectRef(server *live.Server, given, dir string) (ProjectRef, error) {
	if given != "" && !refPattern.MatchString(given) {
		return ProjectRef{}, errors.New("--project-ref: a project ref is 20 lowercase letters")
	}
	if server != nil && server.ProjectRef != "" {
		if given != "" && given != server.ProjectRef {
			return ProjectRef{}, fmt.Errorf("--project-ref is %s, but the database is that of %s", given, server.ProjectRef)
		}
		return ProjectRef{server.ProjectRef, "the database's URL"}, nil
	}
	// Most folders are not linked, so a missing or broken file is no error.
	plain, _ := os.ReadFile(filepath.Join(dir, ".temp", "project-ref"))
	data, _ := os.ReadFile(filepath.Join(dir, ".link.json"))
	var link struct{ Project struct{ Ref string } }
	_ = json.Unmarshal(data, &link)
	for _, candidate := range []ProjectRef{
		{given, "--project-ref"},
		{os.Getenv("SUPABASE_PROJECT_ID"), "SUPABASE_PROJECT_ID"},
		{link.Project.Ref, "the Supabase CLI's link"},
		{strings.TrimSpace(string(plain)), "the Supabase CLI's link"},
	} {
		if refPattern.MatchString(candidate.Ref) {
			return candidate, nil
		}
	}
	return ProjectRef{}, nil
}
