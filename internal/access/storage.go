package access

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// StorageObjects is the table whose rows are the files of every bucket.
var StorageObjects = catalog.Name{Schema: "storage", Name: "objects"}

const bucketColumn = "bucket_id"

// A Bucket is a storage bucket that a migration, the config or a policy names.
type Bucket struct {
	ID string
	// Declared says that a migration or the config makes it. Only then is Public known.
	Declared, Public bool
	SetAt            source.Span
	// Sensitive and Showcase say what its name suggests: documents, or avatars.
	Sensitive, Showcase bool
	// Confidential says that its name leaves no doubt, as with payslips.
	Confidential bool
}

// Buckets lists the buckets by id.
func (m *Model) Buckets() []Bucket { return m.kept.buckets(wholeSchema{}) }

func (m *Model) findBuckets() []Bucket {
	all := map[string]Bucket{}
	if objects := m.catalog.Relation(StorageObjects); objects != nil {
		for _, role := range m.Roles() {
			for _, command := range catalog.RowCommands.Each() {
				for _, a := range m.Admissions(objects, command, role) {
					for _, id := range a.NamedBuckets() {
						all[id] = Bucket{}
					}
				}
			}
		}
	}
	for id, public := range m.settings.Buckets {
		all[id] = Bucket{Declared: true, Public: public}
	}
	for id, b := range m.catalog.Buckets() {
		all[id] = Bucket{Declared: true, Public: b.Public, SetAt: b.SetAt}
	}
	buckets := []Bucket{}
	for _, id := range slices.Sorted(maps.Keys(all)) {
		b := all[id]
		b.ID, b.Sensitive = id, namedLikePrivateBucket(id) && !namedForEveryone(id)
		b.Confidential = b.Sensitive && namedLikeConfidential(id)
		b.Showcase = !b.Sensitive && (namedLikePublicTable(id) || namedForEveryone(id))
		buckets = append(buckets, b)
	}
	return buckets
}

// NamedBuckets lists the buckets that an admission is limited to. With none, it covers all.
func (a *Admission) NamedBuckets() []string {
	if class := a.way.ClassOf(eval.Subject(nil), bucketColumn); class != nil {
		return class.Values
	}
	return nil
}

// InBucket returns the admission as it stands for one bucket, or nil if it leaves that out.
func (a *Admission) InBucket(id string) *Admission {
	if !a.way.ClassOf(eval.Subject(nil), bucketColumn).Allows(id) {
		return nil
	}
	within := *a
	within.Filters = lists.Filter(a.Filters, func(t Test) bool { return t.Column != bucketColumn || t.class == nil })
	return &within
}

// BucketAdmissions is Admissions for the objects of one bucket.
func (m *Model) BucketAdmissions(id string, command catalog.Privilege, role string) []*Admission {
	objects := m.catalog.Relation(StorageObjects)
	if objects == nil {
		return nil
	}
	var all []*Admission
	for _, a := range m.Admissions(objects, command, role) {
		if a = a.InBucket(id); a != nil {
			all = append(all, a)
		}
	}
	return all
}

// BucketAdmits reports whether there are any BucketAdmissions.
func (m *Model) BucketAdmits(id string, command catalog.Privilege, role string) bool {
	return m.kept.bucketOpen(request{catalog.Name{Name: id}, command, Caller{Role: role}})
}

// BucketReach is Reach for the objects of one storage bucket. It leaves out that
// a public bucket serves each file to whoever has its URL.
func (m *Model) BucketReach(id string, command catalog.Privilege, c Caller) Reach {
	return m.kept.bucketReach(request{catalog.Name{Name: id}, command, c})
}

func (m *Model) findBucketReach(id string, command catalog.Privilege, c Caller) Reach {
	objects := m.catalog.Relation(StorageObjects)
	if objects == nil {
		return Reach{Extent: Unknown}
	}
	admissions := m.BucketAdmissions(id, command, c.Role)
	if len(admissions) == 0 {
		return Reach{Refusal: NoPolicy}
	}
	return m.reachBy(objects, command, c, admissions)
}

// WeighBucket is Weigh for the files of one bucket.
func (m *Model) WeighBucket(b Bucket, command catalog.Privilege, role string, a *Admission) Harm {
	if m.Expects(StorageObjects, command, role) {
		return harm(finding.Note, "The config expects it")
	}
	if len(a.Parents) > 0 && command == catalog.Select {
		return Harm{} // files follow the rows that describe them
	}
	// That only owners may delete files does not show that others may not read them.
	scoping, byPath := m.bucketScoping(b.ID, a, pick(command == catalog.Select, catalog.Select|catalog.Insert, catalog.RowCommands))
	evidence := ""
	switch {
	case scoping != nil:
		evidence = fmt.Sprintf("Policy %q shows that the files have owners", scoping.Name)
	case NamedForSome(a.Policy.Name) || m.failsOpen(m.catalog.Relation(StorageObjects), command, role, a) && !m.IsAnon(role):
		evidence = "The policy reads as if it were a limit"
	}
	var h Harm
	switch {
	case command == catalog.Select:
		h = m.weighDownloads(b, a, evidence, m.IsAnon(role))
	case command == catalog.Insert && byPath:
		_, private := m.bucketScoping(b.ID, a, catalog.Select|catalog.Insert)
		h = harm(pick(private, finding.Error, finding.Warning), evidence)
	case command == catalog.Insert && m.IsAnon(role):
		h = harm(pick(NamedForSome(a.Policy.Name), finding.Error, finding.Warning), evidence)
	case command == catalog.Insert:
		h = harm(pick(NamedForSome(a.Policy.Name) || !b.Public && b.Sensitive && scoping == nil, finding.Warning, finding.Note), "")
	default:
		h = harm(pick(m.IsAnon(role) || evidence != "" || b.Sensitive ||
			m.sharing().separates, finding.Error, finding.Warning), evidence)
	}
	return m.forSignedIn(h, role, a, scoping != nil)
}

func (m *Model) weighDownloads(b Bucket, a *Admission, evidence string, anon bool) Harm {
	meant := NamedForEveryone(a.Policy.Name)
	switch {
	case Publishes(a) == Published:
		return harm(finding.Note, "")
	case b.Public && b.Confidential && anon && len(a.Filters) == 0:
		return harm(finding.Error, "The bucket's name suggests private files, and a list gives away the URL of each")
	case b.Public && b.Sensitive:
		return harm(finding.Warning, "The bucket is public, but its name suggests private files")
	case b.Public, b.Showcase && (meant || !b.Declared) && !NamedForSome(a.Policy.Name), !b.Declared && meant && !b.Sensitive:
		return harm(finding.Note, "")
	case !b.Declared && b.Confidential && !meant && m.sharing().separates && len(a.Filters) == 0:
		return harm(finding.Error, "The bucket's name suggests private files, and other policies keep users apart")
	case !b.Declared && (!b.Sensitive || evidence == ""):
		return harm(finding.Warning, "No migration says whether the bucket is public")
	case evidence != "" && !b.Showcase && !meant:
		return harm(finding.Error, evidence)
	case b.Sensitive || anon && !meant && !b.Showcase:
		return harm(finding.Error, "The bucket is private")
	}
	return harm(finding.Warning, "The bucket is private")
}

// bucketScoping returns a policy that ties the same files to the caller, and whether one does so by their path.
func (m *Model) bucketScoping(id string, open *Admission, commands catalog.Privilege) (scoping *catalog.Policy, byPath bool) {
	for _, command := range commands.Each() {
		for _, a := range m.BucketAdmissions(id, command, m.Stranger().Role) {
			if len(a.Ties) == 0 || a.NamedBuckets() == nil || a.way.And(open.way) == nil {
				continue
			}
			// A folder with a fixed name is not one of those that are named after a user.
			if slices.ContainsFunc(open.Filters, func(t Test) bool { return t.class != nil && strings.Contains(t.Text, "foldername") }) &&
				!slices.ContainsFunc(a.Filters, func(t Test) bool { return strings.Contains(t.Text, "foldername") }) {
				continue
			}
			scoping, byPath = a.Policy, byPath || a.TieOn("name") != nil || a.TieOn("path_tokens") != nil
		}
	}
	return scoping, byPath
}

// wholePrivateBuckets lists the private buckets of which an admission takes in every file.
func (m *Model) wholePrivateBuckets(a *Admission) []Bucket {
	return lists.Filter(m.Buckets(), func(b Bucket) bool {
		within := a.InBucket(b.ID)
		return within != nil && len(within.Filters) == 0 && b.Declared && !b.Public && !b.Showcase
	})
}

// holdsTenantsFiles reports whether a policy ties a bucket's files to a tenant.
func (m *Model) holdsTenantsFiles(b Bucket) bool {
	return slices.ContainsFunc(catalog.RowCommands.Each(), func(command catalog.Privilege) bool {
		return slices.ContainsFunc(m.BucketAdmissions(b.ID, command, m.Stranger().Role), func(a *Admission) bool {
			return a.NamedBuckets() != nil && slices.ContainsFunc(a.Ties, func(p *Proof) bool { return !p.Own })
		})
	})
}

// SuggestForBucket builds the ALTER POLICY that limits a policy to the caller's files in one bucket.
func (m *Model) SuggestForBucket(id string, p *catalog.Policy) Suggestion {
	s := Suggestion{Role: m.Stranger().Role}
	s.Condition = fmt.Sprintf("bucket_id = %s and owner_id = (select auth.uid())::text", sqlast.QuoteLiteral(id))
	for _, command := range catalog.RowCommands.Each() {
		for _, a := range m.BucketAdmissions(id, command, s.Role) {
			if tie := a.TieOn("name"); tie != nil && !tie.Direct() {
				return Suggestion{Why: "the files belong to tenants"}
			} else if tie != nil {
				s.Condition = fmt.Sprintf("bucket_id = %s and (storage.foldername(name))[1] = (select auth.uid())::text",
					sqlast.QuoteLiteral(id))
			}
		}
	}
	s.SQL = AlterPolicy(StorageObjects, p) + " to " + sqlast.QuoteIdent(s.Role) + "\n  " + clauses(p.Commands, s.Condition) + ";"
	return s
}
