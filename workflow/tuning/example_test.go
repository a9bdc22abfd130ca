package tuning_test

import (
	"fmt"

	"github.com/agenc-go/agenc/workflow/tuning"
)

func ExampleRollout_Verdict() {
	rollout := tuning.Rollout{Name: "cheaper", Stage: tuning.Canary, Trial: tuning.Trial{Samples: 4}}
	for i := range 4 {
		rollout.Baseline.Add(tuning.Outcome{Success: true, Cost: 1})
		rollout.Variant.Add(tuning.Outcome{Success: i > 0, Cost: 0.8})
		stage, why := rollout.Verdict()
		fmt.Printf("%s %q\n", stage, why)
	}
	// Output:
	// canary ""
	// canary ""
	// canary ""
	// rolled_back "its failure rate is 0.25, against 0"
}
