// Command design uses each name of the API that is fixed, with SQLite as its only extra import.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/agenc-go/agenc/memory/sqlite"
	agenc "github.com/agenc-go/agenc/runtime"
)

type Refund struct {
	Order string `json:"order" jsonschema:"the order's id"`
	Cents int64  `json:"cents"`
}

type Receipt struct {
	Cents int64 `json:"cents"`
	Keyed bool  `json:"keyed"`
}

type Triage struct {
	Urgent bool `json:"urgent"`
}

var _ = []any{agenc.Grok, agenc.OpenAI, agenc.Ollama}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	refund := agenc.NewTool("refund", "Refund an order.",
		func(ctx context.Context, in Refund) (Receipt, error) {
			return Receipt{in.Cents, agenc.CallFrom(ctx).Key != ""}, nil
		}).Idempotent().ApproveIf(func(in Refund) bool { return in.Cents > 5000 })
	builder := agenc.NewAgentBuilder("support").
		Model(agenc.OpenAICompatible(os.Args[1], os.Args[2], os.Args[3])).
		Instructions("You handle refunds.").
		Tools(refund).
		Store(sqlite.File("support.db")).
		Use()
	agent := must(builder.Build(ctx))

	fmt.Println(must(agent.Run(ctx, "Hi")).Text)

	chat := agent.Tenant("acme").Session("ticket-42")
	for event, err := range must(chat.Start(ctx, "Refund order 7", agenc.RequestID("7"))).Events(ctx, 0) {
		if must(event, err).Kind != agenc.EventText {
			fmt.Print(event.Kind, " ")
		}
	}

	_, err := chat.Run(ctx, "Refund order 8")
	var paused *agenc.PausedError
	if !errors.As(err, &paused) {
		panic(err)
	}
	fmt.Println("\npaused for", paused.Approvals[0].Tool)

	must(0, agent.Close(ctx))
	agent = must(builder.Build(ctx))
	defer agent.Close(ctx)
	fmt.Println("recovered", len(must(agent.Recover(ctx))))

	run := must(agent.Tenant("acme").Decide(ctx, paused.Approvals[0].ID, agenc.Approve("reviewer")))
	fmt.Println(must(run.Wait(ctx)).Text)
	_, err = agent.Tenant("acme").Decide(ctx, paused.Approvals[0].ID, agenc.Approve("reviewer"))
	fmt.Println("decided again:", errors.Is(err, agenc.ErrAlreadyDecided))

	fmt.Println("urgent:", must(agenc.Ask[Triage](ctx, agent.Session("other"), "Classify this ticket.")).Urgent)
}
