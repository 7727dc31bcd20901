// Package advisor reads what Supabase's security advisors say about a project,
// from a saved reply or from the Management API.
package advisor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// defaultAPI is the address of Supabase's Management API.
const defaultAPI = "https://api.supabase.com"

const (
	timeout  = 20 * time.Second
	maxReply = 32 << 20
)

// A Lint is one remark of the advisors. Names and fields that we do not know are accepted.
type Lint struct {
	Name     string `json:"name"`
	Level    string `json:"level"`
	Title    string `json:"title"`
	Detail   string `json:"detail"`
	Metadata struct {
		Schema string `json:"schema"`
		Name   string `json:"name"`
	} `json:"metadata"`
}

// Text returns the remark. The advisors escape their backticks for Markdown.
func (l Lint) Text() string { return strings.ReplaceAll(cmp.Or(l.Detail, l.Title), "\\`", "`") }

// parse reads the API's reply, the same within the "result" of Supabase's MCP server, or a bare list.
func parse(data []byte) ([]Lint, error) {
	var reply struct {
		Lints  *[]Lint
		Result struct{ Lints *[]Lint }
	}
	var err error
	switch data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF"))); {
	case len(data) == 0:
		return nil, errors.New("it is empty")
	case data[0] == '[':
		err = json.Unmarshal(data, &reply.Lints)
	default:
		err = json.Unmarshal(data, &reply)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("it is not the advisors' JSON: %w", err)
	case reply.Lints != nil:
		return *reply.Lints, nil
	case reply.Result.Lints != nil:
		return *reply.Result.Lints, nil
	}
	return nil, errors.New(`it has no "lints" list`)
}

// fetch asks the Management API at api. No error holds the token.
func fetch(ctx context.Context, api, projectRef, token string) ([]Lint, error) {
	base, err := url.Parse(api)
	if err != nil || base.Scheme != "https" && (base.Scheme != "http" || !net.ParseIP(base.Hostname()).IsLoopback()) {
		return nil, errors.New("the Management API's address must be https, or http on a loopback address")
	}
	endpoint := base.JoinPath("v1", "projects", url.PathEscape(projectRef), "advisors", "security")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(token))
	// A redirect would take the token somewhere that nobody named.
	client := &http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("the Management API cannot be reached: %w", errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the Management API answered %d %s%s", response.StatusCode, http.StatusText(response.StatusCode), hints[response.StatusCode])
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return nil, fmt.Errorf("the Management API's reply was cut short: %w", err)
	}
	lints, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("the Management API's reply cannot be used: %w", err)
	}
	return lints, nil
}

var hints = map[int]string{
	http.StatusUnauthorized:    ": the access token is wrong or has expired",
	http.StatusForbidden:       ": the access token may not read this project",
	http.StatusNotFound:        ": check the project ref",
	http.StatusTooManyRequests: ": try again in a minute",
}
