package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

var storagePolicyOpen = policyRule(finding.StoragePolicyOpen, func(p *Pass) {
	reportVerdicts(p)
	eachTable(reportPublicBuckets)(p)
})

type bucketOpening struct {
	opening
	bucket access.Bucket
}

func judgeStorage(c *policyCase) *finding.Finding {
	if c.table.Name != access.StorageObjects {
		return nil
	}
	all := bucketOpenings(c)
	if len(all) == 0 {
		return nil
	}
	worst := all[0]
	var grants []grant
	for _, o := range all {
		if o.bucket == worst.bucket && (o.Severity > finding.Note || worst.Severity == finding.Note) {
			grants = append(grants, o.grant)
		}
	}
	f := c.finding(worst.Severity, grants...)
	commands := commandsOf(lists.Filter(grants, func(g grant) bool { return g.role == worst.role }))
	verbs := strings.NewReplacer("read", "list and download", "insert", "upload", "update", "replace").Replace(access.Verbs(commands))
	place := "every bucket"
	if worst.NamedBuckets() != nil {
		place = fmt.Sprintf("the bucket %q", worst.bucket.ID)
	}
	if len(worst.Filters) > 0 {
		place += " where " + shortSQL(access.Conditions(worst.Filters))
	}
	f.Message = strings.TrimSuffix(fmt.Sprintf("%s can %s any file in %s: %s. %s", outsider(c.Pass, worst.role), verbs, place,
		c.quote(worst.clause), worst.Why), ". ")
	if f.Fold = "storage policies do not ask whose the file is"; f.Severity == finding.Note {
		f.Fold = "storage policies are open, which looks intended"
		return f
	}
	f.Help = "tie the file to the caller, by its first folder or by owner_id"
	if ids := worst.NamedBuckets(); len(ids) == 1 {
		f.SuggestedSQL = c.Access.SuggestForBucket(ids[0], c.policy).SQL
	}
	return f
}

// bucketOpenings lists what a policy opens in each bucket, worst first.
func bucketOpenings(c *policyCase) []bucketOpening {
	var all []bucketOpening
	buckets := c.Access.Buckets()
	if len(buckets) == 0 {
		buckets = []access.Bucket{{}}
	}
	for _, g := range lists.Filter(c.grants(), func(g grant) bool { return g.Open() }) {
		for _, bucket := range buckets {
			if a := g.InBucket(bucket.ID); a != nil {
				if harm := c.Access.WeighBucket(bucket, g.command, g.role, a); harm.Severity != 0 {
					all = append(all, bucketOpening{opening{grant{a, g.role, g.command, g.clause}, harm}, bucket})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b bucketOpening) int { return int(b.Severity - a.Severity) })
	return all
}

// reportPublicBuckets finds the read policies that a public bucket makes pointless.
func reportPublicBuckets(p *Pass, table *catalog.Relation) {
	if table.Name != access.StorageObjects {
		return
	}
	for _, bucket := range p.Access.Buckets() {
		reads := p.Access.BucketAdmissions(bucket.ID, catalog.Select, p.Access.Stranger().Role)
		at := slices.IndexFunc(reads, func(a *access.Admission) bool {
			return len(a.Ties) > 0 && a.Policy.Commands == catalog.Select && a.NamedBuckets() != nil
		})
		if !bucket.Public || slices.ContainsFunc(reads, (*access.Admission).Total) {
			continue
		}
		if at < 0 {
			reportConfidentialBucket(p, bucket)
			continue
		}
		policy := reads[at].Policy
		f := finding.Finding{
			Severity: finding.Warning, At: policy.Using.SetAt,
			Message: fmt.Sprintf("Anyone with a file's URL can download it from the bucket %q: it is public, so policy %q limits only listing", bucket.ID, policy.Name),
			Help:    "make the bucket private, and hand out signed URLs",
			Fold:    "public buckets have read policies that downloads skip",
			Identity: finding.Identity{
				Object: access.StorageObjects.String(), Policy: policy.Name, Detail: bucket.ID, Commands: catalog.Select.Names(), Callers: []string{p.Access.Anon().Role},
			},
			SuggestedSQL: privateBucketSQL(bucket),
		}
		// An upsert needs a read policy even where the files are meant for all.
		if bucket.Showcase {
			f.Severity, f.SuggestedSQL = finding.Note, ""
		} else if bucket.Sensitive {
			f.Severity = finding.Error
		}
		if other := bucket.SetAt; other.IsValid() {
			if f.Related = []finding.Place{{At: other, Message: "the bucket is made public here"}}; other.File != f.At.File &&
				runsAfter(p, other, f.At) {
				f.At, f.Related = other, []finding.Place{{At: f.At, Message: "the policy that is meant to limit reads"}}
			}
		}
		p.Report(f)
	}
}

// reportConfidentialBucket finds a public bucket of private files, which needs no read policy to leak.
func reportConfidentialBucket(p *Pass, bucket access.Bucket) {
	if !bucket.Confidential {
		return
	}
	p.Report(finding.Finding{
		Severity: finding.Warning, At: cmp.Or(bucket.SetAt, source.Span{File: p.Project.Settings.Path}),
		Message: fmt.Sprintf("Anyone with a file's URL can download it from the bucket %q: it is public, but its name suggests private files", bucket.ID),
		Help:    "make the bucket private, and hand out signed URLs", SuggestedSQL: privateBucketSQL(bucket),
		Identity: finding.Identity{
			Object: access.StorageObjects.String(), Detail: bucket.ID, Commands: catalog.Select.Names(), Callers: []string{p.Access.Anon().Role},
		},
	})
}

func privateBucketSQL(bucket access.Bucket) string {
	return fmt.Sprintf("update storage.buckets set public = false where id = %s;", sqlast.QuoteLiteral(bucket.ID))
}
