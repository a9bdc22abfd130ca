package metric_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/metric"
)

func Example() {
	refunds := &metric.Metric{Kind: metric.Counter, Name: "refunds_total", Help: "Refunds, by currency.", Labels: []string{"currency"}}
	host := coretest.NewHost()
	defer host.Close()
	// The gateway and package telemetry listen in this way.
	err := host.On(metric.Recorded.Observe("print", func(_ context.Context, s metric.Sample) error {
		fmt.Println(s.Metric.Name, s.Labels, s.Value)
		return nil
	}))
	if err != nil {
		panic(err)
	}
	refunds.Record(context.Background(), host.Hooks(), 1, "EUR")
	// Output: refunds_total [EUR] 1
}
