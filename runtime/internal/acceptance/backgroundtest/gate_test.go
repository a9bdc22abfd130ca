package backgroundtest

import (
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/autonomous/background"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/eval/gate"
)

// TestTheQualityGate is on a simulated clock, so its times are those of the design's timers and not of this machine.
func TestTheQualityGate(t *testing.T) {
	t.Parallel()
	hang := coretest.Reply{Hang: true}
	var asked atomic.Int32
	stallsOnce := coretest.Respond(func(req *model.Request) coretest.Reply {
		if asked.Add(1) == 1 {
			return hang
		}
		return []coretest.Reply{paying, done}[min(coretest.Step(req), 1)]
	})
	var trials []gate.BackgroundTrial
	for _, s := range []struct {
		gate.Scenario
		model    model.Model
		contract background.Contract
		want     background.State
	}{
		{gate.Completion, coretest.Script(paying, done), paid, background.Completed},
		{gate.Blocked, coretest.Script(paying, done), paid, background.Blocked},
		{gate.Stop, coretest.Script(hang), paid, background.Cancelled},
		{gate.Restart, coretest.Script(paying, hang), paid, background.Completed},
		{gate.Soak, coretest.Script(working), endless, background.Completed},
		{gate.StalledProvider, stallsOnce, paid, background.Completed},
	} {
		synctest.Test(t, func(t *testing.T) {
			var payments atomic.Int32
			disk, paying := memstore.New(), pay(&payments)
			if s.Scenario == gate.Blocked {
				paying = paying.NeedsApproval()
			}
			boot := func(m model.Model) rig {
				return newRig(t, with(m).Tools(paying).Store(store.Borrow(disk)), background.Config{})
			}
			r, began := boot(s.model), time.Now()
			id := r.start(s.contract)
			trial := gate.BackgroundTrial{Scenario: s.Scenario, Acknowledged: time.Since(began), Want: string(s.want)}
			pass(5 * time.Second)
			if s.Scenario == gate.Restart {
				r.close()
				r = boot(coretest.Script(coretest.Call("pay", "{}"), done))
			}
			if s.Scenario != gate.Stop {
				pass(time.Hour)
			}
			if stopping := time.Now(); s.Scenario == gate.Stop || s.Scenario == gate.Soak {
				r.control(id, background.Stop, "")
				r.wait(id)
				trial.Stopped = new(time.Since(stopping))
			}
			events := r.events(id)
			reports := func(e background.Event) bool {
				return e.Type == background.RunUpdated || e.Type == background.RunCompleted
			}
			if i := slices.IndexFunc(events, reports); i >= 0 && (s.Scenario == gate.Completion || s.Scenario == gate.Restart) {
				trial.FirstUpdate = new(events[i].Time.Sub(began))
			}
			trial.Got, trial.Logged, trial.Done = string(r.get(id).State), string(events[len(events)-1].State), payments.Load() == 1
			if s.Scenario == gate.Soak { // its objective is to go on until it is stopped
				trial.Done = events[len(events)-1].Time.Sub(began) > time.Hour
			}
			trial.Told = slices.ContainsFunc(events, func(e background.Event) bool { return e.Type == background.RunBlocked })
			trials = append(trials, trial)
		})
	}
	require.NoError(t, gate.Background().Check(gate.MeasureBackground(trials)), "%+v", trials)
	trials[0].Done = false
	assert.ErrorContains(t, gate.Background().Check(gate.MeasureBackground(trials)), "background.false_completions")
	assert.ErrorContains(t, gate.Background().Check(gate.MeasureBackground(trials[1:])), "background.scenarios_missing")
}
