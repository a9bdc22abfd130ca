//go:build unix

package shell_test

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools"
	"github.com/agenc-go/agenc/tools/shell"
)

func ExampleBash() {
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, tools.Module(shell.Bash(".", shell.Env("FRUIT=quince"), shell.AllowOnly("tr")))); err != nil {
		panic(err)
	}

	text, err := host.Call(ctx, "bash", `{"command": "echo $FRUIT | tr a-z A-Z"}`)
	if err != nil {
		panic(err)
	}
	var result struct{ Stdout string }
	if err := json.Unmarshal([]byte(text), &result); err != nil {
		panic(err)
	}
	fmt.Print(result.Stdout)

	// Every program of a line is judged before any of them runs.
	_, err = host.Call(ctx, "bash", `{"command": "echo $(date)"}`)
	fmt.Println(err)
	// Output:
	// QUINCE
	// "date" is not on the allow list, which has tr
}
