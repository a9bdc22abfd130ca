//go:build linux

package packagetest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	contract "github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/wallet"
	"github.com/agenc-go/agenc/runtime/all"
	"github.com/agenc-go/agenc/runtime/internal/cli"
)

func TestRecordOfTheCommandLine(t *testing.T) {
	var lines []string
	var walk func(*cobra.Command)
	walk = func(cmd *cobra.Command) {
		lines = append(lines, cmd.CommandPath())
		for _, alias := range cmd.Aliases {
			lines = append(lines, cmd.Parent().CommandPath()+" "+alias)
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			value := " VALUE"
			if f.NoOptDefVal != "" {
				value = ""
			}
			if lines = append(lines, cmd.CommandPath()+" --"+f.Name+value); f.Shorthand != "" {
				lines = append(lines, cmd.CommandPath()+" -"+f.Shorthand+value)
			}
		})
		for _, sub := range cmd.Commands() {
			walk(sub)
		}
	}
	walk(cli.Commands())
	holdRecord(t, "cli.txt", lines)
}

// onlooker is a module that sees what the others have added.
type onlooker struct{ module.Host }

func (*onlooker) Manifest() module.Manifest { return module.Manifest{Name: "onlooker"} }

func (o *onlooker) Register(_ context.Context, host module.Host) error {
	o.Host = host
	return nil
}

// withEveryRoute has each section that adds a route, a webhook or a frame.
const withEveryRoute = `
desktop: {guest: {address: "127.0.0.1:1", token: never used}}
memory: true
policy: true
chain: {rpc: {urls: [LEDGER]}, keyFile: HOME/id.json}
social: true
liveVoice: {apiKey: never used, url: "ws://127.0.0.1:1"}
bridges:
  a2a: {card: true}
  agui: true
  langchain: true
  x402:
    sell: {facilitator: NOWHERE, network: devnet, mint: WALLET, payTo: WALLET, ask: 1, tools: {list_dir: 1}}
channels:
  telegram: {apiUrl: NOWHERE, botToken: "1:never", allowedUsers: [1], webhook: {url: "https://example.com/hook", secretToken: never-used-0123456789}}
  whatsapp: {apiUrl: NOWHERE, phoneNumberId: 1, accessToken: never used, appSecret: never used, webhookVerifyToken: never used, allowedNumbers: [+15550100]}
`

func TestRecordOfTheRoutes(t *testing.T) {
	home := t.TempDir()
	nowhere := httptest.NewServer(http.NotFoundHandler())
	defer nowhere.Close()
	file := all.File(filepath.Join(home, all.FileName))
	file.Complete = func(c *all.Config) { c.Home, c.Model.Own, c.Gateway.Mounted = home, coretest.Script(), true }
	fill := strings.NewReplacer("NOWHERE", nowhere.URL, "LEDGER", ledger.Serve(t, ledger.New(ledger.Config{})), "HOME", home, "WALLET", wallet.NewKey().String())
	require.NoError(t, os.WriteFile(file.Path, []byte(fill.Replace(withEveryRoute)), 0o600))
	require.NoError(t, wallet.NewKey().Save(filepath.Join(home, "id.json")))
	a, err := all.Load(file, all.Serving)
	require.NoError(t, err)
	defer a.Close()
	var seen onlooker
	agent, err := a.Use(&seen).Build(t.Context())
	require.NoError(t, err)
	defer agent.Close(t.Context())
	for _, status := range agent.Health(t.Context()) {
		require.Equal(t, module.Active, status.State, "%s: %s", status.Name, status.Error)
	}
	server := httptest.NewServer(a.Gateway)
	defer server.Close()
	response, err := http.Get(server.URL + "/openapi.json")
	require.NoError(t, err)
	defer response.Body.Close()
	var described struct {
		Paths map[string]map[string]struct{ Parameters []struct{ In, Name string } }
	}
	require.NoError(t, json.NewDecoder(response.Body).Decode(&described))
	require.NotEmpty(t, described.Paths)

	var lines []string
	for path, methods := range described.Paths {
		for method, operation := range methods {
			route := strings.ToUpper(method) + " " + path
			lines = append(lines, route)
			for _, p := range operation.Parameters {
				lines = append(lines, fmt.Sprintf("%s %s:%s", route, p.In, p.Name))
			}
		}
	}
	for _, route := range contract.Routes.Of(seen.Host).All {
		lines = append(lines, route.Pattern)
	}
	for _, hook := range contract.Webhooks.Of(seen.Host).All {
		lines = append(lines, hook.Pattern())
	}
	for _, frame := range contract.Frames.Of(seen.Host).All {
		lines = append(lines, "frame "+frame.Type)
	}
	holdRecord(t, "routes.txt", lines)
}
