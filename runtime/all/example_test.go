package all_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/runtime/all"
)

// The config file says which modules are on, and the program adds its own tools.
func ExampleLoad() {
	ctx := context.Background()
	home, _ := os.MkdirTemp("", "agenc")
	defer os.RemoveAll(home)
	path := filepath.Join(home, all.FileName)
	if err := os.WriteFile(path, []byte("policy:\n  tools: {deny: [bash]}\n"), 0o600); err != nil {
		panic(err)
	}
	file := all.File(path)
	file.Complete = func(c *all.Config) { // in place of AGENC_HOME and a real model
		c.Home, c.Model.Own = home, coretest.Script(coretest.Call("bash", `{"command":"ls"}`), coretest.Say("I may not."))
	}

	assembly, err := all.Load(file, all.Alone)
	if err != nil {
		panic(err)
	}
	defer assembly.Close()
	agent, err := assembly.Build(ctx)
	if err != nil {
		panic(err)
	}
	defer agent.Close(ctx)
	res, err := agent.Run(ctx, "List the files.")
	fmt.Println(res.Calls[0].IsError, res.Text, err)
	// Output: true I may not. <nil>
}
