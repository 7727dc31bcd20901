package advisor

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const lint = `{"name": "brand_new", "level": "WARN", "extra": 1, "metadata": {"schema": "public", "name": "notes"}}`

func TestFetch(t *testing.T) {
	for _, test := range []struct {
		status      int
		reply, want string
	}{
		{200, `{"lints": [` + lint + `]}`, "[{brand_new WARN   {public notes}}] <nil>"},
		{200, `{"result": {"lints": [` + lint + `]}}`, "[{brand_new WARN   {public notes}}] <nil>"},
		{200, `[` + lint + `]`, "[{brand_new WARN   {public notes}}] <nil>"},
		{200, `{"lints": []}`, "[] <nil>"},
		{200, ``, "cannot be used: it is empty"},
		{200, `{}`, `it has no "lints" list`},
		{200, `<html>`, "it is not the advisors' JSON"},
		{401, `{"message": "bad token s3cret"}`, "answered 401 Unauthorized: the access token is wrong"},
		{429, ``, "answered 429 Too Many Requests: try again"},
		{302, ``, "answered 302 Found"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/v1/projects/ref/advisors/security" || r.Header.Get("Authorization") != "Bearer s3cret" {
				t.Errorf("got a request for %s with %q", r.URL, r.Header.Get("Authorization"))
			}
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.reply)
		}))
		got := fmt.Sprint(fetch(t.Context(), server.URL, "ref", "s3cret\n"))
		server.Close()
		if !strings.Contains(got, test.want) || strings.Contains(got, "s3cret") {
			t.Errorf("%d %s: got %s, want %s", test.status, test.reply, got, test.want)
		}
	}
}

func TestTokenIsSentOnlyOverHTTPSOrLoopback(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the token was sent") }))
	defer server.Close()
	// A name could resolve to anything.
	_, err := fetch(t.Context(), strings.Replace(server.URL, "127.0.0.1", "localhost", 1), "ref", "s3cret")
	if err == nil || !strings.Contains(err.Error(), "must be https") {
		t.Errorf("got %v", err)
	}
}
