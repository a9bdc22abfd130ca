package all

import (
	"github.com/agenc-go/agenc/bridges/a2a"
	"github.com/agenc-go/agenc/bridges/agui"
	"github.com/agenc-go/agenc/bridges/farcaster"
	"github.com/agenc-go/agenc/bridges/langchain"
	"github.com/agenc-go/agenc/bridges/x402"
	"github.com/agenc-go/agenc/kernel/config"
	"github.com/agenc-go/agenc/marketplace"
	"github.com/agenc-go/agenc/social"
	"github.com/agenc-go/agenc/team"
)

// Bridges is the section "bridges". Each part is off unless it is there.
type Bridges struct {
	A2A       A2A               `json:"a2a"`
	AGUI      *agui.Config      `json:"agui"`
	LangChain *langchain.Config `json:"langchain"`
	X402      X402              `json:"x402"`
	Farcaster *farcaster.Config `json:"farcaster"`
}

// A2A serves the agent if it has a Card, and gives it a tool for each of Agents.
type A2A struct {
	Card   *a2a.Card    `json:"card"`
	Agents []a2a.Remote `json:"agents" validate:"dive"`
}

// X402 has the buyer's side and the seller's.
type X402 struct {
	Pay  *x402.Config `json:"pay"`
	Sell *x402.Sales  `json:"sell"`
}

func addTrade(a *Assembly, c Config) {
	if c.Social != nil {
		a.Use(social.New(*c.Social))
	}
	if c.Marketplace != nil {
		a.Use(marketplace.New(*c.Marketplace))
	}
	if c.Team != nil {
		a.Use(team.New(*c.Team))
	}
}

func addBridges(a *Assembly, c Config) {
	b := c.Bridges
	if len(b.A2A.Agents) > 0 {
		a.Use(a2a.NewClient(b.A2A.Agents...))
	}
	if b.X402.Pay != nil {
		a.Use(x402.NewBuyer(*b.X402.Pay))
	}
	if b.Farcaster != nil {
		a.Use(farcaster.New(*b.Farcaster))
	}
}

func addServingBridges(a *Assembly, c Config) {
	b := c.Bridges
	if b.A2A.Card != nil {
		a.Use(a2a.NewServer(*b.A2A.Card))
	}
	if b.AGUI != nil {
		a.Use(agui.New(*b.AGUI))
	}
	if b.LangChain != nil {
		a.Use(langchain.New(*b.LangChain))
	}
	if b.X402.Sell != nil {
		a.Use(x402.NewSeller(*b.X402.Sell))
	}
}

// checkTrade checks the keys that rest on the section "social".
func (c Config) checkTrade() (problems []error) {
	if c.Social == nil && c.Marketplace != nil && c.Marketplace.Bidder != nil {
		problems = append(problems, config.Errorf("marketplace.bidder", "it needs the section social"))
	}
	if f := c.Bridges.Farcaster; c.Social == nil && f != nil && f.Mirror != nil {
		problems = append(problems, config.Errorf("bridges.farcaster.mirror", "it needs the section social"))
	}
	return problems
}
