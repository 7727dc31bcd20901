package isolation

import (
	"fmt"
	"path"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// tryBuckets aims outsiders at side A's files in Supabase Storage.
func (r *run) tryBuckets() {
	for _, bucket := range r.Buckets {
		if len(bucket.Files) == 0 {
			continue
		}
		objects := bucket.Files[0].Table
		label := fmt.Sprintf("%s (%s)", objects.Name, bucket.ID)
		r.Progress(label)
		// A policy that ties files to a user or a tenant shows that they are meant to be somebody's.
		scoped := slices.ContainsFunc([]string{"foldername", "owner", "owner_id", "split_part", "path_tokens"}, bucket.PolicySource.Mentions)
		for _, p := range []*synth.Person{r.Anon, r.Stranger, r.Cast(synth.B).Founder} {
			if p.Privileged {
				continue
			}
			for _, command := range commands {
				o := r.onFiles(bucket, p, command)
				r.enter(label, key(p), command, o)
				if o.allowed() {
					r.note(Fact{objects.Name.String(), claimOf(p), command}, o)
				}
				f := Failure{
					Claim: OutsiderReaches, Object: objects.Name, Commands: command, Detail: bucket.ID,
					Message: "{who} can {commands} other people's files in the bucket " + bucket.ID,
					Help:    "compare the file's folder or owner with auth.uid() in the bucket's policies",
				}
				switch {
				case command == catalog.Select && bucket.Public, command == catalog.Insert && !scoped, p != r.Anon && r.Project.Config.Access.StaffOnly:
					continue
				case command == catalog.Select && !scoped, command == catalog.Insert && !bucket.PolicySource.Mentions("foldername"):
					f.Severity = finding.Warning
				}
				var failure *Failure
				if o.allowed() {
					failure = r.fail(r.soften(f, p), p, o)
				}
				r.mustRefuse(objects.Name, fmt.Sprintf("%s cannot %s files in %s", p.Name, access.Verbs(command), bucket.ID), o, failure)
			}
		}
	}
}

func (r *run) onFiles(bucket *synth.Bucket, p *synth.Person, command catalog.Privilege) *outcome {
	objects := bucket.Files[0].Table
	q := r.request(objects, p, bucket.Files)
	switch command {
	case catalog.Update:
		return q.update([]synth.Change{{Column: "metadata", Value: synth.Text(`{"size": 1}`)}})
	case catalog.Insert:
		// Storage itself records the uploader as the owner.
		o := &outcome{}
		for _, file := range bucket.Files {
			upload := r.File(objects, bucket.ID, path.Dir(file.Values["name"].Text), "upload")
			if upload.Values["owner"], upload.Values["owner_id"] = synth.Null, synth.Null; p.ID != "" {
				upload.Values["owner"], upload.Values["owner_id"] = synth.Text(p.ID), synth.Text(p.ID)
			}
			o.add(q.on(upload).probe(q.act(upload.InsertSQL()), q.on(upload).inspection(q.stored(wholeRow))))
		}
		return o
	}
	return q.do(command)
}
