package registry_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools/skills"
	"github.com/agenc-go/agenc/tools/skills/registry"
)

// Embedded under their own names, these would hide their methods Skills and Agents.
type (
	chainSkills = chain.Skills
	chainAgents = chain.Agents
)

// listings stands for the protocol's module.
type listings struct{ chainSkills }

func (listings) Skills(context.Context, chain.Address) ([]chain.Skill, error) {
	return []chain.Skill{
		{Name: "tax-report", Price: chain.SOL / 100, Downloads: 3, Active: true},
		{Name: "maps", Price: chain.SOL, Downloads: 90, Active: true},
		{Name: "weekly-sales", Tags: []string{"report"}, Price: chain.SOL / 20, Downloads: 40, Active: true},
	}, nil
}

func ExampleRegistry_Search() {
	r := registry.New(registry.Config{Skills: skills.Config{Dirs: []string{"skills"}}, NoTools: true})

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	err := errors.Join(
		chain.SkillsToken.Provide(host, listings{}),
		// A search uses none of these.
		chain.ContentToken.Provide(host, struct{ chain.Content }{}),
		chain.AgentsToken.Provide(host, struct{ chainAgents }{}),
		chain.WalletToken.Provide(host, struct{ chain.Wallet }{}),
		host.Boot(ctx, r),
	)
	if err != nil {
		panic(err)
	}
	found, err := r.Search(ctx, registry.Query{Text: "report"})
	if err != nil {
		panic(err)
	}
	for _, skill := range found {
		fmt.Println(skill.Name, "for", registry.Price(skill))
	}
	// Output:
	// weekly-sales for 0.05 SOL
	// tax-report for 0.01 SOL
}
