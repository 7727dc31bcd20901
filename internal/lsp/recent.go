package lsp

// recentTexts remembers what a function made of the texts of the last two
// analyses. Of a project's thousands of diagnostics, an edit changes a few.
type recentTexts struct{ now, before map[string]string }

func (r *recentTexts) get(text string, convert func(string) string) string {
	converted, known := r.now[text]
	if known {
		return converted
	}
	if converted, known = r.before[text]; !known {
		converted = convert(text)
	}
	if r.now == nil {
		r.now = make(map[string]string, len(r.before))
	}
	r.now[text] = converted
	return converted
}

func (r *recentTexts) age() { r.now, r.before = nil, r.now }
