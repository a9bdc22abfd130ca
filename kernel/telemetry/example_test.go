package telemetry_test

import (
	"context"
	"errors"
	"fmt"

	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/metric"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/kernel/telemetry"
)

// What any module records reaches your own MeterProvider, beside the figures of runs, requests and calls.
func Example() {
	reader := sdkmetric.NewManualReader()
	meters := sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))
	ctx, host := context.Background(), coretest.NewHost() // in a program: builder.Use
	defer host.Close()
	if err := errors.Join(model.Token.Provide(host, coretest.Script()), host.Boot(ctx, telemetry.New(telemetry.Config{MeterProvider: meters}))); err != nil {
		panic(err)
	}
	refunds := &metric.Metric{Name: "refunds_total"}
	refunds.Record(ctx, host.Hooks(), 2)

	var collected metricdata.ResourceMetrics
	if err := reader.Collect(ctx, &collected); err != nil {
		panic(err)
	}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		fmt.Println(m.Name, m.Data.(metricdata.Sum[float64]).DataPoints[0].Value)
	}
	// Output: agenc.refunds_total 2
}
