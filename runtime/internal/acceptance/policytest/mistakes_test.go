package policytest

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agenc-go/agenc/policy"
	agenc "github.com/agenc-go/agenc/runtime"
)

func TestMistakesThatWouldLetMoneyThroughStopTheBuild(t *testing.T) {
	refund := agenc.NewTool("refund", "Refund.", func(context.Context, struct {
		Order string `json:"order"`
		Cents int    `json:"cents"`
	}) (string, error) {
		return "refunded", nil
	})
	for want, option := range map[string]policy.Option{
		`the tool refund has no argument "ordr": it has cents, order`: policy.Review("refund").Where("ordr", "A*"),
		`no argument "amount"`:    policy.Review("refund").Over("amount.eur", 5),
		"such as 3*policy.Dollar": policy.Price("*", 3, 15),
		"nobody could approve":    policy.Review("refund").ByAnother(),
	} {
		_, err := with(policy.New(option), refund).Build(t.Context())
		assert.ErrorContains(t, err, want)
	}
	build(t, with(policy.New(policy.Review("refund").Where("Order", "A*").Over("cents", 5)), refund))
}

func TestABudgetWithoutAStoreIsWarnedOf(t *testing.T) {
	agent := build(t, with(policy.New(policy.Tokens(1000, policy.PerDay))))
	assert.Contains(t, fmt.Sprint(agent.Health(t.Context()).Module("policy").Warnings), "a restart refills them")
}

func TestADecisionWithoutRolesIsToldHowToGiveThem(t *testing.T) {
	agent := build(t, with(policy.New(policy.Review("refund").By("reviewer")), counted("refund", new(atomic.Int64))))
	_, err := agent.Decide(t.Context(), pause(t, agent.Session("s"), "refund").ID, agenc.Approve("reviewer"))
	assert.ErrorContains(t, err, `"reviewer" has none: give a person's roles with the decision's As`)
}
