package tasks_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/task"
	"github.com/agenc-go/agenc/engine"
	"github.com/agenc-go/agenc/engine/tasks"
)

func Example() {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	executor := tasks.New(tasks.Config{Capabilities: uint64(chain.Inference)})
	err := errors.Join(model.Token.Provide(host, coretest.Script(coretest.Say("Bonjour"))), host.Boot(ctx, engine.New(engine.Config{}), executor))
	if err != nil {
		panic(err)
	}
	host.Go("an agent's workers", func(ctx context.Context) error {
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			if err := host.Sweep(ctx); err != nil {
				return err
			}
		}
		return nil
	})

	out, err := executor.Execute(ctx, task.Task{Address: "t1", Description: "Say hello in French.", Capabilities: uint64(chain.Inference)})
	if err != nil {
		panic(err)
	}
	fmt.Println(out.Result.Text, out.Words == tasks.Digest("Bonjour"))
	_, err = executor.Execute(ctx, task.Task{Address: "t2", Description: "Keep this file.", Capabilities: uint64(chain.Storage)})
	fmt.Println("declined:", errors.Is(err, task.ErrDeclined))
	// Output:
	// Bonjour true
	// declined: true
}
