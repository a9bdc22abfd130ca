package evaltest_test

import (
	"strings"
	"testing"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/eval/evaltest"
)

func ExampleTape() {
	var t *testing.T     // the test's own
	var grok model.Model // your real model, which only "go test -record" asks

	tape := evaltest.Tape(t)
	m := tape.Model(grok)

	// With an agent, that is builder.Model(m).Use(tape).
	host := coretest.NewHost()
	defer host.Close()
	if err := host.Boot(t.Context(), tape); err != nil {
		t.Fatal(err)
	}
	req := &model.Request{Messages: []*model.Message{{Role: model.User, Text: "Refund order 1043."}}}
	res, err := m.Generate(t.Context(), req, func(model.Delta) {})
	if err != nil || !strings.Contains(res.Message.Text, "1043") {
		t.Fatal(res, err)
	}
}
