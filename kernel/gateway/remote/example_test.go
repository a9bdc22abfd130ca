package remote_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	contract "github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/gateway"
	"github.com/agenc-go/agenc/kernel/gateway/remote"
)

// noEngine stands where an agent has its engine, which this frame does not need.
type noEngine struct{ run.Engine }

func Example() {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	gw := gateway.New(gateway.Config{Listen: "127.0.0.1:0"})
	double := contract.Answer("math.double", "", func(_ context.Context, _ gateway.Login, n int) (int, error) { return 2 * n, nil })
	err := errors.Join(run.Token.Provide(host, noEngine{}), model.Token.Provide(host, coretest.Script()), contract.Frames.Add(host, double), host.Boot(ctx, gw))
	if err != nil {
		panic(err)
	}

	socket := remote.Dial(remote.Config{URL: "http://" + gw.Addr()})
	defer socket.Close()
	var answer int
	err = socket.Call(ctx, "math.double", 21, &answer) // it waits in the queue until there is a connection
	fmt.Println(answer, socket.State(), err)
	// Output: 42 connected <nil>
}
