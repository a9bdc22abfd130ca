package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/gateway"
)

// noEngine stands where an agent has its engine, which this route does not need.
type noEngine struct{ run.Engine }

// The gateway is mounted in your own server, behind your own login.
func Example() {
	gw := gateway.New(gateway.Config{Authenticate: func(r *http.Request) (gateway.Login, error) {
		if r.Header.Get("X-Session") != "valid" {
			return gateway.Login{}, errors.New("log in first")
		}
		return gateway.Login{Tenant: "acme", Caller: identity.Caller{ID: "u7"}}, nil
	}})
	mux := http.NewServeMux()
	mux.Handle("/agent/", http.StripPrefix("/agent", gw))

	host := coretest.NewHost() // in a program: builder.Use(gw).Build(ctx)
	defer host.Close()
	if err := errors.Join(run.Token.Provide(host, noEngine{}), model.Token.Provide(host, coretest.Script()), host.Boot(context.Background(), gw)); err != nil {
		panic(err)
	}
	for _, session := range []string{"forged", "valid"} {
		request, answer := httptest.NewRequest(http.MethodGet, "/agent/v1/me", nil), httptest.NewRecorder()
		request.Header.Set("X-Session", session)
		mux.ServeHTTP(answer, request)
		fmt.Println(answer.Code, strings.Contains(answer.Body.String(), `"tenant":"acme"`))
	}
	// Output:
	// 401 false
	// 200 true
}
