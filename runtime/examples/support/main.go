// Command support is a shop's HTTP server with an agent inside: each company is a
// tenant with its own budget, and a large refund waits for one of its reviewers.
//
//	MODEL_URL=... MODEL_KEY=... MODEL_NAME=... go run ./runtime/examples/support
//
// Its console is then at http://127.0.0.1:8080/agent/, where the tokens are the keys of logins.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"sync"
	"time"

	"github.com/agenc-go/agenc/kernel/gateway"
	"github.com/agenc-go/agenc/memory/sqlite"
	"github.com/agenc-go/agenc/policy"
	agenc "github.com/agenc-go/agenc/runtime"
)

// logins stand for the server's own.
var logins = map[string]gateway.Login{
	"acme-customer":   {Tenant: "acme", Caller: agenc.Caller{ID: "customer"}},
	"acme-reviewer":   {Tenant: "acme", Caller: agenc.Caller{ID: "reviewer", Roles: []string{"reviewer"}}},
	"globex-reviewer": {Tenant: "globex", Caller: agenc.Caller{ID: "reviewer", Roles: []string{"reviewer"}}},
}

func authenticate(r *http.Request) (gateway.Login, error) {
	login, known := logins[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	if !known {
		return login, errors.New("log in first")
	}
	return login, nil
}

type refund struct {
	Order string `json:"order" jsonschema:"the order's id"`
	Cents int64  `json:"cents"`
}

// bank stands for a payment service, which pays once for each key.
type bank struct{ paid sync.Map }

func (b *bank) refund(ctx context.Context, in refund) (string, error) {
	call := agenc.CallFrom(ctx)
	b.paid.LoadOrStore(call.Key, fmt.Sprint(call.Tenant, " ", in)) // the key survives a crash
	return "Refunded.", nil
}

// mount adds the agent to a server that has its own routes.
func mount(ctx context.Context, mux *http.ServeMux, model agenc.Model, database string, b *bank) (*agenc.Agent, error) {
	api := gateway.New(gateway.Config{Authenticate: authenticate})
	mux.Handle("/agent/", http.StripPrefix("/agent", api))
	return agenc.NewAgentBuilder("support").
		Model(model).
		Instructions("You handle refunds.").
		Tools(agenc.NewTool("refund", "Refund an order.", b.refund).Idempotent()).
		Store(sqlite.File(database)).
		Use(api, policy.New(
			policy.Review("refund").Over("cents", 5000).ByAnother("reviewer"),
			policy.EachTenant(policy.Calls("refund", 2, policy.PerDay), policy.Tokens(200_000, policy.PerDay)),
		)).
		Build(ctx)
}

func serve() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "The shop.") })
	model := agenc.OpenAICompatible(os.Getenv("MODEL_URL"), os.Getenv("MODEL_KEY"), os.Getenv("MODEL_NAME"))
	agent, err := mount(ctx, mux, model, "support.db", new(bank))
	if err != nil {
		return err
	}
	server := &http.Server{Addr: "127.0.0.1:8080", Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { server.Close() })
	if err = server.ListenAndServe(); errors.Is(err, http.ErrServerClosed) {
		err = nil
	}
	return errors.Join(err, agent.Close(context.WithoutCancel(ctx)))
}

func main() {
	if err := serve(); err != nil {
		log.Fatal(err)
	}
}
