package bypass

import (
	"path"
	"slices"

	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

// This file knows the writes that only record that a request came.

var (
	logFile     = words(`logger|logging|telemetry|tracing`)
	logFunction = words(`logs?|logger|telemetry|metrics?|trace`)
)

// onlyLogs reports whether a helper writes a record to a place that the server
// chooses. A function's name says so only in an entry point that goes on to check the caller.
func (p Purpose) onlyLogs(use *app.Use, stake Stake) bool {
	isFile := use.Call.Kind == app.StorageCall && use.Scope == app.OriginServer && stake.Commands&(catalog.Insert|catalog.Update) != 0
	isRow := use.Call.Kind == app.TableCall && stake.Commands&catalog.Insert != 0 && stake.Harm == harmIncidental
	if len(use.Path) == 0 || stake.Severity == finding.Error || !isFile && !isRow {
		return false
	}
	if logFile.MatchString(spaced(path.Base(use.Call.At.File))) {
		return true
	}
	return logFunction.MatchString(spaced(use.Path[len(use.Path)-1].Message)) &&
		slices.ContainsFunc(p.entry.Uses, func(other *app.Use) bool { return other.Guard.Kind >= app.GuardToken })
}
