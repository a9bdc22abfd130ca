package otlp_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/metric"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/kernel/telemetry/otlp"
)

// What is still held is sent as the agent closes.
func Example() {
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fmt.Println(r.URL.Path, r.Header.Get("X-Team"))
	}))
	defer collector.Close()

	ctx, host := context.Background(), coretest.NewHost() // in a program: builder.Use
	exporter := otlp.New(otlp.Config{Endpoint: collector.URL, Headers: map[string]secret.Value{"X-Team": "support"}})
	if err := errors.Join(model.Token.Provide(host, coretest.Script()), host.Boot(ctx, exporter)); err != nil {
		panic(err)
	}
	refunds := &metric.Metric{Name: "refunds_total"}
	refunds.Record(ctx, host.Hooks(), 1)
	fmt.Println(host.Close())
	// Output:
	// /v1/metrics support
	// <nil>
}
