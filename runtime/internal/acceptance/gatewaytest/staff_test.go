package gatewaytest

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/gateway/api"
	"github.com/agenc-go/agenc/policy"
	agenc "github.com/agenc-go/agenc/runtime"
)

func TestOnlyStaffAnswerForACustomer(t *testing.T) {
	flaky := agenc.NewTool("wire", "Wire money.", func(context.Context, payment) (string, error) { return "", agenc.ErrOutcomeUnknown })
	for name, c := range map[string]struct {
		rule    policy.Option
		call    string
		verdict run.Verdict
		roles   []string // the customer's
		why     string
	}{
		"a tool's own question":        {policy.Approvers("staff"), `pay {"cents":9000}`, run.Approved, nil, "takes the role staff"},
		"an unknown outcome":           {policy.Approvers("staff"), `wire {"cents":9000}`, run.Failed, nil, "takes the role staff"},
		"one too small to be reviewed": {policy.Review("wire").Over("cents", 5000).By("staff"), `wire {"cents":100}`, run.Failed, nil, "takes the role staff"},
		"a customer who is staff too":  {policy.Review("pay").ByAnother("staff"), `pay {"cents":1}`, run.Approved, []string{"staff"}, "other than the requester"},
	} {
		t.Run(name, func(t *testing.T) {
			s := secured(t, builder().Tools(flaky).Use(policy.New(c.rule)))
			customer, staff := s.as("customer", c.roles...), s.as("clerk", "staff")
			sent := say(t, customer, "call "+c.call)
			asked := pauseOf(t, customer, sent.Run)
			_, err := customer.Decide(t.Context(), asked.ID, api.Answer{Verdict: c.verdict})
			require.ErrorContains(t, err, c.why)

			waiting, err := staff.Approvals(t.Context(), "")
			require.NoError(t, err)
			require.Len(t, waiting.Approvals, 1)
			_, err = staff.Decide(t.Context(), asked.ID, api.Answer{Verdict: c.verdict})
			require.NoError(t, err)
			assert.Contains(t, answerOf(t, customer, sent.Run), "heard")
		})
	}
}
