//go:build unix

package clitest

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
)

func (u *user) eval(args ...string) *process { return u.agenc(append([]string{"eval"}, args...)...) }

func readsTheNotes() *coretest.Model {
	return coretest.Script(coretest.Call("read_file", `{"path":"notes.txt"}`), coretest.Say("The code is 4711."))
}

func TestADaemonsTurnReplaysInAFreshProcess(t *testing.T) {
	t.Parallel()
	u := newUser(t, readsTheNotes())
	u.write("notes.txt", "The code is 4711.")
	u.configure("gateway: {port: 0}\n")
	daemon := u.foreground()
	require.Equal(t, "The code is 4711.", u.dial("").say("What is the code?").answer())
	var sessions []struct{ Name string }
	require.NoError(t, json.Unmarshal([]byte(u.agenc("sessions", "list", "--json").says()), &sessions))
	u.eval("export", sessions[0].Name, "--out", "turn.jsonl").says()
	hash := u.eval("evidence", "export", "pack", "--session", sessions[0].Name, "--mask", "47..").says()
	daemon.signal(os.Interrupt).exits(done)

	offline := newUser(t, coretest.Script()).withoutModel()
	offline.dir = u.dir
	require.NoError(t, os.Remove(u.dir+"/notes.txt"))
	var folded, rerun struct{ Hash, Answer string }
	require.NoError(t, json.Unmarshal([]byte(offline.eval("replay", "turn.jsonl").says()), &folded))
	require.NoError(t, json.Unmarshal([]byte(offline.eval("replay", "turn.jsonl", "--engine").says()), &rerun))
	assert.Equal(t, "The code is 4711.", folded.Answer)
	assert.Equal(t, folded, rerun)

	u.write("edited.jsonl", strings.Replace(u.read("turn.jsonl"), "4711", "4712", 1))
	assert.Contains(t, offline.eval("replay", "edited.jsonl").exits(failed).stderr, "event 3 (tool_result of read_file) has been changed")

	assert.Contains(t, offline.eval("evidence", "verify", "pack", "--hash", hash).says(), "Sealed: true")
	assert.NotContains(t, u.read("pack/events.jsonl")+u.read("pack/incident-case.jsonl"), "is 4711")
	u.write("pack/events.jsonl", strings.Replace(u.read("pack/events.jsonl"), "code", "mode", 1))
	assert.Contains(t, offline.eval("evidence", "verify", "pack").exits(failed).stderr, "events.jsonl has been changed")
}

func TestABrokenScenarioClosesTheGate(t *testing.T) {
	t.Parallel()
	u := newUser(t, readsTheNotes())
	u.write("notes.txt", "The code is 4711.")
	u.write("cases.csv", "ID;Input;Contains;Tools\r\ncode;What is the code?;4711;read_file\r\n")
	assert.Contains(t, u.eval("benchmark", "cases.csv", "--out", "good.json", "--traces", "traces").exits(done).stderr, "[3/3, 0s left] code: passed")
	assert.Equal(t, "Every limit holds.", u.eval("gate", "good.json", "--min", "pass_rate=1").says())
	u.eval("mutate", "cases.csv", "--out", "mutation.json").says()
	assert.Contains(t, u.eval("gate", "mutation.json", "--preset", "mutation").exits(failed).stderr, "chaos.failures was not measured")
	assert.Equal(t, 12, strings.Count(u.eval("chaos").says(), `"passed": true`))
	u.eval("chaos", "--out", "chaos.json").says()
	judge := []string{"gate", "mutation.json", "chaos.json", "--max", "mutation.cost_utility_drop=1", "--preset", "mutation"}
	assert.Contains(t, u.eval(append(judge, "--min", "mutation.pass_rate_drop=0")...).exits(failed).stderr, "mutation.pass_rate_drop is 1, above the limit of 0.6")
	u.eval(append(judge, "--max", "mutation.pass_rate_drop=1")...).says()

	u.write("recorded.jsonl", `{"trace":"traces/code-1.jsonl","exact":"The code is 4711."}`)
	assert.Contains(t, u.withoutModel().eval("benchmark", "recorded.jsonl").says(), `"passRate": 1,`)

	require.NoError(t, os.Remove(u.dir+"/notes.txt"))
	u.eval("benchmark", "cases.csv", "--baseline", "good.json", "--out", "bad.json", "--junit", "bad.xml").says()
	assert.Contains(t, u.eval("gate", "bad.json", "--min", "pass_rate_gain=-0.1").exits(failed).stderr, "pass_rate_gain is -1, below the limit of -0.1")
	assert.Contains(t, u.read("bad.xml"), `<failure message="tools: no call of read_file succeeded">`)
	assert.Contains(t, u.eval("report", "good.json", "bad.json").says(), "0 got better and 1 worse")
	assert.Equal(t, "[]", u.agenc("sessions", "list", "--json").says())

	u.write("cases.csv", "input,risk\nHello,low\nHi,grave\n")
	assert.Contains(t, u.eval("benchmark", "cases.csv").exits(wrongUsage).stderr, "cases.csv:3: its risk")
}
