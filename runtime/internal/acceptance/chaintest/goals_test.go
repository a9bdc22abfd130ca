package chaintest

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/autonomous/goals"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/kernel/chat"
	"github.com/agenc-go/agenc/memory/recall"
	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/protocol"
	agenc "github.com/agenc-go/agenc/runtime"
)

var (
	reached = coretest.Say(`{"reached":true,"summary":"Done."}`)
	missed  = coretest.Say(`{"reached":false,"summary":"Stuck."}`)
)

// striver has a queue of goals. Its model follows the script whose key is in the prompt.
type striver struct {
	*goals.Queue
	w       *world
	cfg     goals.Config
	db      store.Store
	scripts map[string][]coretest.Reply
	thinks  time.Duration
	asked   list[string]
	effects list[string]
}

func (w *world) striver(cfg goals.Config, scripts map[string][]coretest.Reply) *striver {
	return &striver{w: w, cfg: cfg, db: memstore.New(), scripts: scripts}
}

func (s *striver) builder() *agenc.AgentBuilder {
	s.Queue = goals.New(s.cfg)
	effect := func(name string) agenc.Tool {
		return agenc.NewTool(name, "Act.", func(context.Context, struct{}) (string, error) {
			s.effects.add(name)
			return fmt.Sprint("ok ", len(s.effects.all())), nil
		}).Idempotent().ApproveIf(func(struct{}) bool { return name == "guarded" })
	}
	return builder().Use(s.Queue).Store(store.Borrow(s.db)).Tools(effect("act"), effect("guarded"), effect("desktop_screenshot")).
		Workers(agenc.WorkerConfig{Poll: 10 * time.Second, Lease: time.Minute}).
		Model(coretest.Respond(func(req *model.Request) coretest.Reply {
			for key, script := range s.scripts {
				if step := coretest.Step(req); strings.Contains(coretest.Prompt(req), key) {
					if step == 0 {
						s.asked.add(key)
						time.Sleep(s.thinks)
					}
					return script[min(step, len(script)-1)]
				}
			}
			return missed
		}))
}

func (s *striver) add(g goals.Goal) {
	s.w.t.Helper()
	_, err := s.Add(s.w.ctx, g)
	require.NoError(s.w.t, err)
	pass(time.Millisecond)
}

func (s *striver) states() (states []string) {
	all, err := s.List(s.w.ctx, "")
	require.NoError(s.w.t, err)
	for _, g := range all {
		states = append(states, fmt.Sprintf("%.12s %s %d", g.Text, g.State, g.Attempts))
	}
	return states
}

func TestGoalsGoByPriorityOneAtATimeAndGetTwoAttempts(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		ok := []coretest.Reply{reached}
		s := w.striver(goals.Config{Live: 4, Past: 3}, map[string][]coretest.Reply{"#first": ok, "#low": ok, "#urgent": ok, "#hard": {missed}})
		s.thinks = time.Second
		w.build(s.builder())
		s.add(goals.Goal{Text: "#first", Priority: goals.Low})
		s.add(goals.Goal{Text: "#low", Priority: goals.Low})
		s.add(goals.Goal{Text: "#hard"})
		s.add(goals.Goal{Text: "#urgent", Priority: goals.Critical})
		for want, g := range map[error]goals.Goal{goals.ErrFull: {Text: "#more"}, goals.ErrRepeat: {Text: " #HARD "}, run.ErrInvalid: {Text: "#x", Priority: "soon"}} {
			_, err := s.Add(w.ctx, g)
			assert.ErrorIs(t, err, want)
		}
		pass(10 * time.Second)
		assert.Equal(t, []string{"#first", "#urgent", "#hard", "#hard", "#low"}, s.asked.all())
		assert.Equal(t, []string{"#low completed 1", "#hard failed 2", "#urgent completed 1"}, s.states())

		_, err := s.Add(w.ctx, goals.Goal{Text: "#low"})
		assert.ErrorIs(t, err, goals.ErrRepeat)
		pass(time.Hour)
		s.add(goals.Goal{Text: "#low"})
		pass(2 * time.Second)
	})
}

func TestAGoalThatDiesAtAnyWriteIsAttemptedOnce(t *testing.T) {
	const mostWrites = 16 // the last is beyond those that a goal takes
	inWorld(t, func(t *testing.T, w *world) {
		for n := range 2 * mostWrites {
			s := w.striver(goals.Config{}, map[string][]coretest.Reply{"#act": {call("act", `{}`), reached}})
			dying := coretest.NewFaultyStore(s.db, coretest.Fault{Write: n/2 + 1, After: n%2 == 1, Stop: true})
			agent := w.build(s.builder().Store(dying))
			_, _ = s.Add(w.ctx, goals.Goal{Text: "#act"}) // it may be this write that fails
			if pass(time.Second); n/2+1 == mostWrites {
				require.False(t, dying.Tripped(), "there are more writes to die at")
			}
			halt(agent)
			require.NoError(t, dying.ExpireLeases(w.ctx))
			agent = w.build(s.builder())
			_, _ = s.Add(w.ctx, goals.Goal{Text: "#act"}) // a repeat, unless the first was lost
			pass(25 * time.Second)
			require.Equal(t, []string{"#act completed 1"}, s.states(), n)
			halt(agent)
		}
	})
}

func TestAGoalThatWaitsForApprovalHoldsUpNoOtherAndCanBeCancelled(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		guarded := []coretest.Reply{call("guarded", `{}`), reached}
		s := w.striver(goals.Config{}, map[string][]coretest.Reply{"#one": guarded, "#two": guarded, "#free": {reached}})
		var host onlooker
		agent := w.build(s.builder().Use(&host))
		say := func(who, args string) string {
			c, _ := command.Commands.Of(host).Find("goal")
			text, err := c.Run(w.ctx, command.Call{Scope: identity.Scope{Tenant: identity.DefaultTenant, Caller: identity.Caller{ID: who}}, Args: args})
			if pass(time.Millisecond); err != nil {
				return err.Error()
			}
			return text
		}
		say("ann", "High: #one")
		two := strings.Split(say("ann", "#two"), "`")[1]
		say("bob", "#free")
		assert.Equal(t, []string{"#one executing 1", "#two executing 1", "#free completed 1"}, s.states())
		assert.Contains(t, say("ann", ""), `executing, high: "#one"`)
		assert.NotContains(t, say("bob", ""), "#one")
		assert.Contains(t, say("bob", "cancel "+two), "not found")
		assert.Equal(t, "It is cancelled.", say("ann", "cancel "+two))

		for approval, err := range agent.Approvals(w.ctx) {
			require.NoError(t, err)
			_, err = agent.Decide(w.ctx, approval.ID, agenc.Approve("reviewer"))
			require.NoError(t, err)
		}
		pass(30 * time.Second)
		assert.Equal(t, []string{"#one completed 1", "#two cancelled 1", "#free completed 1"}, s.states())
		assert.Equal(t, []string{"guarded"}, s.effects.all())
	})
}

func TestAGoalPassesThePolicyFirst(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		s := w.striver(goals.Config{}, map[string][]coretest.Reply{"#": {reached}})
		w.build(s.builder().Use(policy.New(policy.Budget{Calls: new(int64(1)), Of: "task_execution:goal", Per: policy.PerDay})))
		s.add(goals.Goal{Text: "#a"})
		s.add(goals.Goal{Text: "#b"})
		assert.Equal(t, []string{"#b failed 0", "#a completed 1"}, s.states())
		assert.Len(t, s.asked.all(), 1)
	})
}

func TestADesktopGoalHasOnlyTheDesktopAndGivesUp(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		s := w.striver(goals.Config{Attempts: 1, DesktopSteps: 6}, map[string][]coretest.Reply{
			"#endless": {call("desktop_screenshot", `{}`)}, "#failing": {call("act", `{}`)}, "#idle": {reached},
		})
		w.build(s.builder())
		for _, text := range []string{"#endless", "#failing", "#idle"} {
			s.add(goals.Goal{Text: text, Desktop: true})
		}
		assert.Equal(t, []string{"#idle failed 1", "#failing failed 1", "#endless failed 1"}, s.states())
		assert.NotContains(t, s.effects.all(), "act")
		assert.LessOrEqual(t, len(s.effects.all()), 6)
	})
}

// postbox is a channel that keeps what the hub sends to it.
type postbox struct{ list[string] }

func (*postbox) Name() string { return "postbox" }

func (p *postbox) Manifest() module.Manifest {
	return module.Manifest{Name: channel.ModuleName(p.Name()), Requires: []module.Key{channel.HubToken}}
}

func (p *postbox) Register(_ context.Context, host module.Host) error {
	return channel.Channels.Add(host, p)
}

func (p *postbox) Send(_ context.Context, out channel.Outbound) error {
	p.add(out.Text)
	return nil
}

// hub returns a chat hub whose default target is p.
func (p *postbox) hub() module.Module {
	return chat.New(chat.Config{Proactive: chat.Proactive{Targets: map[string]string{p.Name(): "operators"}}})
}

func TestScheduledSourcesPlanWatchResearchAndLearn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		hourly := goals.Source{Every: time.Hour}
		s := w.striver(goals.Config{Attempts: 1, Sources: goals.Sources{
			Planning: &hourly, Screen: &hourly, Lessons: &goals.Source{Every: 30 * time.Minute},
			Research: &goals.Research{Source: hourly, Interests: []string{"Go"}, Tools: []string{"act"}},
		}}, map[string][]coretest.Reply{
			"Review the last day": {coretest.Say(`{"goals":[{"text":"p1","priority":"critical"},{"text":"p2","priority":"low"},{"text":"p3","priority":"low"},{"text":"p4","priority":"low"}]}`)},
			"Look at the screen":  {call("desktop_screenshot", `{}`), coretest.Say(`{"goals":[{"text":"dismiss","priority":"high"}]}`)},
			"Find what is new":    {call("act", `{}`), coretest.Say(`{"findings":[{"text":"Big news.","rating":7},{"text":"Gossip.","rating":6}]}`)},
			"Draw at most":        {coretest.Say(`{"lessons":["The printer needs paper first."]}`)},
		})
		posts, memory, ann := &postbox{}, recall.New(recall.Config{}), identity.Scope{Tenant: identity.DefaultTenant, Caller: identity.Caller{ID: "ann", Roles: []string{identity.RoleAdmin}}}
		agent := w.build(s.builder())
		s.add(goals.Goal{Text: "print", Scope: ann})
		pass(20 * time.Minute)
		halt(agent) // a restart does not put the rounds off
		w.build(s.builder().Use(posts.hub(), posts, memory))
		pass(41 * time.Minute)

		assert.ElementsMatch(t, []string{"print failed 1", "p1 failed 1", "p2 failed 1", "p3 failed 1", "dismiss failed 1"}, s.states())
		assert.Equal(t, []string{"From my research:\n\n- Big news."}, posts.all())
		ann.Session = "another"
		hits, err := memory.Search(w.ctx, ann, recall.Query{Text: "printer paper"})
		require.NoError(t, err)
		assert.Len(t, hits, 1)
	})
}

func TestDiscoveryMakesGoalsOfTheBestPaidTasksThatAreNotTooRisky(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		calm := 48 * time.Hour
		w.post("risky", chain.Posting{Reward: 9 * chain.SOL, Kind: chain.Competitive, Workers: 2})
		best := w.post("best", chain.Posting{Reward: 2 * chain.SOL, Within: calm})
		w.post("third", chain.Posting{Within: calm})
		_, key := w.newAgent()
		s := w.striver(goals.Config{Sources: goals.Sources{Discovery: &goals.Discovery{PerScan: 1, MaxRisk: 0.5}}}, map[string][]coretest.Reply{
			string(best): {call("act", `{}`), call("agenc_claim_task", `{"task":%q}`, best), call("agenc_complete_task", `{"task":%q,"answer":"Yes."}`, best), reached},
		})
		w.build(s.builder().Use(protocol.New(w.config(key))).Allow("agenc_claim_task", "agenc_complete_task"))
		pass(80 * time.Second)
		assert.Equal(t, "Yes.", w.answerTo(best))
		assert.Len(t, s.states(), 1)
		assert.Empty(t, s.effects.all(), "a stranger's task gets no other tool")
	})
}

func TestWhatTheScreenSaysDoesNotReachThePlanner(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		s := w.striver(goals.Config{Attempts: 1, Sources: goals.Sources{Planning: &goals.Source{Every: time.Minute}}}, map[string][]coretest.Reply{
			"#screen": {missed},
		})
		w.build(s.builder())
		s.add(goals.Goal{Text: "#screen", Desktop: true})
		pass(90 * time.Second)
		assert.Len(t, s.asked.all(), 1, "only the goal's own run has its words")
	})
}
