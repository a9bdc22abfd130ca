package handles_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/handles"
)

// reservations is a family whose work is to hold a seat until it is stopped.
type reservations struct{}

type seat struct {
	Seat string `json:"seat"`
}

func (reservations) Open(_ context.Context, k *handles.Keeper) ([]tool.Tool, error) {
	book := handles.Keep(k, handles.Kind[seat]{
		Name: "reservation",
		Stop: func(_ context.Context, h *handles.Handle[seat]) error {
			fmt.Println("releasing", h.Data.Seat)
			return nil
		},
	})
	type input struct {
		seat
		handles.Request
	}
	reserve := func(ctx context.Context, in input) (handles.Status, error) {
		return book.Start(ctx, in.Request, in.seat, func(_ context.Context, h *handles.Handle[seat]) error {
			fmt.Println("holding", h.Data.Seat)
			h.State = handles.Running
			return nil
		})
	}
	return []tool.Tool{handles.NewTool("reservation", "reserve", "Hold a seat.", reserve)}, nil
}

// A family of your own. The same label starts nothing new, and stopping twice is fine.
func Example() {
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, handles.New(reservations{})); err != nil {
		panic(err)
	}
	for _, call := range [][2]string{
		{"reserve", `{"seat": "14C", "label": "flight"}`},
		{"reserve", `{"seat": "14C", "label": "flight"}`},
		{"handle_stop", `{"id": "flight"}`},
		{"handle_stop", `{"id": "flight"}`},
	} {
		if _, err := host.Call(ctx, call[0], call[1]); err != nil {
			panic(err)
		}
	}
	// Output:
	// holding 14C
	// releasing 14C
}
