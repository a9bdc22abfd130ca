package bridges_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/bridges/a2a"
	"github.com/agenc-go/agenc/bridges/internal/standin"
	"github.com/agenc-go/agenc/core/coretest"
)

// One agent is served over A2A, and another gets it as a tool.
func Example() {
	// In a program: builder.Use(gateway.New(cfg), a2a.NewServer(card)).Build(ctx)
	url, stop := standin.Serve(a2a.NewServer(a2a.Card{Description: "Repeats what it is told."}))
	defer stop()

	ctx, agent := context.Background(), coretest.NewHost()
	defer agent.Close()
	if err := agent.Boot(ctx, a2a.NewClient(a2a.Remote{Name: "parrot", URL: url})); err != nil {
		panic(err)
	}
	fmt.Println(agent.Call(ctx, "a2a_parrot", `{"message": "Hello.", "context": "chat-1"}`))
	// Output:
	// {"state":"completed","text":"You said: Hello.","context":"chat-1"} <nil>
}
