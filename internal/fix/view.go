package fix

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

const firstWithInvokerViews = 15

func (d *drafter) closeView(r *remedy, view *catalog.Relation) {
	uses := d.usesOfRelation(view)
	r.affects = boundCalls(uses)
	// The API roles cannot read auth.users, so as an invoker such a view would only fail.
	readsUsers := slices.ContainsFunc(r.findings, func(f finding.Finding) bool { return f.Rule == finding.AuthUsersExposed })
	if view.Kind == catalog.View && !view.SecurityInvoker && !readsUsers && d.Project.Settings.MajorVersion >= firstWithInvokerViews {
		r.offer(step{
			"The view then reads its tables as the caller, under their policies. CREATE OR REPLACE VIEW resets this.",
			fmt.Sprintf("alter view %s set (security_invoker = true);", sqlast.Quoted(view.Name)),
		})
		if len(r.affects) > 0 {
			r.serves = view.Name
		}
	} else {
		r.offer(d.revoke(target{"table " + sqlast.Quoted(view.Name), view.ACL}, catalog.RowCommands, d.Project.Settings.APIRoles(),
			"No policy can filter this view, so only the service key may use it.")...)
		if len(r.affects) > 0 || invokerUse(uses, catalog.Select) != "" {
			r.leave("It is read with the caller's rights, so that needs another way to these rows first.")
		}
	}
	if r.findings[0].Severity < finding.Error && len(r.affects) > 0 && len(r.options) > 0 {
		r.leave("The app uses this view, which may be meant to show more than the tables' policies do.")
	}
}
