package project

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/source"
)

// choose picks the projects that --project names, else those below the user's
// folder, else those nearest to it.
func (f *finder) choose(all []*Project) ([]*Project, error) {
	if f.Project != "" && f.Migrations == "" {
		for _, p := range all {
			if p.Dir == f.Project {
				return []*Project{p}, nil
			}
		}
		picked := lists.Filter(all, func(p *Project) bool { return p.Dir != "" && p.Home() == f.Project })
		if len(picked) == 0 && !f.Lenient {
			return nil, fmt.Errorf("--project: no project in %s%s", source.Relative(f.Start, f.Project), Choices(all, f.Start))
		}
		return picked, nil
	}
	below := lists.Filter(all, func(p *Project) bool { return source.Within(p.Dir, f.Start) })
	if slices.ContainsFunc(below, func(p *Project) bool { return !p.Stray }) {
		return below, nil
	}
	near := Nearest(all, f.Start+"/")
	return lists.Filter(all, func(p *Project) bool { return slices.Contains(below, p) || slices.Contains(near, p) }), nil
}

// Choices lists projects as the --project flags that pick them from start.
func Choices(projects []*Project, start string) string {
	var list strings.Builder
	for _, p := range projects {
		if p.Dir != "" {
			list.WriteString("\n  --project " + source.Relative(start, p.Dir))
		}
	}
	if list.Len() == 0 {
		return ""
	}
	return "; the choices are:" + list.String()
}

// Nearest returns the projects that a file may belong to, likeliest first.
// There are several when its place alone does not decide.
func Nearest(projects []*Project, file string) []*Project {
	var around *Project
	closest := 0
	for _, p := range projects {
		if p.Stray {
			continue
		}
		closest = max(closest, sharedFolders(p.Dir, file))
		if source.Within(file, p.Home()) && (around == nil || len(p.Home()) > len(around.Home()) || around.Home() == ".") {
			around = p
		}
	}
	near := lists.Filter(projects, func(p *Project) bool {
		if p.Stray {
			return around == nil || around.Home() == "." || source.Within(file, p.Dir)
		}
		// A folder with no config of its own may hold only a few additions to the schema around it.
		encloses := around != nil && around.Settings.Path == "" && source.Within(around.Home(), p.Home())
		return p == around || encloses || sharedFolders(p.Dir, file) == closest
	})
	rank := func(p *Project) int {
		switch {
		case p.Stray:
			return 2
		case p == around:
			return 0
		}
		return 1
	}
	slices.SortStableFunc(near, func(a, b *Project) int { return rank(a) - rank(b) })
	return near
}

func sharedFolders(dir, file string) int {
	dir += "/"
	shared := 0
	for i := 0; i < len(dir) && i < len(file) && dir[i] == file[i]; i++ {
		if dir[i] == '/' {
			shared++
		}
	}
	return shared
}
