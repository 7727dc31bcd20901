package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rlsvet/rlsvet/internal/secrets"
)

// maxMessageSize leaves room for a large draft migration.
const maxMessageSize = 16 << 20

// A lineConnection carries one JSON-RPC message a line. The SDK's own ends the
// session at the first malformed message, and drops the answers still owed when
// its input ends. This one answers both.
type lineConnection struct {
	messages chan jsonrpc.Message
	closed   chan struct{}
	close    func()

	mu  sync.Mutex
	out io.Writer
	// owed holds the ids of the requests that have no answer yet.
	owed    map[jsonrpc.ID]bool
	settled *sync.Cond
}

func newLineConnection(in io.Reader, out io.Writer) *lineConnection {
	c := &lineConnection{messages: make(chan jsonrpc.Message), closed: make(chan struct{}), out: out, owed: map[jsonrpc.ID]bool{}}
	c.close, c.settled = sync.OnceFunc(func() { close(c.closed) }), sync.NewCond(&c.mu)
	go c.receive(bufio.NewReader(in))
	return c
}

func (c *lineConnection) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *lineConnection) SessionID() string { return "" }

func (c *lineConnection) Close() error {
	c.close()
	return nil
}

func (c *lineConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.messages:
		return message, nil
	case <-c.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *lineConnection) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if response, ok := message.(*jsonrpc.Response); ok {
		delete(c.owed, response.ID)
		c.settled.Broadcast()
	}
	// The SDK's own errors quote the request.
	_, err = io.WriteString(c.out, secrets.Redact(string(data))+"\n")
	return err
}

func (c *lineConnection) receive(in *bufio.Reader) {
	for {
		line, err := readLine(in)
		if message := c.decode(line); message != nil {
			select {
			case c.messages <- message:
			case <-c.closed:
				return
			}
		}
		if err != nil {
			break
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.owed) > 0 {
		c.settled.Wait()
	}
	c.close()
}

// readLine keeps no more of a line than shows that it is too long.
func readLine(in *bufio.Reader) (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		if part, err = in.ReadSlice('\n'); len(line) <= maxMessageSize {
			line = append(line, part...)
		}
	}
	return line, err
}

// decode returns nil for a line that is blank, or that it has answered with an error.
func (c *lineConnection) decode(line []byte) jsonrpc.Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(line) > maxMessageSize {
		c.refuse(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the message is larger than the limit of %d MB", maxMessageSize>>20))
		return nil
	}
	if line = bytes.TrimSpace(line); len(line) == 0 {
		return nil
	}
	message, err := jsonrpc.DecodeMessage(line)
	request, _ := message.(*jsonrpc.Request)
	switch {
	case !json.Valid(line):
		c.refuse(nil, jsonrpc.CodeParseError, "the line is not JSON")
	case err != nil || request == nil && !isResponse(line):
		c.refuse(idOf(line), jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message")
	case request != nil && hasBadID(line):
		c.refuse(nil, jsonrpc.CodeInvalidRequest, "a request's id must be a string or an integer")
	case request != nil && c.owed[request.ID]:
		c.refuse(nil, jsonrpc.CodeInvalidRequest, "a request with this id is still being answered")
	default:
		// A subscription is answered only when it ends.
		if request != nil && request.IsCall() && request.Method != "subscriptions/listen" {
			c.owed[request.ID] = true
		}
		return message
	}
	return nil
}

func isResponse(line []byte) bool {
	var message struct{ Result, Error json.RawMessage }
	return json.Unmarshal(line, &message) == nil && (message.Result != nil || message.Error != nil)
}

// hasBadID finds a null id, which the SDK takes for none, and a fraction, which it rounds.
func hasBadID(line []byte) bool {
	var message struct{ ID json.RawMessage }
	_ = json.Unmarshal(line, &message) // it has been decoded before
	number, isNumber := idOf(line).(float64)
	return string(message.ID) == "null" || isNumber && number != math.Trunc(number)
}

// idOf returns the id of an invalid message, or nil if it has no valid one.
func idOf(line []byte) any {
	var message struct{ ID any }
	_ = json.Unmarshal(line, &message) // what is no object has no id
	switch message.ID.(type) {
	case string, float64:
		return message.ID
	}
	return nil
}

func (c *lineConnection) refuse(id any, code int64, message string) {
	// If the output is gone, the next Write ends the session.
	_ = json.NewEncoder(c.out).Encode(map[string]any{"jsonrpc": "2.0", "id": id, "error": jsonrpc.Error{Code: code, Message: message}})
}
