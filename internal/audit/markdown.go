package audit

import (
	_ "embed" // for the template
	"io"
	"strings"
	"text/template"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/report"
)

//go:embed audit.md.tmpl
var markdownTemplate string

// Markdown writes the audit as a document in which the project's names stay text.
func (r *Report) Markdown(w io.Writer) error {
	t, err := template.New("audit").Funcs(template.FuncMap{
		"text": report.Markdown, "code": codeSpan, "cell": codeCell, "cells": codeCells, "sql": sqlBlock,
	}).Parse(markdownTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, r)
}

// Others lists the findings that the first two lists do not show.
func (r *Report) Others() []report.Finding {
	listed := map[[3]string]bool{}
	for _, t := range r.RLSOff {
		listed[[3]string{string(finding.RLSDisabled), t.Table}] = true
	}
	for _, p := range r.AlwaysTrue {
		listed[[3]string{string(finding.PolicyAlwaysTrue), p.Table, p.Policy}] = true
	}
	return lists.Filter(r.Findings, func(f report.Finding) bool { return !listed[[3]string{string(f.Rule), f.Object, f.Policy}] })
}

// fence returns a run of at least so many backticks that text does not hold.
func fence(text string, least int) string {
	run := strings.Repeat("`", least)
	for strings.Contains(text, run) {
		run += "`"
	}
	return run
}

func codeSpan(text string) string {
	text = report.Line(text)
	run := fence(text, 1)
	if len(run) > 1 || strings.TrimSpace(text) == "" {
		text = " " + text + " "
	}
	return run + text + run
}

// codeCell is codeSpan within a table, where a bar ends the cell even in code.
// Renderers disagree on a bar after a backslash, so such a name is written as plain text.
func codeCell(text string) string {
	if strings.Contains(text, `\|`) {
		return report.Markdown(text)
	}
	return strings.ReplaceAll(codeSpan(text), "|", `\|`)
}

func codeCells(names []string) string {
	var cells []string
	for _, name := range names {
		cells = append(cells, codeCell(name))
	}
	return strings.Join(cells, ", ")
}

func sqlBlock(sql string) string {
	sql = strings.TrimSpace(report.Block(sql))
	run := fence(sql, 3)
	return run + "sql\n" + sql + "\n" + run
}
