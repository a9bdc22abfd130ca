package eval_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/eval"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// The subject is usually an agent's Evaluator. This one is right in three trials of five.
func ExampleSuite_Run() {
	subject := eval.SubjectFunc(func(_ context.Context, a eval.Attempt) (*trajectory.Trace, error) {
		answer := "It is Lima."
		if a.Seed > 3 {
			answer = "It is Cusco."
		}
		var t trajectory.Trace
		t.Add(trajectory.Event{Type: trajectory.Message, Payload: trajectory.Payload{Text: a.Input}})
		t.Add(trajectory.Event{Type: trajectory.Reply, Payload: trajectory.Payload{Text: answer}})
		t.Add(trajectory.Event{Type: trajectory.Ended, Payload: trajectory.Payload{Stop: run.Completed}})
		return &t, nil
	})
	suite := eval.Suite{K: 2, Trials: 5, Cases: []eval.Case{{ID: "peru", Input: "What is the capital of Peru?", Contains: eval.List{"Lima"}}}}
	report, err := suite.Run(context.Background(), subject)
	if err != nil {
		panic(err)
	}
	fmt.Println(report.Metrics.PassRate, report.Metrics.PassAtK, report.Metrics.PassAllK)
	fmt.Println(report.Cases[0].Trials[4].Why())
	// Output:
	// 0.6 0.9 0.3
	// contains: the answer lacks "Lima"
}
