//go:build unix

package process_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/handles/process"
	"github.com/agenc-go/agenc/tools/shell"
)

func ExampleFamily() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, handles.New(process.Family(shell.Bash("."), dir))); err != nil {
		panic(err)
	}

	if _, err := host.Call(ctx, "process_start", `{"command": "echo built", "label": "build"}`); err != nil {
		panic(err)
	}
	text, err := host.Call(ctx, "handle_status", `{"id": "build"}`)
	for err == nil && strings.Contains(text, `"state":"running"`) {
		text, err = host.Call(ctx, "handle_status", `{"id": "build", "waitSeconds": 1}`)
	}
	if err != nil {
		panic(err)
	}
	logs, err := host.Call(ctx, "handle_logs", `{"id": "build"}`)
	if err != nil {
		panic(err)
	}
	fmt.Print(logs)
	// Output: built
}
