package tape_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/eval/tape"
)

// ask stands in for an agent that was built with Model(t.Model(m)).Use(t).
func ask(t *tape.Tape, m model.Model, question string) (string, error) {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	if err := host.Boot(ctx, t); err != nil {
		return "", err
	}
	res, err := t.Model(m).Generate(ctx, &model.Request{Messages: []*model.Message{{Role: model.User, Text: question}}}, func(model.Delta) {})
	if err != nil {
		return "", err
	}
	return res.Message.Text, nil
}

func Example() {
	recording := tape.Record()
	fmt.Println(ask(recording, coretest.Script(coretest.Say("Lima.")), "The capital of Peru?"))

	// A replay needs no model, and refuses a request that was not recorded.
	fmt.Println(ask(tape.Replay(recording.Trace()), nil, "The capital of Peru?"))
	_, err := ask(tape.Replay(recording.Trace()), nil, "The capital of Chile?")
	fmt.Println(errors.Is(err, tape.ErrDiverged))
	// Output:
	// Lima. <nil>
	// Lima. <nil>
	// true
}
