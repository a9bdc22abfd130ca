//go:build linux

package packagetest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/bridges/a2a"
	"github.com/agenc-go/agenc/bridges/agui"
	"github.com/agenc-go/agenc/bridges/langchain"
	"github.com/agenc-go/agenc/core/coretest"
	contract "github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/desktop"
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

func TestRecordOfTheRoutes(t *testing.T) {
	c := all.Config{Home: t.TempDir(), Desktop: &desktop.Config{Guest: &desktop.Guest{Address: "127.0.0.1:1", Token: "never used"}}}
	c.Model.Own, c.Gateway.Mounted = coretest.Script(), true
	c.Bridges = all.Bridges{A2A: all.A2A{Card: &a2a.Card{}}, AGUI: &agui.Config{}, LangChain: &langchain.Config{}}
	a, err := all.Assemble(c, all.Serving)
	require.NoError(t, err)
	defer a.Close()
	var seen onlooker
	agent, err := a.Use(&seen).Build(t.Context())
	require.NoError(t, err)
	defer agent.Close(t.Context())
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
