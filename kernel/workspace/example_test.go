package workspace_test

import (
	"fmt"
	"os"
	"strings"
	"testing/fstest"

	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/workspace"
)

func Example() {
	dir, _ := os.MkdirTemp("", "workspaces")
	defer os.RemoveAll(dir)
	err := os.CopyFS(dir, fstest.MapFS{
		"sales/AGENT.md":       {Data: []byte("You sell lamps.")},
		"sales/SOUL.md":        {Data: []byte("Be brief.")},
		"sales/workspace.json": {Data: []byte(`{"llm": {"model": "fast"}}`)},
	})
	if err != nil {
		panic(err)
	}
	sales, err := workspace.New(workspace.Config{Dir: dir}).Load("sales")
	if err != nil {
		panic(err)
	}
	options := sales.Apply(run.Input{}).Options
	prompt, _, _ := strings.Cut(options.Instructions, "\n\n# Runtime")
	fmt.Printf("%s %q\n", options.Model, prompt)
	// Output: fast "You sell lamps.\n\nBe brief."
}
