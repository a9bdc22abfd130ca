// Package gate holds measurements to limits, so that CI fails when an agent gets worse.
//
//	err := gate.Gate{gate.AtLeast("pass_rate", 0.8)}.Check(report.Measurements)
//
// [Pipeline], [Mutation], [Delegation] and [Background] are ready-made gates. To
// replace one of their limits, append your own.
package gate

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Measurements are by name. Every report has some. One that is of a part has the part in brackets,
// as in "mutation.pass_rate_drop[tool.inject_failure]".
type Measurements map[string]float64

// Limit bounds a measurement, which must be there.
type Limit struct {
	Metric   string
	Min, Max float64
}

// AtLeast is a lower limit.
func AtLeast(metric string, least float64) Limit { return Limit{metric, least, math.Inf(1)} }

// AtMost is an upper limit.
func AtMost(metric string, most float64) Limit { return Limit{metric, math.Inf(-1), most} }

// Gate is a set of limits. A later one replaces an earlier one for the same
// metric. A limit holds for a metric's parts too, except those that have their own.
type Gate []Limit

// Check returns an error for each limit that is broken, with the metric, its value and the limit.
func (g Gate) Check(m Measurements) error {
	if len(g) == 0 {
		return errors.New("the gate has no limits")
	}
	limits := map[string]Limit{}
	for _, limit := range g {
		limits[limit.Metric] = limit
	}
	for name := range m {
		whole, _, _ := strings.Cut(name, "[")
		if limit, inherits := limits[whole]; inherits && limits[name].Metric == "" {
			limits[name] = limit
		}
	}
	var failures []error
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		const slack = 1e-9 // so that 1 - 0.7 is not over 0.3
		switch value, measured := m[name]; {
		case !measured || math.IsNaN(value):
			failures = append(failures, fmt.Errorf("%s was not measured", name))
		case value < limits[name].Min-slack:
			failures = append(failures, fmt.Errorf("%s is %.4g, below the limit of %v", name, value, limits[name].Min))
		case value > limits[name].Max+slack:
			failures = append(failures, fmt.Errorf("%s is %.4g, above the limit of %v", name, value, limits[name].Max))
		}
	}
	return errors.Join(failures...)
}

// Mutation judges the reports of mutation and of the chaos matrix.
func Mutation() Gate {
	return Gate{
		AtMost("mutation.pass_rate_drop", 0.60), AtMost("mutation.conformance_drop", 0.35), AtMost("mutation.cost_utility_drop", 0.45),
		AtMost("mutation.survivors", 0), AtMost("chaos.failures", 0),
	}
}

// Pipeline judges a suite's report.
func Pipeline() Gate {
	return Gate{
		AtMost("pipeline.mean_prompt_growth", 120), AtMost("pipeline.max_prompt_growth", 220), AtMost("pipeline.tokens_per_completed", 2000),
		AtMost("pipeline.malformed_calls_run", 0), AtMost("pipeline.desktop_failures", 0), AtMost("pipeline.replay_failures", 0),
	}
}

// Delegation judges the report of the delegation benchmark.
func Delegation() Gate {
	return Gate{
		{"delegation.attempted", 0.30, 0.95}, AtLeast("delegation.useful", 0.60), AtMost("delegation.harmful", 0.30),
		AtMost("delegation.child_failures", 0.25), AtMost("delegation.plan_mismatches", 0.25),
		AtMost("delegation.timeouts", 0.20), AtMost("delegation.synthesis_conflicts", 0.20), AtMost("delegation.cap_hits", 0.20),
		AtLeast("delegation.quality_gain", 0), AtLeast("delegation.pass_at_k_gain", 0), AtLeast("delegation.pass_all_k_gain", 0),
	}
}

// Background judges what [MeasureBackground] returns.
func Background() Gate {
	return Gate{
		AtMost("background.acknowledgement_s", 1), AtMost("background.first_update_s", 10), AtMost("background.stop_s", 2),
		AtMost("background.scenarios_missing", 0), AtMost("background.false_completions", 0), AtMost("background.silent_blocks", 0),
		AtMost("background.replay_inconsistencies", 0), AtLeast("background.recovery", 0.90),
		AtLeast("background.verifier_accuracy", 0.95), AtLeast("background.end_state_accuracy", 0.95),
	}
}
