package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/tools/skills"
)

// What the program takes. They are checked here so that nothing is uploaded in vain.
const (
	maxName    = 32
	maxTags    = 64
	leastPrice = 1000
)

// Offer is a skill to sell.
type Offer struct {
	Path  string // a skill's file, or a folder that holds only its SKILL.md
	Price uint64 // in base units
	Mint  chain.Address
}

func (r *shop) publish(ctx context.Context, in chain.Intent, o Offer) (chain.Receipt, error) {
	listing, text, err := o.read()
	if err != nil {
		return chain.Receipt{}, err
	}
	self, err := r.agents.Self(ctx)
	if err != nil {
		return chain.Receipt{}, fmt.Errorf("only a registered agent can publish: %w", err)
	}
	ours, err := r.skills.Skills(ctx, self.Address)
	if err != nil {
		return chain.Receipt{}, err
	}
	if !in.DryRun { // also for what is listed already, which mends a store that has lost it
		if _, err := r.content.Put(ctx, text); err != nil {
			return chain.Receipt{}, fmt.Errorf("uploading the skill: %w", err)
		}
	}
	for _, s := range ours {
		if s.Active && s.Content == listing.Content && s.Price == listing.Price && s.Mint == listing.Mint {
			return chain.Receipt{Account: s.Address, DryRun: in.DryRun}, nil
		}
	}
	return r.skills.Publish(ctx, in, listing)
}

// read returns o's listing and text, or all that is wrong with them.
func (o Offer) read() (listing chain.Skill, text []byte, _ error) {
	e, err := skills.Load(o.Path)
	if err != nil {
		return listing, nil, err
	}
	if text, err = os.ReadFile(e.File); err != nil {
		return listing, nil, err
	}
	s, err := skills.Parse(bytes.NewReader(text)) // what is judged is what is uploaded
	if err != nil {
		return listing, nil, err
	}
	var problems []error
	check := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf("%w skill: %s", chain.ErrInvalid, fmt.Sprintf(format, args...)))
		}
	}
	others, _ := os.ReadDir(e.Folder) // a lone file has no folder
	check(!slices.ContainsFunc(others, func(f os.DirEntry) bool {
		return !strings.HasPrefix(f.Name(), ".") && !strings.HasPrefix(f.Name(), "SKILL.md")
	}),
		"a listing is one file, and its folder has more: to go without them, publish %s", e.File)
	check(s.Version != "", "it needs a version in its frontmatter")
	check(len(s.Name) <= maxName, "its name is longer than %d bytes", maxName)
	check(len(strings.Join(s.Tags, ",")) <= maxTags, "its tags are longer than %d bytes, with commas between them", maxTags)
	check(!strings.Contains(strings.Join(s.Tags, ""), ","), "one of its tags has a comma")
	check(o.Price >= leastPrice, "its price must be at least %d base units, which of SOL is %s", leastPrice, chain.FormatAmount(leastPrice, chain.SOLDecimals))
	return chain.Skill{Name: s.Name, Tags: s.Tags, Content: chain.HashOf(text), Price: o.Price, Mint: o.Mint}, text, errors.Join(problems...)
}
