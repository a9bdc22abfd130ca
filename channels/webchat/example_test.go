package webchat_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/channels/webchat"
	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
)

// socket stands for a client of the gateway, and prints the frames that it is sent.
type socket struct{ gateway.Conn }

func (socket) Context() context.Context             { return context.Background() }
func (socket) State(_ string, fresh func() any) any { return fresh() }

func (socket) Login() gateway.Login {
	return gateway.Login{Tenant: identity.DefaultTenant, Caller: identity.Caller{ID: "ann"}}
}

func (socket) Send(frameType, _ string, payload any) error {
	encoded, err := json.Marshal(payload)
	fmt.Println(frameType, string(encoded))
	return err
}

// engine stands for the agent's, in which each session is named after its owner.
type engine struct{ run.Engine }

func (engine) Session(_ context.Context, s run.Session) (run.SessionInfo, error) {
	return run.SessionInfo{Owner: strings.TrimSuffix(s.Name, "-chat")}, nil
}

// A client can subscribe to its own events. Somebody else's session looks like a missing one.
func ExampleNew() {
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := errors.Join(run.Token.Provide(host, engine{}), channel.HubToken.Provide(host, struct{ channel.Hub }{}), host.Boot(ctx, webchat.New(webchat.Config{}))); err != nil {
		panic(err)
	}
	for _, frame := range []gateway.Frame{
		{Type: "events.subscribe", Payload: []byte(`{"filters": ["tool:*"]}`)},
		{Type: "chat.resume", Payload: []byte(`{"sessionId": "bob-chat"}`)},
	} {
		handler, _ := gateway.Frames.Of(host).Find(frame.Type)
		if err := handler.Handle(ctx, socket{}, frame); err != nil {
			fmt.Println("error:", err)
		}
	}
	// Output:
	// events.subscribe {"filters":["tool:*"]}
	// error: session "bob-chat": not found
}
