//go:build linux

package releasetest

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/protocol"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/node"
	"github.com/agenc-go/agenc/protocol/program"
	"github.com/agenc-go/agenc/protocol/wallet"
	"github.com/agenc-go/agenc/runtime/channeltest"
	"github.com/agenc-go/agenc/runtime/internal/acceptance/clitest/chatserver"
	"github.com/agenc-go/agenc/runtime/internal/standin/discord"
	"github.com/agenc-go/agenc/runtime/internal/standin/matrix"
	"github.com/agenc-go/agenc/runtime/internal/standin/slack"
	"github.com/agenc-go/agenc/runtime/internal/standin/speech"
	"github.com/agenc-go/agenc/runtime/internal/standin/telegram"
)

// world is all that is outside the daemons, and so outlives a kill.
type world struct {
	t         testing.TB
	home      string
	flood     flood // what the model at SERVICES/endless sends
	script    script
	bank      *bank
	cluster   *ledger.Ledger
	buyer     *protocol.Chain // who posts tasks for the daemon
	platforms []channeltest.Platform
}

// newWorld writes the daemons' config.yaml, which ends with more.
func newWorld(t *testing.T, more string) *world {
	w := &world{t: t, home: t.TempDir(), bank: newBank()}
	if *writeTo != "" { // stored prompts name the folder
		w.home = filepath.Join(os.TempDir(), "agenc-home")
		require.NoError(t, os.Mkdir(w.home, 0o700))
		t.Cleanup(func() { _ = os.RemoveAll(w.home) })
	}
	w.openChain()
	require.NoError(t, os.Mkdir(filepath.Join(w.home, "work"), 0o700))

	services := http.NewServeMux()
	services.Handle("POST /bank/{order}", w.bank)
	services.Handle("/mcp", w.mcpServer())
	services.HandleFunc("POST /otlp/", func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	services.HandleFunc("POST /neynar/", func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, `{"cast":{"hash":"0xabc"}}`) })
	services.HandleFunc("POST /endless/", func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.Copy(out, io.MultiReader(strings.NewReader(`data: {"choices":[{"delta":{"content":"`), &w.flood)) // until the daemon hangs up
	})
	server := httptest.NewServer(services)
	t.Cleanup(server.Close)
	w.bank.url = server.URL + "/bank/"
	tg, mx, sl, dc := telegram.New(t), matrix.New(t), slack.New(t), discord.New(t)
	w.platforms = []channeltest.Platform{tg, mx, sl, dc}

	member, audio := channeltest.Member, speech.OpenAI(t).URL
	config := strings.NewReplacer(
		"MODEL_URL", chatserver.Start(t, model.Func(w.script.answer)), "MODEL_KEY", chatserver.Key, "MODEL_NAME", chatserver.Model,
		"SERVICES", server.URL, "RPC_URL", ledger.Serve(t, w.cluster), "HOME", w.home, "SPEECH_URL", audio, "SPEECH_KEY", speech.Key,
		"TREASURY", keyOf("treasury").String(), "DEVELOPER", keyOf("developer").String(),
		"TELEGRAM", fmt.Sprintf("{apiUrl: %q, botToken: %q, allowedUsers: [%s]}", tg.URL, telegram.Token, telegram.UserID(member)),
		"MATRIX", fmt.Sprintf("{homeserverUrl: %q, accessToken: %q, allowedUsers: [%q]}", mx.URL, matrix.Token, matrix.UserID(member)),
		"SLACK", fmt.Sprintf("{apiUrl: %q, botToken: %s, appToken: %s, allowedUsers: [%s]}", sl.URL+"/api", slack.BotToken, slack.AppToken, slack.UserID(member)),
		"DISCORD", fmt.Sprintf("{apiUrl: %q, botToken: %s, allowedUsers: [%s]}", dc.URL+"/api/v10", discord.Token, discord.UserID(member)),
	).Replace(everything + more)
	require.NoError(t, os.WriteFile(filepath.Join(w.home, "config.yaml"), []byte(config), 0o600))
	return w
}

// everything has a section for each of the 18 modules that needs one.
//
//go:embed testdata/everything.yaml
var everything string

// openChain registers the daemon's agent, and a buyer's.
func (w *world) openChain() {
	w.cluster = ledger.New(ledger.Config{Protocol: func(p *program.ProtocolConfig) { p.TaskCreationCooldown, p.MaxTasksPer24h = 0, 0 }})
	require.NoError(w.t, keyOf("daemon").Save(filepath.Join(w.home, "wallet.json")))
	require.NoError(w.t, w.cluster.Moderator().Save(filepath.Join(w.home, "moderator.json")))
	for _, name := range []string{"daemon", "buyer"} {
		w.cluster.Fund(keyOf(name).PublicKey(), 1_000_000*chain.SOL)
		on, err := protocol.Open(memstore.New(), protocol.Config{
			RPC:    node.Config{URLs: []string{"http://ledger.test"}, HTTPClient: w.cluster.HTTPClient()},
			Signer: keyOf(name), Moderator: w.cluster.Moderator(), Content: protocol.ContentConfig{Dir: filepath.Join(w.home, "content")},
		})
		require.NoError(w.t, err)
		_, err = on.Register(w.t.Context(), chain.Intent{Key: "register"}, chain.Registration{Capabilities: chain.Compute, Endpoint: "https://example.com"})
		require.NoError(w.t, err)
		w.buyer = on
	}
}

// postTask has the buyer post one, and returns once the daemon has been paid for it.
func (w *world) postTask(ctx context.Context, name, description string) (chain.Address, error) {
	spec := fmt.Appendf(nil, `{"description":%q}`, description)
	receipt, err := w.buyer.Post(ctx, chain.Intent{Key: name}, chain.Posting{Spec: spec, Reward: chain.SOL / 100, Capabilities: chain.Compute, Within: 24 * time.Hour})
	if err != nil {
		return "", err
	}
	return receipt.Account, until(ctx, func() (bool, error) {
		task, err := w.buyer.Task(ctx, receipt.Account)
		return task.Status == chain.Completed, err
	})
}

// until asks again, also after an error, since a daemon may be down.
func until(ctx context.Context, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		yes, err := done()
		if yes && err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// keyOf returns the same key in every test, since stored data names it.
func keyOf(name string) *wallet.Key { return wallet.KeyFromSeed(sha256.Sum256([]byte(name))) }

func (w *world) mcpServer() http.Handler {
	server := sdk.NewServer(&sdk.Implementation{Name: "stock"}, nil)
	lookUp := &sdk.Tool{Name: "look_up", Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}}
	sdk.AddTool(server, lookUp, func(_ context.Context, _ *sdk.CallToolRequest, in order) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: in.Order + " is in stock"}}}, nil, nil
	})
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true})
}
