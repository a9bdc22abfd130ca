package channel_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/coretest"
)

// printer is the sending half of a channel.
type printer struct{}

func (printer) Name() string { return "printer" }

func (printer) Send(_ context.Context, out channel.Outbound) error {
	if out.To != "desk" {
		return fmt.Errorf("%w: there is no printer %q", channel.ErrUndeliverable, out.To)
	}
	fmt.Println(out.Text)
	return nil
}

// A channel's module adds it to the slot, where the hub finds it by name.
func Example() {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	if err := channel.Channels.Add(host, printer{}); err != nil {
		panic(err)
	}
	found, _ := channel.Channels.Of(host).Find("printer")
	for _, to := range []string{"desk", "attic"} {
		if err := found.Send(ctx, channel.Outbound{To: to, Text: "Your order has shipped."}); errors.Is(err, channel.ErrUndeliverable) {
			fmt.Println("not tried again:", err)
		}
	}
	// Output:
	// Your order has shipped.
	// not tried again: undeliverable: there is no printer "attic"
}
