package reference

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
)

// bucketCommands gives the commands on storage.objects behind each method.
var bucketCommands = map[string]catalog.Privilege{
	"upload": catalog.Insert, "createSignedUploadUrl": catalog.Insert,
	"list": catalog.Select, "download": catalog.Select, "createSignedUrl": catalog.Select, "createSignedUrls": catalog.Select,
	"update": catalog.Select | catalog.Update, "move": catalog.Select | catalog.Update,
	"copy": catalog.Select | catalog.Insert, "remove": catalog.Select | catalog.Delete,
}

// bucketNeeds is empty unless the project declares the bucket and has policies
// on storage, since both are as often made in the dashboard.
func (g Gate) bucketNeeds(call *app.Call) []Need {
	buckets, objects := g.Access.Buckets(), g.catalog.Relations[access.StorageObjects]
	i := slices.IndexFunc(buckets, func(b access.Bucket) bool { return b.ID == call.Bucket && b.Declared })
	if i < 0 || objects == nil || len(objects.Policies) == 0 || buckets[i].Public && call.Operation == "download" {
		return nil
	}
	var needs []Need
	add := func(commands catalog.Privilege, purpose Purpose) {
		for _, command := range slices.Backward(commands.Each()) {
			needs = append(needs, Need{Ref{Name: access.StorageObjects, Command: command, At: call.At}, purpose})
		}
	}
	add(bucketCommands[call.Operation], ForOperation)
	if call.Operation == "upload" {
		add(catalog.Select|catalog.Update, ForConflict)
	}
	return needs
}

func (g Gate) bucketRefusal(bucket string, command catalog.Privilege, role string) access.Refusal {
	objects := g.catalog.Relations[access.StorageObjects]
	if role == serviceRole || g.Access.BucketAdmits(bucket, command, role) || g.hasFailingPolicy(objects, command, role) {
		return access.NotRefused
	}
	return access.NoPolicy
}
