//go:build unix

package main

import (
	"fmt"
	"path/filepath"

	"github.com/rlsvet/rlsvet/internal/synthetic"
)

func generated(scratch string) error {
	dir := filepath.Join(scratch, "generated")
	if err := writeFiles(dir, synthetic.Project(synthetic.Size{Migrations: 500, Tables: 1000, Policies: 4000, SourceFiles: 1500})); err != nil {
		return err
	}
	if err := compare("a generated project", dir); err != nil {
		return err
	}

	fmt.Printf("\n"+header, "check --no-cache", "wall", "CPU", "memory", "× time, × memory")
	var first cost
	for i, row := range []struct {
		name string
		size synthetic.Size
	}{
		{"200 migrations and tables, 800 policies, 600 files", synthetic.Size{Migrations: 200, Tables: 200, Policies: 800, SourceFiles: 600}},
		{"10 × the migrations", synthetic.Size{Migrations: 2000, Tables: 200, Policies: 800, SourceFiles: 600}},
		{"10 × the tables", synthetic.Size{Migrations: 200, Tables: 2000, Policies: 800, SourceFiles: 600}},
		{"10 × the policies", synthetic.Size{Migrations: 200, Tables: 200, Policies: 8000, SourceFiles: 600}},
		{"10 × the source files", synthetic.Size{Migrations: 200, Tables: 200, Policies: 800, SourceFiles: 6000}},
		{"10 × everything", synthetic.Size{Migrations: 2000, Tables: 2000, Policies: 8000, SourceFiles: 6000}},
	} {
		dir := filepath.Join(scratch, fmt.Sprint("growth", i))
		if err := writeFiles(dir, synthetic.Project(row.size)); err != nil {
			return err
		}
		c, err := measure(dir, nil, *rlsvet, "check", "--no-cache")
		if err != nil {
			return err
		}
		if i == 0 {
			first = c
		}
		c.print(row.name, fmt.Sprintf("%9.1f, %.1f", float64(c.wall)/float64(first.wall), float64(c.megabytes)/float64(first.megabytes)))
	}
	return nil
}
