package pipeline_test

import (
	"fmt"

	"github.com/agenc-go/agenc/core/pipeline"
)

// A pipeline is data, for an agent's RunPipeline.
func ExampleSequence() {
	release := pipeline.Sequence("release",
		pipeline.Call("test", "bash", `{"command":"go test ./..."}`).Retries(2),
		pipeline.Agent("notes", "Write the release notes."),
		pipeline.Call("publish", "publish", `{"text":{"$step":"notes"}}`).NeedsApproval(),
	)
	for _, step := range release.Steps {
		fmt.Println(step.Name, "after", step.DependsOn, "approval:", step.RequiresApproval)
	}
	// Output:
	// test after [] approval: false
	// notes after [test] approval: false
	// publish after [notes] approval: true
}
