package all

import (
	"path/filepath"

	"github.com/agenc-go/agenc/kernel/config"
	"github.com/agenc-go/agenc/policy/txguard"
	"github.com/agenc-go/agenc/protocol"
	"github.com/agenc-go/agenc/protocol/executor"
	"github.com/agenc-go/agenc/tools/jupiter"
	"github.com/agenc-go/agenc/tools/monetization"
	"github.com/agenc-go/agenc/tools/skills/registry"
)

// Chain is the section "chain". Unless it names a content store, that is the folder "content" in the home folder.
type Chain struct {
	protocol.Config
	Executor executor.Config `json:"executor"`
}

func addChain(a *Assembly, c Config) {
	if c.Chain == nil {
		return
	}
	section := c.Chain.Config
	if store := &section.Content; store.Dir == "" && store.URL == "" && store.Own == nil {
		store.Dir = filepath.Join(c.Home, "content")
	}
	a.Protocol, a.Executor = protocol.New(section), executor.New(c.Chain.Executor)
	c.Skills.Dirs = c.SkillDirs()
	a.SkillRegistry = registry.New(registry.Config{Skills: c.Skills, NoTools: section.NoTools})
	a.Use(a.Protocol, a.Executor, a.SkillRegistry)
	if c.Jupiter != nil {
		a.Use(jupiter.New(*c.Jupiter))
	}
	if c.Subscriptions != nil {
		a.Billing = monetization.New(*c.Subscriptions)
		a.Use(a.Billing)
	}
	if c.TxGuard != nil {
		a.Use(txguard.New(*c.TxGuard))
	}
}

// checkChain checks the sections that rest on "chain".
func (c Config) checkChain() (problems []error) {
	sections := map[string]bool{
		"jupiter": c.Jupiter != nil, "subscriptions": c.Subscriptions != nil, "txGuard": c.TxGuard != nil, "graphs": c.Graphs != nil,
		"social": c.Social != nil, "bridges.x402.pay": c.Bridges.X402.Pay != nil, "marketplace.escrow": c.Marketplace != nil && c.Marketplace.Escrow,
	}
	for _, name := range sortedKeys(sections) {
		if sections[name] && c.Chain == nil {
			problems = append(problems, config.Errorf(name, "it needs the section chain"))
		}
	}
	if guard := c.TxGuard; guard != nil && guard.Model != "" {
		if _, listed := c.Models[guard.Model]; !listed {
			problems = append(problems, config.Errorf("txGuard.model", "%q is not a name in the section models", guard.Model))
		}
	}
	return problems
}
