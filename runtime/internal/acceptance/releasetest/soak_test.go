//go:build linux

package releasetest

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/gateway/api"
)

var (
	soakTime = flag.Duration("soak", 6*time.Second, "how long the load lasts; from 10 minutes on, growth is judged")
	lifetime = flag.Duration("life", 3*time.Second, "the longest that the victim serves before it is killed")
)

// The caches are small and sessions short-lived, so that both reach their bounds early and whatever still grows is a leak.
const soakConfig = `
agent: {retention: 3m}
limits: {openSessionBytes: 4000000, tools: 500, contextWindow: 64000}
background: {keep: 3m}
heartbeat: {interval: 10s}
cron:
  jobs: [{name: look, schedule: "* * * * *", tool: list_dir}]
`

// soak is two daemons on one SQLite file. The victim is killed again and again. The survivor
// shares the load and takes over what the victim leaves, and is the one that could leak.
type soak struct {
	*world
	survivor *daemon
	victim   atomic.Pointer[daemon]

	names, unknown, unsent atomic.Int64
	// killing is odd from just before a kill until the victim is back.
	killing  atomic.Int64
	mu       sync.Mutex
	done     map[string]int // errands by kind
	expected []string       // orders, each to be charged once
}

func TestSoak(t *testing.T) {
	s := &soak{world: newWorld(t, soakConfig), done: map[string]int{}}
	s.victim.Store(s.start()) // first, so that it holds the channels' leases
	s.survivor = s.start()
	ctx, end := t.Context(), time.Now().Add(*soakTime)

	operating, dismiss := context.WithCancel(ctx)
	var customers, staff sync.WaitGroup
	defer staff.Wait()
	defer dismiss()
	defer customers.Wait()
	staff.Go(func() { s.operate(operating) })
	for _, c := range s.customers() {
		customers.Go(func() { s.serve(ctx, c, end) })
	}
	var samples []vitals
	customers.Go(func() {
		for ; len(samples) < 4 || time.Now().Before(end) && !t.Failed(); time.Sleep(max(*soakTime/120, time.Second)) {
			var v vitals
			assert.NoError(t, s.survivor.frame(ctx, "probe.vitals", nil, &v))
			samples = append(samples, v)
		}
	})
	kills := 0
	for random := rand.New(rand.NewPCG(1, 2)); !t.Failed(); kills++ {
		life := *lifetime/4 + time.Duration(random.Int64N(int64(*lifetime*3/4)))
		if time.Until(end) < life && kills > 0 {
			break
		}
		time.Sleep(life)
		s.killing.Add(1)
		s.victim.Load().kill()
		s.victim.Store(s.start())
		s.killing.Add(1)
	}
	customers.Wait()
	dismiss()
	s.survivor.requireHealth(ctx)
	s.victim.Load().stop()
	s.survivor.stop()

	for _, order := range s.expected {
		assert.Equal(t, 1, s.bank.charged(order), order)
	}
	assert.Len(t, s.bank.charges, len(s.expected))
	assert.Equal(t, s.done["payment"], s.cluster.Count("transfer"))
	assert.LessOrEqual(t, int(s.unsent.Load()), min(kills, 2), "the survivor has the channels after the first kill")
	assert.Equal(t, s.done["task"], s.cluster.Count("complete_task"))
	s.checkReplies()

	report, grown := growth(samples)
	t.Logf("%d kills, %d charges once each, %d unknown outcomes resolved, %d replies of unknown fate, errands: %v",
		kills, len(s.expected), s.unknown.Load(), s.unsent.Load(), s.done)
	t.Log(strings.Join(report, "\n"))
	if *soakTime >= 10*time.Minute {
		assert.Empty(t, grown)
		assert.Positive(t, s.unknown.Load(), "no kill put the promise to the test")
	}
}

// serve has one customer do errand after errand.
func (s *soak) serve(ctx context.Context, c customer, end time.Time) {
	var v visit
	for last := false; !last && !s.t.Failed(); v.number++ {
		last = time.Now().After(end) // one errand follows the kills, and has no excuse
		if v.name = fmt.Sprint(c.kind, "-", s.names.Add(1)); v.number%8 == 0 {
			created, err := s.survivor.CreateSession(ctx)
			assert.NoError(s.t, err)
			v.session = created.Name
		}
		orders, err := c.do(ctx, v)
		assert.NoError(s.t, err, v.name)
		s.mu.Lock()
		s.done[c.kind]++
		s.expected = append(s.expected, orders...)
		s.mu.Unlock()
		time.Sleep(min(c.rest, time.Until(end)))
	}
}

// operate approves whatever asks, and resolves an unknown outcome by looking at what happened.
func (s *soak) operate(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		waiting, _ := s.survivor.Approvals(ctx, "") // a customer notices if this keeps failing
		for _, a := range waiting.Approvals {
			answer := api.Answer{Verdict: run.Approved}
			if a.Kind == run.OutcomeUnknown {
				if answer.Verdict = run.Retried; s.bank.sawCall(a.Key) || a.Tool == "append_file" && s.wasAppended(a.Arguments) {
					answer = api.Answer{Verdict: run.Succeeded, Text: "charged"}
				}
				if a.Tool == "workflow_ship_pack" { // whose result is its input
					answer.Text = strings.TrimSuffix(strings.TrimPrefix(string(a.Arguments), `{"input":`), "}")
				}
			}
			// The victim decides, so that it works on the run. While it is down, this is asked again.
			if _, err := s.victim.Load().Decide(ctx, a.ID, answer); err == nil && a.Kind == run.OutcomeUnknown {
				s.unknown.Add(1)
			}
		}
	}
}

func (s *soak) wasAppended(arguments json.RawMessage) bool {
	var appended struct{ Path, Content string }
	assert.NoError(s.t, json.Unmarshal(arguments, &appended))
	text, _ := os.ReadFile(filepath.Join(s.home, "work", appended.Path)) // it may not be there yet
	return strings.Contains(string(text), appended.Content)
}

func (s *soak) checkReplies() {
	for _, platform := range s.platforms {
		seen := map[string]bool{}
		for _, post := range platform.Posts() {
			name := errandName.FindString(post.Text)
			assert.False(s.t, name != "" && seen[name], "%s was answered twice", name)
			seen[name] = true
		}
	}
}
