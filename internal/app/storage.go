package app

import "slices"

type (
	// storageAPI is client.storage, and bucket is storage.from(name).
	storageAPI struct{ client *client }
	bucket     struct {
		client *client
		name   string
	}
)

// An upload is a file that the request has stored rows in.
type upload struct {
	bucket     string
	site       *Call
	path, body value
}

func (s storageAPI) member(*machine, string) value { return one(computed) }

func (s storageAPI) respond(m *machine, call *invocation) value {
	if call.method != "from" {
		return nil
	}
	return m.forEachName(call, func(name string) thing { return bucket{s.client, name} })
}

var storageOperations = []string{
	"upload", "update", "move", "copy", "remove", "list", "listV2", "download", "info", "exists",
	"createSignedUrl", "createSignedUrls", "createSignedUploadUrl", "uploadToSignedUrl",
}

func (b bucket) respond(m *machine, call *invocation) value {
	if !slices.Contains(storageOperations, call.method) {
		// getPublicUrl sends no request.
		return b.withContent(m, call, m.blend(call.args...))
	}
	q := m.newQuery(b.client, Call{Kind: StorageCall, Operation: call.method, Bucket: b.name}, call)
	m.addFilter(q, "path", call.arg(0))
	if (call.method == "upload" || call.method == "update") && m.request != nil && m.carries((*symbol).isRow, call.arg(1)) {
		m.request.uploads = append(m.request.uploads, upload{b.name, q.site, call.arg(0), call.arg(1)})
	}
	return b.withContent(m, call, m.execute(q))
}

// withContent makes a link to a file that the request has stored show what is in the file.
func (b bucket) withContent(m *machine, call *invocation, answer value) value {
	field := map[string]string{"createSignedUrl": "signedUrl", "getPublicUrl": "publicUrl"}[call.method]
	if field == "" || m.request == nil {
		return answer
	}
	var content value
	for _, u := range m.request.uploads {
		if u.bucket == b.name && u.isAt(m, call.arg(0)) {
			content = m.union(content, u.body)
		}
	}
	if len(content) == 0 {
		return answer
	}
	data := m.flatMap(m.member(answer, "data"), func(t thing) value {
		if isNullish(t) {
			return one(t)
		}
		shown := m.union(content, m.member(one(t), field))
		return one(record(map[string]value{field: one(newSymbol(root{parts: m.sources(call.arg(0)), serialized: shown}))}))
	})
	return one(record(map[string]value{"data": data, "error": m.member(answer, "error")}))
}

// isAt reports whether a path is the upload's: the same value, one that is spelled alike, or its answer.
func (u upload) isAt(m *machine, path value) bool {
	stored, _ := spell(u.path)
	asked, _ := spell(path)
	return path.any(u.path.may) || stored[0] != Hole && stored[0] == asked[0] ||
		m.carries(func(s *symbol) bool { return s.isRow() && s.query.use.Call == u.site }, path)
}

func (r *request) storesFile() bool {
	return slices.ContainsFunc(r.uses, func(use *Use) bool { return use.Call.Operation == "upload" })
}
