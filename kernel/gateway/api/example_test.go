package api_test

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/gateway/api"
)

// An error keeps its meaning on its way from the agent to a client.
func ExampleProblem() {
	sent, _ := json.Marshal(api.ProblemOf(fmt.Errorf("approval a1: %w", run.ErrAlreadyDecided)))

	received := &api.Problem{}
	if err := json.Unmarshal(sent, received); err != nil {
		panic(err)
	}
	fmt.Println(received.Status, received.Code(), errors.Is(received, run.ErrAlreadyDecided))
	// Output: 409 already_decided true
}
