package x402

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/agenc-go/agenc/bridges/internal/serve"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
)

// Sales say what an agent sells, at what price. Buyers need no login: each is the caller "x402:" and its wallet.
type Sales struct {
	Terms
	// Ask is the price of POST /x402/ask, whose body is {"message": TEXT}. With 0 the agent is not for sale.
	Ask uint64 `json:"ask"`
	// AskTools are those that the agent may use for a buyer. By default it has none.
	AskTools []string `json:"askTools"`
	// Tools are prices by name, for POST /x402/tools/NAME, whose body is the arguments.
	Tools map[string]uint64 `json:"tools" validate:"dive,gt=0"`
	// Tenant is the buyers': "x402", which keeps them from the operator's own data.
	Tenant string `json:"tenant"`
}

// NewSeller returns the module that sells on the agent's gateway.
func NewSeller(sales Sales) module.Module { return sellerModule{sales} }

type sellerModule struct{ cfg Sales }

type seller struct {
	serve.Agent
	cfg      Sales
	registry tool.Registry
	paywall  *Paywall
}

func (m sellerModule) Manifest() module.Manifest {
	return module.Manifest{Name: "x402-seller", Config: m.cfg, Requires: []module.Key{run.Token, store.Token, tool.RegistryToken}}
}

func (m sellerModule) Register(_ context.Context, host module.Host) (err error) {
	s := seller{cfg: m.cfg}
	var db store.Store
	s.Agent, err = serve.Of(host)
	if err := errors.Join(err, store.Token.Into(host, &db), tool.RegistryToken.Into(host, &s.registry)); err != nil {
		return err
	}
	if s.paywall, err = OpenPaywall(db, m.cfg.Terms); err != nil {
		return err
	}
	host.Secrets().Add(m.cfg.Token)
	s.paywall.Logger = host.Logger()
	if m.cfg.Ask > 0 {
		err = gateway.Routes.Add(host, gateway.Route{Pattern: "POST /x402/ask", Public: true, Handle: s.ask})
	}
	return errors.Join(err,
		gateway.Routes.Add(host, gateway.Route{Pattern: "POST /x402/tools/{name}", Public: true, Handle: s.call}),
		gateway.Panels.Add(host, gateway.Panel{Name: "x402-sales", Title: "Sales", Role: identity.RoleRead, View: s.view}),
	)
}

// peek reads a body that the gateway has bounded, and leaves it to be read again.
func peek(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body) // it is in memory
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

func (s seller) ask(w http.ResponseWriter, r *http.Request, _ gateway.Login) {
	var in struct{ Message string }
	if json.Unmarshal(peek(r), &in) != nil || strings.TrimSpace(in.Message) == "" {
		s.Fail(w, r, run.Invalidf(`the body must be {"message": TEXT}`))
		return
	}
	s.sell(w, r, s.cfg.Ask, "An answer of the agent "+s.Host.Agent()+".", func(ctx context.Context, by gateway.Login, key string) (run.Run, error) {
		options := run.Options{Tools: append([]string{}, s.cfg.AskTools...), KeepFor: saleLife}
		return s.Start(ctx, by, key, run.Input{Text: in.Message, RequestID: "ask", Options: options})
	})
}

// call refuses bad arguments before anything is charged.
func (s seller) call(w http.ResponseWriter, r *http.Request, _ gateway.Login) {
	tool, arguments := r.PathValue("name"), peek(r)
	entry, found := s.registry.Lookup(tool)
	if !found || s.cfg.Tools[tool] == 0 {
		s.Fail(w, r, fmt.Errorf("the tool %.80q: %w", tool, run.ErrNotFound))
		return
	}
	if len(arguments) == 0 {
		arguments = []byte("{}")
	}
	if err := entry.Shape.Validate(arguments); err != nil {
		s.Fail(w, r, run.Invalidf("the body must be the arguments, by the schema %s: %w", entry.Shape.Schema(), err))
		return
	}
	s.sell(w, r, s.cfg.Tools[tool], entry.Spec.Description, func(ctx context.Context, by gateway.Login, key string) (run.Run, error) {
		return s.Call(ctx, by, key, tool, arguments, append([]string{tool}, s.cfg.AskTools...))
	})
}

// sell starts one run for each payment. One that waits for an approval is "not yet", so its buyer can come back with the same payment.
func (s seller) sell(w http.ResponseWriter, r *http.Request, price uint64, description string, start func(context.Context, gateway.Login, string) (run.Run, error)) {
	s.paywall.Charge(price, description, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		receipt, _ := ReceiptFrom(r.Context())
		by := gateway.Login{Tenant: cmp.Or(s.cfg.Tenant, name), Caller: identity.Caller{ID: name + ":" + string(receipt.Payer)}}
		var out serve.Outcome
		started, err := start(r.Context(), by, r.Header.Get("Idempotency-Key"))
		if err == nil {
			out, err = serve.Await(r.Context(), started)
		}
		switch {
		case err != nil:
			s.Fail(w, r, err)
		case out.Status == serve.Paused:
			w.Header().Set("Retry-After", "60")
			s.Reply(w, http.StatusServiceUnavailable, serve.Outcome{Run: out.Run, Status: out.Status, Result: "It waits for the seller's approval. Repeat this request later, with the same payment."})
		default:
			s.Reply(w, http.StatusOK, out)
		}
	})).ServeHTTP(w, r)
}

func (s seller) view(ctx context.Context, _ gateway.Login) (gateway.View, error) {
	section := gateway.Section{Text: "Amounts are in units of " + string(s.cfg.Mint) + ".", Columns: []string{"Time", "Resource", "Payer", "Amount", "Served", "Transaction"}}
	sold, err := s.paywall.sales.latest(ctx)
	for _, sale := range sold {
		section.Rows = append(section.Rows, gateway.Row{Cells: []string{
			sale.Time.Format(time.DateTime), sale.Resource, string(sale.Receipt.Payer), sale.Amount, fmt.Sprint(sale.Served), cmp.Or(sale.Receipt.Transaction, "not confirmed"),
		}})
	}
	return gateway.View{Sections: []gateway.Section{section}}, err
}
