package research_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/handles/research"
)

func ExampleFamily() {
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, handles.New(research.Family())); err != nil {
		panic(err)
	}
	for _, call := range [][2]string{
		{"research_start", `{"question": "When do quinces ripen?", "label": "quinces"}`},
		{"research_update", `{"id": "quinces", "artifacts": [{"kind": "note", "title": "Season", "text": "In October."}]}`},
	} {
		if _, err := host.Call(ctx, call[0], call[1]); err != nil {
			panic(err)
		}
	}
	fmt.Println(host.Call(ctx, "research_artifact", `{"id": "quinces", "title": "Season"}`))
	// Output: {"kind":"note","title":"Season","text":"In October."} <nil>
}
