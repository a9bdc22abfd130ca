// Package evaluationtest records, replays and measures whole agents.
package evaluationtest

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	agenc "github.com/agenc-go/agenc/runtime"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func build(t testing.TB, b *agenc.AgentBuilder) *agenc.Agent {
	t.Helper()
	agent, err := b.Build(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, agent.Close(context.Background())) })
	return agent
}

type order struct {
	Order int `json:"order" jsonschema:"the order's number"`
}

// refund counts its effects.
func refund(effects *atomic.Int32) agenc.Tool {
	return agenc.NewTool("refund_order", "Refund an order.", func(_ context.Context, in order) (string, error) {
		effects.Add(1)
		return fmt.Sprintf("refunded, with the reference R-%d", in.Order), nil
	})
}

// failuresOf runs a test that is expected to fail, and returns what it reports.
func failuresOf(t *testing.T, test func(testing.TB)) string {
	spy := &spy{TB: t}
	test(spy)
	for _, cleanup := range slices.Backward(spy.cleanups) {
		cleanup()
	}
	return spy.said
}

type spy struct {
	testing.TB
	cleanups []func()
	said     string
}

func (s *spy) Cleanup(f func())                  { s.cleanups = append(s.cleanups, f) }
func (s *spy) Errorf(format string, args ...any) { s.said += fmt.Sprintf(format, args...) }
