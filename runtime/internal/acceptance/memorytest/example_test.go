package memorytest

import (
	"context"
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/memory/recall"
	agenc "github.com/agenc-go/agenc/runtime"
)

func Example() {
	ctx, mem := context.Background(), recall.New(recall.Config{})
	knows := coretest.Respond(func(req *model.Request) coretest.Reply {
		return coretest.Say(fmt.Sprint(strings.Contains(shown(req), "Pretzel")))
	})
	agent, err := agenc.NewAgentBuilder("support").Model(knows).Use(mem).Build(ctx)
	if err != nil {
		panic(err)
	}
	defer agent.Close(ctx)
	ask := func(session, person, text string) string {
		res, err := agent.Session(session).Run(ctx, text, agenc.From(agenc.Caller{ID: person}))
		if err != nil {
			panic(err)
		}
		return res.Text
	}

	ask("monday", "ann", "My beagle is called Pretzel.")
	if err := mem.Flush(ctx); err != nil { // turns are stored in the background
		panic(err)
	}
	fmt.Println("Ann's prompt has the name:", ask("tuesday", "ann", "What is my beagle called?"))
	fmt.Println("Bob's prompt has the name:", ask("wednesday", "bob", "What is my beagle called?"))
	// Output:
	// Ann's prompt has the name: true
	// Bob's prompt has the name: false
}
