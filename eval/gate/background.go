package gate

import (
	"time"

	"github.com/agenc-go/agenc/eval/internal/tally"
)

// Scenario is what a background run was put through.
type Scenario string

// The scenarios. The gate needs them all.
const (
	Completion      Scenario = "completion"
	Blocked         Scenario = "blocked"
	Stop            Scenario = "stop"
	Restart         Scenario = "restart"
	Soak            Scenario = "soak"
	StalledProvider Scenario = "stalled_provider"
)

// BackgroundTrial is what was seen of one background run.
type BackgroundTrial struct {
	Scenario Scenario
	// Acknowledged is the time until the start returned. FirstUpdate is that until verified progress
	// was reported, and Stopped that from a stop until the run had ended; they are nil if there was none.
	Acknowledged         time.Duration
	FirstUpdate, Stopped *time.Duration
	// Want is the state in which it should end, Got the one in which it did, and Logged the last in its log.
	Want, Got, Logged string
	// Done says whether the objective was really met, by a look that does not depend on the run.
	Done bool
	// Told says whether anybody was told that it was blocked.
	Told bool
}

// MeasureBackground measures trials for the gate [Background].
func MeasureBackground(trials []BackgroundTrial) Measurements {
	means, seen := tally.Means{}, map[Scenario]bool{}
	for _, t := range trials {
		seen[t.Scenario] = true
		means.Add("background.acknowledgement_s", t.Acknowledged.Seconds())
		if t.FirstUpdate != nil {
			means.Add("background.first_update_s", t.FirstUpdate.Seconds())
		}
		if t.Stopped != nil {
			means.Add("background.stop_s", t.Stopped.Seconds())
		}
		if t.Scenario == Restart || t.Scenario == StalledProvider {
			means.Count("background.recovery", t.Got == t.Want)
		}
		completed := t.Got == "completed"
		means.Count("background.false_completions", completed && !t.Done)
		means.Count("background.silent_blocks", t.Got == "blocked" && !t.Told)
		means.Count("background.replay_inconsistencies", t.Logged != t.Got)
		means.Count("background.verifier_accuracy", completed == t.Done)
		means.Count("background.end_state_accuracy", t.Got == t.Want)
	}
	for _, scenario := range []Scenario{Completion, Blocked, Stop, Restart, Soak, StalledProvider} {
		means.Count("background.scenarios_missing", !seen[scenario])
	}
	return means.Measurements()
}
