// Package jupiter lets an agent price and swap tokens on Jupiter, and hold and send them.
//
//	builder.Use(protocol.New(cfg), jupiter.New(jupiter.Config{APIKey: key}))
//
// Jupiter is not trusted: the wallet signs its transaction only if a
// simulation takes no more, and gives no less, than the call's arguments say.
package jupiter

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/internal/netguard"
)

// Config says where Jupiter is, and bounds a swap.
type Config struct {
	// BaseURL replaces "https://api.jup.ag".
	BaseURL string `json:"baseURL"`
	// APIKey raises Jupiter's rate limit.
	APIKey secret.Value `json:"apiKey"`
	// MaxSlippageBps is the most that a call may ask for: 300.
	MaxSlippageBps int `json:"maxSlippageBps" validate:"gte=0,lte=5000"`
	// MaxFee is the lamports that a swap may spend on fees and rent: 0.005 SOL.
	MaxFee uint64 `json:"maxFee" validate:"lte=1000000000"`
}

// Validate reports a BaseURL that cannot be used.
func (c Config) Validate() error {
	if _, _, err := netguard.Service(c.address()); err != nil {
		return fmt.Errorf("baseURL: %w", err)
	}
	return nil
}

func (c Config) address() string { return cmp.Or(c.BaseURL, "https://api.jup.ag") }

// New returns the module that offers the jupiter_ tools. Those that move funds are offered if the
// wallet has a key, and need approval unless the agent allows them.
func New(c Config) module.Module {
	c.APIKey = secret.Value(strings.TrimSpace(string(c.APIKey)))
	c.MaxSlippageBps, c.MaxFee = cmp.Or(c.MaxSlippageBps, 300), cmp.Or(c.MaxFee, chain.SOL/200)
	return &exchange{cfg: c}
}

type exchange struct {
	cfg    Config
	base   *url.URL
	client *http.Client
	wallet chain.Wallet
}

func (e *exchange) Manifest() module.Manifest {
	return module.Manifest{Name: "jupiter", Ring: module.Service, Config: e.cfg, Requires: []module.Key{tool.RegistryToken, chain.WalletToken}}
}

func (e *exchange) Register(_ context.Context, host module.Host) (err error) {
	host.Secrets().Add(e.cfg.APIKey)
	if e.base, e.client, err = netguard.Service(e.cfg.address()); err != nil {
		return err
	}
	if e.wallet, err = chain.WalletToken.Resolve(host); err != nil {
		return err
	}
	return tool.Offer(host, e.tools()...)
}

func (e *exchange) tools() []tool.Tool {
	reaches := tool.Footprint{Hosts: []string{netguard.Host(e.base)}}
	readers := []tool.Tool{
		reader("get_quote", "Find what a swap would give now. It trades nothing.", e.quote).
			Touches(func(trade) (tool.Footprint, error) { return reaches, nil }),
		reader("get_token_price", "Get tokens' prices in US dollars.", e.prices).
			Touches(func(priceArgs) (tool.Footprint, error) { return reaches, nil }),
		reader("get_sol_balance", "Get a wallet's SOL.", e.solBalance),
		reader("get_token_balance", "Get what a wallet holds of a token.", e.tokenBalance),
	}
	if e.wallet.Address() == "" {
		return readers
	}
	return append(readers,
		writer("execute_swap", "Swap one token for another. Get a quote first.", e.swap).Touches(e.touchedBySwap),
		writer("transfer_sol", "Send SOL to a wallet. It cannot be undone.", e.transferSOL).Touches(payment.footprint),
		writer("transfer_token", "Send a token to a wallet. It cannot be undone.", e.transferToken).Touches(tokenPayment.footprint),
	)
}

func reader[In, Out any](action, description string, run func(context.Context, In) (Out, error)) tool.Func[In] {
	return tool.New("jupiter_"+action, description, run).ReadOnly().Poll().Family("jupiter").Timeout(30 * time.Second)
}

func writer[In, Out any](action, description string, run func(context.Context, In) (Out, error)) tool.Func[In] {
	return tool.New("jupiter_"+action, description, run).Class(tool.Financial).Idempotent().NeedsApproval().Family("jupiter").Timeout(3 * time.Minute)
}
