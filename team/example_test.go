package team_test

import (
	"context"
	"fmt"
	"log"

	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/team"
)

func Example() {
	ctx, teams := context.Background(), team.Open(memstore.New())
	must := func(_ team.Contract, err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	lead, writer, editor := teams.As("lead"), teams.As("writer-1"), teams.As("editor-1")

	must(lead.Create(ctx, "report", team.Template{
		Payout: team.Fixed,
		Roles:  []team.Role{{ID: "writer", Share: 7000}, {ID: "editor", Share: 3000}},
		Checkpoints: []team.Checkpoint{
			{ID: "draft", Label: "Write the draft", Role: "writer"},
			{ID: "edit", Label: "Edit it", Role: "editor", After: []string{"draft"}},
		},
	}))
	must(writer.Join(ctx, "report", team.Joining{Roles: []string{"writer"}}))
	must(editor.Join(ctx, "report", team.Joining{Roles: []string{"editor"}}))
	must(lead.Start(ctx, "report"))
	must(writer.Complete(ctx, "report", "draft", ""))
	must(editor.Complete(ctx, "report", "edit", ""))

	payout, err := lead.Finalize(ctx, "report", 1001, "")
	if err != nil {
		log.Fatal(err)
	}
	for _, share := range payout.Members {
		fmt.Println(share.Member, share.Amount)
	}
	// Output:
	// editor-1 300
	// writer-1 701
}
