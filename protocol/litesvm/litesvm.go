// Package litesvm puts LiteSVM, which is Solana's own virtual machine, behind JSON-RPC, for tests of code that pays.
//
//	svm := litesvm.Start(t)
//	svm.Fund(key.PublicKey(), chain.SOL)
//	url := litesvm.Node(svm.Answer).Serve(t)
//
// Signatures, blockhashes, repeats, fees and the system and token programs are real there. Slots,
// heights and finality are ours, and a [Node] of your own stages faults. The AgenC program is not
// there unless you [Chain.Load] it: package ledger has a model of it.
//
// It runs the command solana-node, which must be Node.js with the npm package litesvm 1.5.0 on
// its NODE_PATH. Without that command a test is skipped, or fails if CI is set.
package litesvm

import (
	"bufio"
	_ "embed"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/protocol/internal/fixtures"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
	"github.com/agenc-go/agenc/protocol/node"
)

//go:embed server.js
var server string

// Chain is one LiteSVM. It is safe for concurrent use.
type Chain struct {
	t testing.TB

	mu       sync.Mutex
	requests *json.Encoder
	replies  *json.Decoder
}

// Start runs an empty chain until the test ends.
func Start(t testing.TB) *Chain {
	t.Helper()
	process := fixtures.Node(t, "-e", server)
	process.Stderr = os.Stderr
	in, err := process.StdinPipe()
	require.NoError(t, err)
	out, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() }) // it is killed with the test's context
	return &Chain{t: t, requests: json.NewEncoder(in), replies: json.NewDecoder(bufio.NewReader(out))}
}

// Request is one of JSON-RPC's.
type Request struct {
	Method string            `json:"method"`
	Params []json.RawMessage `json:"params"`
}

// Reply is what a node answers. The zero Reply is a connection that is cut.
type Reply struct {
	Result json.RawMessage   `json:"result,omitempty"`
	Error  *jsonrpc.RPCError `json:"error,omitempty"`
}

// Node answers requests, truly or not.
type Node func(Request) Reply

// Answer is the [Node] that never fails.
func (c *Chain) Answer(r Request) (reply Reply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.requests.Encode(r) != nil || c.replies.Decode(&reply) != nil {
		return Reply{}
	}
	return reply
}

func (c *Chain) must(method string, params ...any) json.RawMessage {
	r := Request{Method: method}
	text, err := json.Marshal(params)
	require.NoError(c.t, err)
	require.NoError(c.t, json.Unmarshal(text, &r.Params))
	reply := c.Answer(r)
	require.NotNil(c.t, reply.Result, "%s: %v", method, reply.Error)
	return reply.Result
}

// Set plants an account.
func (c *Chain) Set(account node.Account) { c.must("testSetAccount", account) }

// Fund gives a wallet that balance.
func (c *Chain) Fund(wallet solana.PublicKey, lamports uint64) {
	c.Set(node.Account{Address: wallet, Lamports: lamports})
}

// Load installs a compiled program from a file.
func (c *Chain) Load(program solana.PublicKey, path string) { c.must("testLoadProgram", program, path) }

// SetClock sets the chain's time, which starts at 0 and never moves by itself.
func (c *Chain) SetClock(now time.Time) { c.must("testSetClock", now.Unix()) }

// Expire moves the chain past the life of every blockhash so far.
func (c *Chain) Expire() { c.must("testExpire") }

// Lamports returns an account's balance.
func (c *Chain) Lamports(address solana.PublicKey) uint64 {
	var reply rpcpool.Reply[[1]rpcpool.Encoded]
	require.NoError(c.t, json.Unmarshal(c.must("getMultipleAccounts", []solana.PublicKey{address}), &reply))
	return reply.Value[0].Lamports
}

// Serve puts the node on loopback until the test ends, and returns its URL.
func (n Node) Serve(t testing.TB) string {
	server := httptest.NewServer(n)
	t.Cleanup(server.Close)
	return server.URL
}

func (n Node) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Request
		ID json.RawMessage
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	reply := n(request.Request)
	if reply.Result == nil && reply.Error == nil {
		panic(http.ErrAbortHandler)
	}
	_ = json.NewEncoder(w).Encode(struct { // the client may be gone
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Reply
	}{"2.0", request.ID, reply})
}
