package files_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools/files"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, files.Module(dir)); err != nil {
		panic(err)
	}

	for _, call := range [][2]string{
		{"write_file", `{"path": "notes/plan.md", "content": "Ship on Friday."}`},
		{"edit_file", `{"path": "notes/plan.md", "old": "Friday", "new": "Monday"}`},
	} {
		if _, err := host.Call(ctx, call[0], call[1]); err != nil {
			panic(err)
		}
	}
	fmt.Println(host.Call(ctx, "read_file", `{"path": "notes/plan.md"}`))

	_, err = host.Call(ctx, "read_file", `{"path": "../elsewhere"}`)
	fmt.Println("refused:", err != nil && strings.Contains(err.Error(), "outside the working folder"))
	// Output:
	// Ship on Monday. <nil>
	// refused: true
}
