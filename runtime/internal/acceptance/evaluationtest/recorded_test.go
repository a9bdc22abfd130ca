package evaluationtest

import (
	"os"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/eval/evaltest"
	"github.com/agenc-go/agenc/providers"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/runtime/internal/localmodel"
)

const (
	instructions = "You work at a shop.\nBe brief."
	request      = "Refund order 1043."
)

// TestARealModelRefunds has a tape of SmolLM2-1.7B-Instruct, which -record downloads and starts.
func TestARealModelRefunds(t *testing.T) {
	tape, server := evaltest.Tape(t), &localmodel.Server{}
	if tape.Recording() {
		server = must(localmodel.Start(t.Context(), localmodel.Config{Dir: "../../../../.local", Progress: os.Stderr}))
		t.Cleanup(func() { assert.NoError(t, server.Close()) })
	}
	var effects atomic.Int32
	agent := build(t, agenc.NewAgentBuilder("shop").Instructions(instructions).Temperature(0).Tools(refund(&effects)).
		Model(tape.Model(agenc.Ollama(server.Model, providers.BaseURL(server.URL)))).Use(tape))

	res, err := agent.Run(t.Context(), request)

	require.NoError(t, err)
	assert.Contains(t, res.Calls[0].Result, "R-1043")
	assert.Contains(t, res.Text, "1043")
	assert.Equal(t, "ollama", res.Steps[0].By.Provider)
	assert.Equal(t, tape.Recording(), effects.Load() > 0)
}

func TestAChangeFailsWithADiffThatPointsAtIt(t *testing.T) {
	var effects atomic.Int32
	same := refund(&effects)
	for want, change := range map[string]struct {
		instructions, request string
		tool                  agenc.Tool
	}{
		"@@ system:\n(.*\n)*-  Be brief.\n\\+  Be kind.\n":                                {"You work at a shop.\nBe kind.", request, same},
		"@@ user:\n(.*\n)*-  Refund order 1043.\n\\+  Refund order 7.":                    {instructions, "Refund order 7.", same},
		`@@ tool refund_order:\n(.*\n)*- +"type": "integer"\n(.*\n)*\+ +"type": "string"`: {instructions, request, same.(tool.Func[order]).Schema(textOrder)},
	} {
		said := failuresOf(t, func(t testing.TB) {
			tape := evaltest.TapeAt(t, "testdata/TestARealModelRefunds.jsonl")
			if tape.Recording() {
				t.Skip("it only reads another test's tape")
			}
			agent := build(t, agenc.NewAgentBuilder("shop").Instructions(change.instructions).Temperature(0).Tools(change.tool).Model(tape.Model(nil)).Use(tape))
			_, _ = agent.Run(t.Context(), change.request) // the test fails even if it ignores the error
		})
		assert.Regexp(t, "at event 1, in what the model is told:\n(.*\n)*.*"+want, said)
		t.Log(said)
	}
	assert.Zero(t, effects.Load())
}

const textOrder = `{"type":"object","properties":{"order":{"type":"string","description":"the order's number"}},"required":["order"],"additionalProperties":false}`
