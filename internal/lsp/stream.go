package lsp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A stream frames messages. It answers a malformed one itself and reads on,
// where jsonrpc2's own stream would end the connection.
type stream struct {
	in      *bufio.Reader
	out     io.Writer
	writing sync.Mutex
}

// The header need not start its line: the body of a frame that had none comes before it.
var contentLength = lazy.Compile(`(?i)content-length:\s*(\S*)\s*$`)

func (s *stream) ReadObject(message any) error {
	for {
		body, err := s.readFrame()
		if err != nil {
			return err
		}
		var envelope struct{ ID, Method, Result, Error json.RawMessage }
		switch {
		case !json.Valid(body):
			err = s.refuse(nil, jsonrpc2.CodeParseError, "the message is not JSON with a valid Content-Length")
		case json.Unmarshal(body, &envelope) != nil || envelope.Method == nil && envelope.Result == nil && envelope.Error == nil ||
			json.Unmarshal(body, message) != nil:
			err = s.refuse(envelope.ID, jsonrpc2.CodeInvalidRequest, "the message is not a request, a notification or a response")
		case bytes.HasPrefix(envelope.ID, []byte("-")): // jsonrpc2 would answer under another number
			err = s.refuse(envelope.ID, jsonrpc2.CodeInvalidRequest, "an id must not be negative")
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// readFrame returns no body for a frame whose length is missing or absurd.
func (s *stream) readFrame() ([]byte, error) {
	length, started := 0, false
	for {
		line, err := s.in.ReadString('\n')
		if err != nil {
			return nil, err
		}
		blank := strings.TrimSpace(line) == ""
		if blank && started {
			break
		}
		if found := contentLength.FindStringSubmatch(line); found != nil {
			length, _ = strconv.Atoi(found[1])
		}
		started = started || !blank
	}
	if length <= 0 || length > source.MaxFileSize {
		return nil, nil
	}
	body := make([]byte, length)
	_, err := io.ReadFull(s.in, body)
	return body, err
}

func (s *stream) refuse(id json.RawMessage, code int64, reason string) error {
	if json.Unmarshal(id, new(jsonrpc2.ID)) != nil {
		id = nil
	}
	return s.WriteObject(map[string]any{"jsonrpc": "2.0", "id": id, "error": jsonrpc2.Error{Code: code, Message: reason}})
}

func (s *stream) WriteObject(message any) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	_, err = fmt.Fprintf(s.out, "Content-Length: %d\r\n\r\n%s", len(body), body)
	return err
}

func (*stream) Close() error { return nil }
