package langchain_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/bridges/langchain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/tool"
)

// shout has the methods of a langchaingo tool.
type shout struct{}

func (shout) Name() string        { return "Shout It" }
func (shout) Description() string { return "Put text in capitals." }

func (shout) Call(_ context.Context, input string) (string, error) {
	return strings.ToUpper(input), nil
}

func ExampleImport() {
	agent := coretest.NewHost() // in a program: builder.Tools(langchain.Import(shout{}).ReadOnly()).Build(ctx)
	defer agent.Close()
	if err := tool.Offer(agent, langchain.Import(shout{}).ReadOnly()); err != nil {
		panic(err)
	}
	fmt.Println(agent.Call(context.Background(), "shout_it", `{"input": "hello"}`))
	// Output:
	// HELLO <nil>
}
