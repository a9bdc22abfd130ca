package container_test

import (
	"context"
	"fmt"
	"os"

	"github.com/agenc-go/agenc/core/container"
)

// dryRun is an Engine that only says what it would do.
type dryRun struct{ container.Engine }

func (dryRun) Start(_ context.Context, s container.Spec) error {
	fmt.Println("start", s.Image, "with", s.Program[0], "and network", s.Network)
	return nil
}

func (dryRun) Exec(_ context.Context, name string, c container.Command) (int, error) {
	_, err := fmt.Fprintln(c.Stdout, name, "runs", c.Args)
	return 0, err
}

// A container is kept idle, and commands are run in it. Package desktop/docker provides the real Engine.
func Example() {
	ctx := context.Background()
	var engine container.Engine = dryRun{}
	if err := engine.Start(ctx, container.Spec{Name: "build", Image: "golang:1.26", Program: container.Idle()}); err != nil {
		panic(err)
	}
	fmt.Println(engine.Exec(ctx, "build", container.Command{Args: []string{"go", "version"}, Stdout: os.Stdout}))
	// Output:
	// start golang:1.26 with sh and network false
	// build runs [go version]
	// 0 <nil>
}
