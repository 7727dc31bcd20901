package access

import (
	"maps"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/source"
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
}

// Buckets lists the buckets by id.
func (m *Model) Buckets() []Bucket {
	if m.buckets != nil {
		return m.buckets
	}
	all := map[string]Bucket{}
	if objects := m.catalog.Relations[StorageObjects]; objects != nil {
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
	for id, b := range m.catalog.Buckets {
		all[id] = Bucket{Declared: true, Public: b.Public, SetAt: b.SetAt}
	}
	m.buckets = []Bucket{}
	for _, id := range slices.Sorted(maps.Keys(all)) {
		b := all[id]
		b.ID, b.Sensitive = id, namedLikePrivateBucket(id) && !namedForEveryone(id)
		b.Showcase = !b.Sensitive && (namedLikePublicTable(id) || namedForEveryone(id))
		m.buckets = append(m.buckets, b)
	}
	return m.buckets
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
	within.Filters = where(a.Filters, func(t Test) bool { return t.Column != bucketColumn || t.class == nil })
	return &within
}

// BucketAdmissions is Admissions for the objects of one bucket.
func (m *Model) BucketAdmissions(id string, command catalog.Privilege, role string) []*Admission {
	objects := m.catalog.Relations[StorageObjects]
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

// BucketReach is Reach for the objects of one storage bucket. It leaves out that
// a public bucket serves each file to whoever has its URL.
func (m *Model) BucketReach(id string, command catalog.Privilege, c Caller) Reach {
	objects := m.catalog.Relations[StorageObjects]
	if objects == nil {
		return Reach{Extent: Unknown}
	}
	admissions := m.BucketAdmissions(id, command, c.Role)
	if len(admissions) == 0 {
		return Reach{Refusal: NoPolicy}
	}
	return m.reachBy(objects, command, c, admissions)
}

// Disjoint reports whether no row and caller can meet both admissions.
func Disjoint(a, b *Admission) bool { return a.way.And(b.way) == nil }
