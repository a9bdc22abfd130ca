package evaluationtest

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/autonomous/background"
	"github.com/agenc-go/agenc/autonomous/delegate"
	"github.com/agenc-go/agenc/bridges/agui"
	"github.com/agenc-go/agenc/bridges/langchain"
	"github.com/agenc-go/agenc/channels/webchat"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/desktop"
	"github.com/agenc-go/agenc/desktop/docker"
	"github.com/agenc-go/agenc/eval"
	"github.com/agenc-go/agenc/kernel/chat"
	"github.com/agenc-go/agenc/kernel/gateway"
	"github.com/agenc-go/agenc/marketplace"
	"github.com/agenc-go/agenc/memory/recall"
	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/protocol"
	"github.com/agenc-go/agenc/protocol/content"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/node"
	"github.com/agenc-go/agenc/protocol/wallet"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/social"
	"github.com/agenc-go/agenc/team"
	"github.com/agenc-go/agenc/tools/files"
	"github.com/agenc-go/agenc/voice"
	"github.com/agenc-go/agenc/workflow"
	"github.com/agenc-go/agenc/workflow/onchain"
)

// outerRing has the parts of each of its Go modules.
func outerRing(t *testing.T) map[string][]module.Module {
	echo := func(in workflow.Node[string]) workflow.Node[string] {
		return workflow.Step("echo", in, func(_ context.Context, text string) (string, error) { return text, nil })
	}
	return map[string][]module.Module{
		"autonomous":  {background.New(background.Config{}), delegate.New(delegate.Config{})},
		"bridges":     {agui.New(agui.Config{}), langchain.New(langchain.Config{})},
		"channels":    {webchat.New(webchat.Config{})},
		"desktop":     {docker.New(docker.Config{Host: "unix://" + filepath.Join(t.TempDir(), "none")}), desktop.New(desktop.Config{})},
		"eval":        {eval.New(eval.Config{Follow: true})},
		"marketplace": {marketplace.New(marketplace.Config{})},
		"policy":      {policy.New()},
		"social":      {social.New(social.Config{})},
		"team":        {team.New(team.Config{})},
		"voice":       {voice.New(voice.Config{})},
		"workflow":    {workflow.New("echo", echo), onchain.New(onchain.Config{})},
	}
}

// failing registers its module in full, so that all of that has to be undone.
type failing struct {
	module.Module
	fail func(module.Host) error
}

func (f failing) Register(ctx context.Context, host module.Host) error {
	return errors.Join(f.Module.Register(ctx, host), f.fail(host))
}

var mishaps = map[string]func(module.Host) error{
	"left out": nil,
	"fails":    func(module.Host) error { return errors.New("out of order") },
	"panics":   func(module.Host) error { panic("out of order") },
	"crashes later": func(host module.Host) error {
		return host.On(module.Booted.Observe("crash "+host.Module(), func(context.Context, string) error {
			host.Go("work", func(context.Context) error { panic("out of order") })
			return nil
		}))
	},
}

// allOf adds core, kernel, engine, providers, memory, tools and protocol to the outer ring.
func allOf(t *testing.T, outer map[string][]module.Module) *agenc.AgentBuilder {
	on := protocol.New(protocol.Config{
		RPC: node.Config{URLs: []string{"http://ledger.test"}, HTTPClient: ledger.New(ledger.Config{}).HTTPClient()}, Signer: wallet.NewKey(),
		Content: protocol.ContentConfig{Own: content.Memory()},
	})
	return agenc.NewAgentBuilder("all").Model(obliging()).Tools(refund(new(atomic.Int32))).Limits(agenc.Limits{Tools: 500}).
		Use(gateway.New(gateway.Config{}), chat.New(chat.Config{}), recall.New(recall.Config{}), files.Module(t.TempDir()), on).
		Use(slices.Concat(slices.Collect(maps.Values(outer))...)...)
}

func worksWithout(t *testing.T, outer map[string][]module.Module, failed ...string) {
	agent := build(t, allOf(t, outer))
	require.Eventually(t, func() bool {
		health := agent.Health(t.Context())
		return !slices.ContainsFunc(failed, func(name string) bool { return health.Module(name).State != module.Failed })
	}, time.Minute, 5*time.Millisecond)

	res, err := agent.Session("main").Run(t.Context(), `refund_order {"order":7}`)
	require.NoError(t, err)
	assert.Contains(t, res.Text, "R-7")
	for _, status := range agent.Health(t.Context()) {
		if slices.Contains(failed, status.Name) {
			assert.Contains(t, status.Error, "out of order", status.Name)
		} else {
			assert.Equal(t, module.Active, status.State, "%s: %s", status.Name, status.Error)
		}
	}
}

func TestAllEighteenModulesBootTogether(t *testing.T) { worksWithout(t, outerRing(t)) }

// vital are the parts that an agent which has them must not go without: two gates, and the user's own code.
var vital = []string{"policy", "delegation", "workflow_echo"}

func TestTheRestGoOnWithoutAnyOfTheOuterRing(t *testing.T) {
	for name := range outerRing(t) {
		for mishap, fail := range mishaps {
			t.Run(name+" "+mishap, func(t *testing.T) {
				t.Parallel()
				outer := outerRing(t)
				var failed []string
				for i, part := range outer[name] {
					if own := part.Manifest().Name; fail != nil && !slices.Contains(vital, own) {
						outer[name][i], failed = failing{part, fail}, append(failed, own)
					}
				}
				if fail == nil {
					delete(outer, name)
				}
				worksWithout(t, outer, failed...)
			})
		}
	}
}

func TestAVitalPartThatFailsStopsTheBoot(t *testing.T) {
	for _, name := range vital {
		outer := outerRing(t)
		for _, parts := range outer {
			if i := slices.IndexFunc(parts, func(m module.Module) bool { return m.Manifest().Name == name }); i >= 0 {
				parts[i] = failing{parts[i], mishaps["fails"]}
			}
		}
		_, err := allOf(t, outer).Build(t.Context())
		assert.ErrorContains(t, err, `starting module "`+name+`": out of order`)
	}
}
