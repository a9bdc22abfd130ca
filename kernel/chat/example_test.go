package chat_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/chat"
)

// noEngine stands where an agent has its engine, which these commands do not need.
type noEngine struct{ run.Engine }

// A channel passes what it hears to the hub. Here one person links two accounts, which are then one caller.
func Example() {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	hub := chat.New(chat.Config{})
	if err := errors.Join(run.Token.Provide(host, noEngine{}), model.Token.Provide(host, coretest.Script()), host.Boot(ctx, hub)); err != nil {
		panic(err)
	}
	whoami := command.Command{Name: "whoami", Run: func(_ context.Context, call command.Call) (string, error) { return call.Caller.ID, nil }}
	if err := command.Commands.Add(host, whoami); err != nil {
		panic(err)
	}
	say := func(platform, sender, text string) string {
		receipt, err := hub.Receive(ctx, channel.Inbound{Channel: platform, Sender: sender, Text: text})
		if err != nil {
			panic(err)
		}
		return receipt.Reply
	}

	fmt.Println(say("slack", "U7", "/whoami"))
	code := regexp.MustCompile(`/link (\w{6})`).FindStringSubmatch(say("telegram", "1234", "/link"))[1]
	say("slack", "U7", "/link "+code)
	fmt.Println(say("slack", "U7", "/whoami"))
	// Output:
	// slack:U7
	// telegram:1234
}
