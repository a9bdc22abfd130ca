package gate_test

import (
	"fmt"

	"github.com/agenc-go/agenc/eval/gate"
)

func ExampleGate_Check() {
	limits := gate.Gate{gate.AtLeast("pass_rate", 0.9), gate.AtLeast("pass_rate[hard]", 0.5), gate.AtMost("mean_cost_usd", 0.01)}
	fmt.Println(limits.Check(gate.Measurements{"pass_rate": 0.9, "pass_rate[hard]": 0.6, "pass_rate[easy]": 0.8}))
	// Output:
	// mean_cost_usd was not measured
	// pass_rate[easy] is 0.8, below the limit of 0.9
}
