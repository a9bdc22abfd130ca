// Package policytest tests the policy module in a whole agent, as a program uses it.
package policytest

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/memory/redis"
	"github.com/agenc-go/agenc/memory/redis/redistest"
	"github.com/agenc-go/agenc/memory/sqlite"
	"github.com/agenc-go/agenc/policy"
	agenc "github.com/agenc-go/agenc/runtime"
)

const signingKey = "a key for the tests alone"

var (
	admin    = agenc.Caller{ID: "root", Roles: []string{identity.RoleAdmin}}
	reviewer = agenc.Caller{ID: "rita", Roles: []string{"reviewer"}}
	alice    = agenc.Caller{ID: "alice", Channel: "web"}
)

type none struct{}

// counted is a tool that counts its calls.
func counted(name string, calls *atomic.Int64) tool.Func[none] {
	return agenc.NewTool(name, "", func(context.Context, none) (string, error) {
		calls.Add(1)
		return "done", nil
	})
}

// obedient makes the call that the user spells out, as a name and arguments, and then repeats its result.
func obedient() *coretest.Model {
	return coretest.Respond(func(req *model.Request) coretest.Reply {
		if coretest.Step(req) > 0 {
			return coretest.Say(req.Messages[len(req.Messages)-1].Text)
		}
		name, arguments, _ := strings.Cut(coretest.Prompt(req), " ")
		return coretest.Call(name, arguments)
	})
}

func with(p *policy.Policy, tools ...agenc.Tool) *agenc.AgentBuilder {
	return agenc.NewAgentBuilder("test").Model(obedient()).Tools(tools...).Use(p)
}

func build(t testing.TB, b *agenc.AgentBuilder) *agenc.Agent {
	t.Helper()
	agent, err := b.Build(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, agent.Close(context.Background())) })
	return agent
}

// told returns what the model was told of the call that text asks for.
func told(t *testing.T, chat agenc.Session, text string) string {
	t.Helper()
	res, err := chat.Run(t.Context(), text, agenc.From(alice))
	require.NoError(t, err)
	return res.Text
}

func pause(t *testing.T, chat agenc.Session, text string, opts ...agenc.RunOption) agenc.Approval {
	t.Helper()
	_, err := chat.Run(t.Context(), text, opts...)
	var paused *agenc.PausedError
	require.ErrorAs(t, err, &paused)
	return paused.Approvals[0]
}

func decide(t *testing.T, agent *agenc.Agent, a agenc.Approval, d agenc.Decision) string {
	t.Helper()
	r, err := agent.Tenant(a.Tenant).Decide(t.Context(), a.ID, d)
	require.NoError(t, err)
	res, err := r.Wait(t.Context())
	require.NoError(t, err)
	return res.Text
}

func export(t *testing.T, p *policy.Policy) string {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, p.ExportAudit(t.Context(), admin, &out))
	return out.String()
}

func onDurableStores(t *testing.T, test func(t *testing.T, shared store.Opener)) {
	t.Run("sqlite", func(t *testing.T) { test(t, sqlite.File(filepath.Join(t.TempDir(), "agent.db"))) })
	t.Run("redis", func(t *testing.T) { test(t, redis.URL(redistest.Start(t).URL)) })
}
