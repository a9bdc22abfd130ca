package live_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/voice/live"
)

// socket stands for a client of the gateway, and prints the frames that it is sent.
type socket struct{ gateway.Conn }

func (socket) State(_ string, fresh func() any) any { return fresh() }

func (socket) Send(frameType, _ string, payload any) error {
	encoded, err := json.Marshal(payload)
	fmt.Println(frameType, string(encoded))
	return err
}

// A call needs the realtime server, so this shows only how the frames of a client without one are answered.
func ExampleNew() {
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	engine := struct{ run.Engine }{} // an agent has its own
	if err := errors.Join(run.Token.Provide(host, engine), host.Boot(ctx, live.New(live.Config{APIKey: "the key of xAI"}))); err != nil {
		panic(err)
	}
	for _, frame := range []gateway.Frame{
		{Type: "voice.audio", Payload: []byte(`{"audio": "AAAAAA=="}`)},
		{Type: "voice.stop"},
	} {
		handler, _ := gateway.Frames.Of(host).Find(frame.Type)
		if err := handler.Handle(ctx, socket{}, frame); err != nil {
			fmt.Println("error:", err)
		}
	}
	// Output:
	// error: there is no call: send voice.start first
	// voice.stopped {"reason":"there was no call"}
}
