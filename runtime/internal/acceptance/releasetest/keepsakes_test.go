//go:build linux

package releasetest

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/eval/timeline"
	"github.com/agenc-go/agenc/policy/audit"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/runtime/channeltest"
	"github.com/agenc-go/agenc/runtime/internal/standin/speech"
)

// keepsake is something that a release stores, and that every later one must find.
// The two are in different worlds: of the bank, the chain and the platforms, the reader's know nothing.
type keepsake struct {
	name        string
	write, read func(user)
}

// storedErrands are those of the runs that the files hold.
var storedErrands = map[string]errand{
	"finished":   {calls: []model.ToolCall{on("charge", "finished")}},
	"paused":     {calls: []model.ToolCall{on("charge", "before-pause"), on("refund", "paused")}},
	"queued":     {calls: []model.ToolCall{on("charge", "queued")}},
	"in-flight":  {calls: []model.ToolCall{on("charge", "in-flight")}},
	"repeatable": {calls: []model.ToolCall{on("reserve", "repeatable")}},
	"workflow":   {calls: []model.ToolCall{on("workflow_ship", "parcel")}},
	"parent":     {calls: []model.ToolCall{call("execute_with_agent", `{"task":"errand-child","tools":["refund"]}`)}},
	"child":      {[]model.ToolCall{on("refund", "child")}, `{"status":"done","result":"refunded"}`},
	"background": {[]model.ToolCall{on("refund", "background")}, "STATUS: done"},
	"goal":       {answer: `{"reached":true,"summary":"The changelog is tidy."}`},
	"task":       {answer: "Lima."},
}

const largeNumber = "9007199254740993"

var keepsakes = []keepsake{
	{"a finished run", func(u user) {
		_, err := u.agent.Tenant("acme").Session("ticket/42").Run(u.ctx, "errand-finished", agenc.RequestID("first"))
		require.NoError(u.t, err)
	}, func(u user) {
		session := u.agent.Tenant("acme").Session("ticket/42")
		res, err := session.Run(u.ctx, "errand-finished", agenc.RequestID("first"))
		require.NoError(u.t, err)
		assert.Equal(u.t, "errand-finished: charged", res.Text)
		assert.EqualValues(u.t, 220, res.Usage.Total())
		assert.Zero(u.t, u.bank.charged("finished"))
	}},

	{"a file", func(u user) {
		receipt := agenc.File{Name: "Grüße.pdf", MediaType: "application/pdf", Data: []byte("%PDF\x00\xff")}
		require.NoError(u.t, u.agent.Session("files").Import(u.ctx, []agenc.Message{{Role: agenc.RoleUser, Text: "Here.", Files: []agenc.File{receipt}}}))
	}, func(u user) {
		history, err := u.agent.Session("files").History(u.ctx)
		require.NoError(u.t, err)
		require.Len(u.t, history, 1)
		data, err := u.agent.Session("files").File(u.ctx, history[0].Files[0])
		require.NoError(u.t, err)
		assert.Equal(u.t, "Grüße.pdf %PDF\x00\xff", history[0].Files[0].Name+" "+string(data))
	}},

	{"a compacted session", func(u user) {
		session := u.agent.Session("long")
		for i := range 5 {
			_, err := session.Run(u.ctx, fmt.Sprint("The lighthouse has ", i, strings.Repeat(" steps", 200)), operator)
			require.NoError(u.t, err)
		}
		res, err := session.Compact(u.ctx)
		require.NoError(u.t, err)
		require.True(u.t, res.Compacted)
	}, func(u user) {
		history, err := u.agent.Session("long").History(u.ctx)
		require.NoError(u.t, err)
		assert.Less(u.t, len(history), 10)
		assert.Contains(u.t, history[len(history)-2].Text, "has 4 steps")
		u.has(u.ask("observability.traces", `{"session":"long"}`), "has 0 steps")
	}},

	{"memory", func(u user) {
		u.sees(func() string { return u.ask("memory.search", `{"query":"lighthouse"}`) }, "The lighthouse has")
	}, func(u user) {
		u.has(u.ask("memory.search", `{"query":"lighthouse"}`), "The lighthouse has")
	}},

	{"a paused run, and one that waits behind it", func(u user) {
		u.pause(u.begin("paused"))
		_, err := u.agent.Session("paused").Start(u.ctx, "errand-queued")
		require.NoError(u.t, err)
	}, func(u user) {
		assert.JSONEq(u.t, `{"order":"paused"}`, string(u.pause(u.begin("paused")).Arguments))
		assert.Equal(u.t, "errand-paused: charged | charged", u.finish(u.begin("paused")))
		u.awaitCharge("queued")
		assert.Equal(u.t, []int{0, 1}, []int{u.bank.charged("before-pause"), u.bank.charged("paused")})
	}},

	{"a workflow half way", func(u user) { u.pause(u.begin("workflow")) }, func(u user) {
		u.finish(u.begin("workflow"))
		assert.Equal(u.t, []int{0, 1}, []int{u.bank.charged("parcel-pack"), u.bank.charged("parcel")})
	}},

	{"a sub-agent's question", func(u user) { u.pause(u.begin("parent")) }, func(u user) {
		u.has(u.finish(u.begin("parent")), "refunded")
		assert.Equal(u.t, 1, u.bank.charged("child"))
	}},

	{"a blocked background run", func(u user) {
		u.ask("background.start", `{"objective":"errand-background","checks":[{"tool":"refund"}]}`)
		u.sees(func() string { return u.ask("background.list", `{}`) }, `"blocked"`)
	}, func(u user) {
		for a, err := range u.agent.Approvals(u.ctx) {
			if require.NoError(u.t, err); strings.HasPrefix(a.Session, "background:") {
				u.decide(a, agenc.Approve("local"))
			}
		}
		u.sees(func() string { return u.ask("background.list", `{}`) }, `"completed"`)
		assert.Equal(u.t, 1, u.bank.charged("background"))
	}},

	{"a goal", func(u user) {
		u.command("/goal high: errand-goal")
		u.sees(func() string { return u.command("/goal") }, "completed")
	}, func(u user) { u.has(u.command("/goal"), "completed", "The changelog is tidy.") }},

	{"a cron job", func(u user) {
		u.ask("jobs.add", `{"name":"leap day","schedule":"0 0 29 2 *","tool":"stat","args":{"n":`+largeNumber+`},"disabled":true}`)
	}, func(u user) { u.has(u.ask("jobs.list", `{}`), "leap day", largeNumber) }},

	{"a chat, with a linked account and a voice note", func(u user) {
		code := regexp.MustCompile(`/link \w{6}`).FindString(u.command("/link"))
		u.says(1, code)
		u.says(2, "errand-goal")
		u.platforms[0].Say(channeltest.Message{ID: 3, Chat: channeltest.Direct(channeltest.Member), File: voiceNote()})
		require.NoError(u.t, until(u.ctx, func() (bool, error) { return len(u.platforms[0].Posts()) == 4, nil }), "the answer in text, and spoken")
	}, func(u user) {
		telegram := u.platforms[0]
		for id := range 2 { // the platform delivers them again
			telegram.Say(channeltest.Message{ID: id + 1, Chat: channeltest.Direct(channeltest.Member), Text: "errand-queued"})
		}
		status := u.says(4, "/status")
		u.has(status, "local")
		history, err := u.agent.Session(regexp.MustCompile(`session:\w+`).FindString(status)).History(u.ctx)
		require.NoError(u.t, err)
		u.has(fmt.Sprint(history), speech.NoteWords)
		assert.Len(u.t, telegram.Posts(), 1)
	}},

	{"a handle", func(u user) {
		u.do(call("research_start", `{"question":"Why are there tides?","label":"tides"}`), call("research_update", `{"id":"tides","progress":"It is the moon."}`))
	}, func(u user) { u.has(u.do(call("handle_status", `{"id":"tides"}`)), "It is the moon.") }},

	{"a payment", func(u user) { require.NoError(u.t, u.pay()) }, func(u user) {
		assert.ErrorIs(u.t, u.pay(), chain.ErrKeyReused, "its record says that it was made, on another cluster")
	}},

	{"a task that was earned, and the timeline", func(u user) {
		_, err := u.postTask(u.ctx, "peru", "errand-task")
		require.NoError(u.t, err)
		u.sees(u.timeline, "ompleted")
	}, func(u user) {
		u.has(u.timeline(), "ompleted")
		u.has(u.panel("chain"), "1 delivered")
	}},

	{"a graph of tasks", func(u user) {
		u.do(call("agenc_submit_graph", `{"id":"atlas","total":"0.5","tasks":[{"name":"survey","description":"Survey the coast.","reward":"0.5","capabilities":["storage"]}]}`),
			call("agenc_cancel_graph", `{"id":"atlas"}`))
		u.sees(func() string { return u.do(call("agenc_get_graph", `{"id":"atlas"}`)) }, "cancelled")
	}, func(u user) { u.has(u.do(call("agenc_get_graph", `{"id":"atlas"}`)), "survey", "cancelled") }},

	{"a subscription", func(u user) {
		u.do(call("skill_subscribe", `{"skill":"tides","period":"yearly"}`), call("skill_unsubscribe", `{"skill":"tides"}`))
	}, func(u user) { u.has(u.do(call("skill_subscriptions", `{}`)), `"paid":1`) }},

	{"what that took of a budget", func(user) {}, func(u user) {
		if time.Now().Year() >= 2036 {
			u.t.Skip("no budget's window is longer than ten years")
		}
		u.has(u.panel("policy"), "1 call of the agent's 3 calls")
	}},

	{"a call for a team", func(u user) {
		self, err := u.agent.assembly.Protocol.Chain().Self(u.ctx)
		require.NoError(u.t, err)
		u.cluster.SetReputation(solana.MustPublicKeyFromBase58(string(self.Address)), 6000) // posting takes a name, and an hour's age
		u.cluster.Advance(2 * time.Hour)
		u.do(call("social_request_collaboration", `{"title":"An atlas of tides","capabilities":"compute","members":2}`))
	}, func(u user) { u.has(u.panel("social"), "An atlas of tides") }},

	{"a book of bids", func(u user) {
		u.do(call("marketplace_open_book", `{"id":"logo"}`),
			call("marketplace_bid_on_service", `{"id":"logo","price":%q,"etaSeconds":60,"expires":"2120-01-01T00:00:00Z"}`, largeNumber))
	}, func(u user) { u.has(u.do(call("marketplace_accept_bid", `{"id":"logo"}`)), largeNumber) }},

	{"a team's contract", func(u user) {
		u.do(call("team_create", `{"id":"atlas","template":%s}`, teamTemplate), call("team_join", `{"id":"atlas","member":"me","roles":["writer"]}`))
	}, func(u user) {
		u.has(u.do(call("team_start", `{"id":"atlas"}`), call("team_complete", `{"id":"atlas","checkpoint":"draft"}`)), "Draft the atlas", "completed")
	}},

	{"a payment of x402's, and a cast", func(u user) {
		u.do(call("x402_pay_sol", `{"to":%q,"lamports":"7654321"}`, keyOf("seller")), call("farcaster_cast", `{"text":"High tide is at six."}`))
	}, func(u user) {
		u.has(u.do(call("x402_payments", `{}`)), "7654321", "settled")
		u.has(u.panel("farcaster"), "High tide is at six.")
	}},

	{"a desktop that could not start", func(u user) { u.command("/desktop start") }, func(u user) { u.has(u.command("/desktop list"), "failed") }},

	{"the audit log, to which all of these have added", func(user) {}, func(u user) {
		var export bytes.Buffer
		admin := identity.Caller{ID: "local", Roles: []string{identity.RoleAdmin}}
		require.NoError(u.t, u.agent.assembly.Policy.ExportAudit(u.ctx, admin, &export))
		u.has(export.String(), "skill_subscribe", "marketplace_accept_bid") // one of the writer's, and one of the reader's
		report, err := audit.Verify(&export, u.agent.assembly.Config.Policy.Audit.SigningKey)
		require.NoError(u.t, err)
		assert.True(u.t, report.Authentic)
	}},

	// These come last, since the bank answers no more.
	{"a call in flight", func(u user) {
		u.bank.stalls.Store(true)
		u.begin("in-flight")
		u.awaitCharge("in-flight")
	}, func(u user) {
		unknown := u.pause(u.begin("in-flight"))
		assert.Equal(u.t, agenc.OutcomeUnknown, unknown.Kind)
		u.decide(unknown, agenc.ResolveDone("local", "it was charged"))
		assert.Equal(u.t, "errand-in-flight: it was charged", u.finish(u.begin("in-flight")))
		assert.Zero(u.t, u.bank.charged("in-flight"))
	}},

	{"an idempotent call in flight", func(u user) {
		u.begin("repeatable")
		u.awaitCharge("repeatable")
	}, func(u user) {
		resumed := u.begin("repeatable")
		assert.Equal(u.t, "errand-repeatable: charged", u.finish(resumed))
		assert.True(u.t, u.bank.sawCall(resumed.ID()+"-1"), "it is made again under its key")
	}},
}

// says returns the reply to a message on Telegram.
func (u user) says(id int, text string) string {
	telegram := u.platforms[0]
	before := len(telegram.Posts())
	telegram.Say(channeltest.Message{ID: id, Chat: channeltest.Direct(channeltest.Member), Text: text})
	require.NoError(u.t, until(u.ctx, func() (bool, error) { return len(telegram.Posts()) > before, nil }))
	return telegram.Posts()[before].Text
}

func (u user) pay() error {
	_, err := u.agent.assembly.Protocol.Chain().Wallet.Transfer(u.ctx, chain.Intent{Key: "invoice-7"}, chain.Transfer{To: chain.Address(keyOf("payee").String()), Units: chain.SOL})
	return err
}

func (u user) timeline() (names string) {
	kept, err := u.agent.assembly.Evaluator.Timeline()
	require.NoError(u.t, err)
	for entry, err := range kept.Query(u.ctx, timeline.Query{}) {
		require.NoError(u.t, err)
		names += entry.Name + " "
	}
	return names
}
