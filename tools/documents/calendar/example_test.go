package calendar_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools"
	"github.com/agenc-go/agenc/tools/documents/calendar"
)

func ExampleTools() {
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, tools.Module(calendar.Tools("../testdata")...)); err != nil {
		panic(err)
	}
	text, err := host.Call(ctx, "calendar_read", `{"path": "orchard.ics", "from": "2026-04-03", "to": "2026-04-03"}`)
	if err != nil {
		panic(err)
	}
	fmt.Println(text)
	// Output: {"truncated":false,"events":[{"summary":"Fair","start":"2026-04-03","lastDay":"2026-04-04","uid":"fair"}]}
}
