// Command research answers a question from the tools of an MCP server, as a typed
// report. Given the same question again after a crash, it goes on where it was.
//
//	MODEL_URL=... MODEL_KEY=... MODEL_NAME=... MCP_URL=... go run ./runtime/examples/research "Why are bees declining?"
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/agenc-go/agenc/kernel/mcp"
	"github.com/agenc-go/agenc/memory/sqlite"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/workflow"
)

type finding struct {
	Claim  string `json:"claim"`
	Source string `json:"source" jsonschema:"where the library says so"`
}

type report struct {
	Summary  string    `json:"summary"`
	Findings []finding `json:"findings"`
}

func research(ctx context.Context, model agenc.Model, library, database, question string) (report, error) {
	flow := workflow.New("research", func(question workflow.Node[string]) workflow.Node[report] {
		parts := workflow.Ask[[]string]("split", question, "Split this question into at most three smaller ones.").Tools()
		findings := workflow.Each("look up", parts, 3, func(part workflow.Node[string]) workflow.Node[finding] {
			return workflow.Ask[finding]("find", part, "Answer this from the library.").Tools("mcp_library_search")
		})
		return workflow.Ask[report]("write", findings, "Write a report from these findings.").Tools()
	})
	agent, err := agenc.NewAgentBuilder("research").Model(model).Store(sqlite.File(database)).Use(mcp.URL("library", library), flow).Build(ctx)
	if err != nil {
		return report{}, err
	}
	written, err := flow.Run(ctx, question, agenc.RequestID(question))
	return written, errors.Join(err, agent.Close(ctx))
}

func main() {
	model := agenc.OpenAICompatible(os.Getenv("MODEL_URL"), os.Getenv("MODEL_KEY"), os.Getenv("MODEL_NAME"))
	written, err := research(context.Background(), model, os.Getenv("MCP_URL"), "research.db", strings.Join(os.Args[1:], " "))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(written.Summary)
	for _, f := range written.Findings {
		fmt.Printf("- %s (%s)\n", f.Claim, f.Source)
	}
}
