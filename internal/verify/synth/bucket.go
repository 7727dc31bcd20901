package synth

import (
	"maps"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

var objectsName = catalog.Name{Schema: "storage", Name: "objects"}

// A Bucket is a Storage bucket with side A's files in it.
type Bucket struct {
	ID     string
	Public bool
	// PolicySource is what the policies that may apply to it say.
	PolicySource *Source
	// Files has one in the author's folder, and one in each tenant's.
	Files []*Row
}

const mostFolders = 4

func (w *World) fillBuckets() {
	objects := w.Catalog.Relations[objectsName]
	if w.users == nil || objects == nil || len(objects.Policies) == 0 {
		return
	}
	t := w.planTable(objects)
	public := maps.Clone(w.Project.Settings.Buckets)
	if public == nil {
		public = map[string]bool{}
	}
	for id, bucket := range w.Catalog.Buckets {
		public[id] = bucket.Public
	}
	for _, id := range slices.Sorted(maps.Keys(public)) {
		if w.Catalog.Buckets[id] == nil {
			// If this fails so do the files, and the bucket is then left out.
			_, _ = w.commit(nil, "insert into storage.buckets (id, name) values ("+quote(id)+", "+quote(id)+") on conflict do nothing", triggersOn)
		}
		policies := slices.DeleteFunc(slices.Clone(objects.Policies), func(p *catalog.Policy) bool {
			source := w.Read(policySQL(p)...)
			return source.Mentions("bucket_id") && !slices.Contains(source.strings, id)
		})
		bucket := &Bucket{ID: id, Public: public[id], PolicySource: w.Read(policySQL(policies...)...)}
		for _, folder := range w.folders(bucket) {
			file := w.File(t, id, folder, "sample")
			if _, refusal := w.commit(file.User, file.InsertSQL(), triggersOn); refusal == nil {
				bucket.Files = append(bucket.Files, file)
			}
		}
		w.Buckets = append(w.Buckets, bucket)
	}
}

// folders lists the ids that a bucket's policies may expect a path to start with.
func (w *World) folders(bucket *Bucket) []string {
	folders := []string{w.casts[A].Author.ID}
	for _, t := range w.Tables {
		named := bucket.PolicySource.Mentions(t.Name.Name) || slices.ContainsFunc(w.Tables, func(m *Table) bool {
			return m.Tenant() == t && bucket.PolicySource.Mentions(m.Name.Name)
		})
		if rows := t.RowsOf(A); named && len(rows) > 0 && len(t.primaryKey) == 1 && len(folders) < mostFolders && !t.perUser() {
			if key := rows[0].Values[t.primaryKey[0]]; key.lookup == 0 && t.column(t.primaryKey[0]).kind.base == "uuid" {
				folders = lists.AppendNew(folders, key.Text)
			}
		}
	}
	return folders
}

// File drafts a file of side A's author in storage.objects.
func (w *World) File(objects *Table, bucket, folder, name string) *Row {
	author, path := w.casts[A].Author, folder+"/"+name+".png"
	return &Row{Table: objects, Side: A, User: author, key: []string{"bucket_id", "name"}, Values: map[string]Value{
		"id": Text(uuidFor(bucket + path)), "bucket_id": Text(bucket), "name": Text(path), "owner": Text(author.ID), "owner_id": Text(author.ID),
	}}
}
