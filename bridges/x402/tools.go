package x402

import (
	"cmp"
	"context"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/tool"
)

type quoting struct {
	URL string `json:"url"`
}

func (b *Buyer) touches(raw string) (tool.Footprint, error) {
	target, _, err := b.cfg.allow(raw)
	if err != nil {
		return tool.Footprint{}, err
	}
	return tool.Footprint{Hosts: []string{target.Hostname()}}, nil
}

func offered[In any](b *Buyer, t tool.Func[In]) tool.Tool {
	if b.cfg.NoTools {
		return t.Hidden()
	}
	return t.Family(name)
}

// Tools returns those that the module adds to its agent.
func (b *Buyer) Tools() []tool.Tool {
	return []tool.Tool{
		offered(b, tool.New("x402_quote", "Show what a URL that charges by x402 costs. Nothing is paid.", func(ctx context.Context, in quoting) ([]Offer, error) {
			return b.Offers(ctx, in.URL)
		}).Touches(func(in quoting) (tool.Footprint, error) { return b.touches(in.URL) }).ReadOnly()),
		offered(b, tool.New("x402_fetch", "Fetch a URL, and pay for it by x402 if it asks.", b.fetchTool).
			Touches(func(in Request) (tool.Footprint, error) { return b.touches(in.URL) }).Class(tool.Financial).NeedsApproval().Timeout(4*b.cfg.Timeout)),
		offered(b, tool.New("x402_pay_sol", "Pay SOL to an address.", func(ctx context.Context, in Direct) (Payment, error) { return b.pay(ctx, in, in.Lamports) }).
			Touches(func(in Direct) (tool.Footprint, error) { return tool.Footprint{Lamports: in.Lamports}, nil }).Class(tool.Financial).Idempotent().NeedsApproval().Timeout(signingTime)),
		offered(b, tool.New("x402_payments", "List your latest payments, and what has become of each.", func(ctx context.Context, _ struct{}) ([]Payment, error) {
			s, err := b.live.Get(name)
			if err != nil {
				return nil, err
			}
			call := tool.CallFrom(ctx)
			return s.payments(ctx, call.Tenant, call.Caller)
		}).ReadOnly().Poll()),
	}
}

func (b *Buyer) fetchTool(ctx context.Context, in Request) (tool.Result, error) {
	response, err := b.Fetch(ctx, in)
	if err != nil {
		return tool.Result{}, err
	}
	result := tool.Result{Text: fmt.Sprintf("HTTP %d. Nothing was paid.", response.Status), IsError: response.Status >= 400}
	if p := response.Payment; p != nil {
		result.Text = fmt.Sprintf("HTTP %d. The payment of %d units of %s is %s.", response.Status, p.Units, p.Mint, p.State)
	}
	if to := response.Header.Get("Location"); to != "" {
		result.Text += fmt.Sprintf(" It points to %.2000q.", to)
	}
	if kind := response.Header.Get("Content-Type"); utf8.Valid(response.Body) {
		result.Text += "\n\n" + string(response.Body)
	} else {
		result.Files = []model.File{{MediaType: cmp.Or(kind, "application/octet-stream"), Data: response.Body}}
	}
	return result, nil
}

func (b *buyer) panel() gateway.Panel {
	return gateway.Panel{Name: name, Title: "Payments", View: func(ctx context.Context, by gateway.Login) (gateway.View, error) {
		section := gateway.Section{Columns: []string{"Time", "For", "Payee", "Units", "Token", "State", "Signature"}}
		payments, err := b.payments(ctx, by.Tenant, by.Caller)
		for _, p := range payments {
			section.Rows = append(section.Rows, gateway.Row{Cells: []string{
				p.Time.Format(time.DateTime), cmp.Or(p.URL, p.Memo), string(p.Payee), fmt.Sprint(p.Units), cmp.Or(string(p.Mint), "SOL"), string(p.State), cmp.Or(p.Signature, p.Detail),
			}})
		}
		return gateway.View{Sections: []gateway.Section{section}}, err
	}}
}
