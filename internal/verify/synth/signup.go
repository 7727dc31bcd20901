package synth

import (
	"encoding/json"
)

// signUp adds everybody to auth.users, which fires the project's sign-up triggers.
func (w *World) signUp() {
	if w.users == nil {
		return
	}
	for _, p := range w.People {
		metadata := map[string]any{}
		for _, key := range []string{"name", "full_name", "display_name", "username"} {
			metadata[key] = tokenFor(p.Name + key)
		}
		row := w.UserRow(p, metadata)
		_, refusal := w.commit(nil, row.InsertSQL(), triggersOn)
		if refusal != nil {
			for _, key := range w.claims.metadataKeys {
				metadata[key] = tokenFor(p.Name + key)
			}
			row = w.UserRow(p, metadata)
			_, refusal = w.commit(nil, row.InsertSQL(), triggersOn)
		}
		if refusal != nil {
			w.SignUpProblem = describe(refusal).Error()
			_, _ = w.commit(nil, row.InsertSQL(), triggersOff) // if this fails too, each table that needs a user says so
		}
		p.rows[w.users], w.users.Rows = row, append(w.users.Rows, row)
	}
	w.users.state = filled
}

// UserRow drafts the row with which a person signs up. Empty tokens are what Supabase Auth expects.
func (w *World) UserRow(p *Person, metadata map[string]any) *Row {
	user, _ := json.Marshal(metadata) // it holds only JSON's own types
	values := map[string]Value{
		"instance_id": Text("00000000-0000-0000-0000-000000000000"), "id": Text(p.ID), "aud": Text("authenticated"), "role": Text("authenticated"),
		"email": Text(p.Email), "email_confirmed_at": Text(past), "created_at": Text(past), "updated_at": Text(past),
		"raw_app_meta_data": Text(`{"provider": "email", "providers": ["email"]}`), "raw_user_meta_data": Text(string(user)),
		"encrypted_password": {}, "confirmation_token": {}, "recovery_token": {}, "email_change_token_new": {}, "email_change": {},
	}
	return &Row{Table: w.users, Side: p.Side, User: p, Values: values, key: []string{"id"}}
}

// Visitor returns somebody who has not signed up yet.
func (w *World) Visitor(metadata map[string]any) *Person {
	p := &Person{Name: "visitor", Caller: w.Model.Stranger(), ID: uuidFor("visitor"), Email: "visitor@example.com", number: 8000}
	p.stored = map[string]any{"user_metadata": metadata}
	p.Settings = w.settingsOf(p)
	return p
}
