package peer_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/run"
)

// A module adds a service to [peer.Services], and the social module calls it with what a peer has signed.
func ExampleServe() {
	type job struct{ Pages int }
	quote := peer.Serve("print.quote", true, func(_ context.Context, _ peer.Sender, in job) (lamports int, _ error) {
		if in.Pages > 100 {
			return 0, &peer.Refusal{Code: "too_long", Reason: "at most 100 pages"}
		}
		return 50 * in.Pages, nil
	})
	fmt.Println(quote.Handle(context.Background(), peer.Sender{}, []byte(`{"pages":3}`)))
	_, err := quote.Handle(context.Background(), peer.Sender{}, []byte(`{"pages":300}`))
	fmt.Println(err, errors.Is(err, run.ErrInvalid))
	// Output:
	// 150 <nil>
	// at most 100 pages true
}
