package registry

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/tools/skills"
)

// Order is a skill to install, and the terms on which to buy it.
type Order struct {
	Skill    chain.Address
	MaxPrice uint64 // in base units of Mint
	Mint     chain.Address
	// Content, unless it is zero, is the only text to accept.
	Content chain.Hash
}

// Installation is a listed skill on this machine.
type Installation struct {
	Listing chain.Skill `json:"listing"`
	File    string      `json:"file,omitempty"` // empty if it is not installed
	// Purchase is set if this call paid.
	Purchase chain.Receipt `json:"purchase,omitzero"`
}

func (r *shop) install(ctx context.Context, in chain.Intent, o Order) (Installation, error) {
	listing, text, err := r.fetch(ctx, o.Skill)
	done := Installation{Listing: listing}
	if err != nil {
		return done, err
	}
	if o.Content != (chain.Hash{}) && o.Content != listing.Content {
		return done, fmt.Errorf("%w: the author has replaced the skill, whose hash is now %s", chain.ErrAltered, listing.Content)
	}
	// A stranger's skill must not take the place of one that the agent trusts.
	if e := skills.Discover(r.folders).Find(listing.Name); e != nil {
		if err := matches(e, listing); err != nil {
			return done, fmt.Errorf("the agent has another skill named %s (%s), and a listing replaces none", e.Name, cmp.Or(e.File, "built in"))
		}
		done.File = e.File
		return done, nil
	}
	if done.Purchase, err = r.buy(ctx, in, listing, o); err != nil || in.DryRun {
		return done, err
	}
	e, err := skills.Import(r.folders.Dirs[0], bytes.NewReader(text))
	if err != nil {
		return done, fmt.Errorf("the skill is paid for, so installing it again is free: %w", err)
	}
	skills.Installed.Notify(ctx, r.hooks, e.Name)
	done.File = e.File
	return done, nil
}

func (r *shop) buy(ctx context.Context, in chain.Intent, s chain.Skill, o Order) (none chain.Receipt, _ error) {
	if s.Wallet == r.wallet.Address() {
		return none, nil
	}
	switch bought, err := r.skills.Bought(ctx, s.Address); {
	case err != nil || bought:
		return none, err
	case s.Mint != o.Mint:
		return none, fmt.Errorf("%w order: the skill costs %s", chain.ErrInvalid, Price(s))
	case s.Price > o.MaxPrice:
		return none, fmt.Errorf("%w: the skill costs %s, which is more than the highest price given", chain.ErrOverCap, Price(s))
	}
	return r.skills.Buy(ctx, in, s)
}

func (r *shop) verify(ctx context.Context, skill chain.Address) (Installation, error) {
	listing, _, err := r.fetch(ctx, skill)
	found := Installation{Listing: listing}
	if err != nil {
		return found, err
	}
	if e := skills.Discover(r.folders).Find(listing.Name); e != nil && e.File != "" {
		found.File, err = e.File, matches(e, listing)
	}
	return found, err
}

func matches(e *skills.Entry, listing chain.Skill) error {
	text, err := os.ReadFile(e.File)
	if err == nil && chain.HashOf(text) != listing.Content {
		return fmt.Errorf("%w: %s has been changed, or is not version %d", chain.ErrAltered, e.File, listing.Version)
	}
	return err
}

// fetch returns a listing and its text, which is a skill of the listed name and hash.
func (r *shop) fetch(ctx context.Context, skill chain.Address) (listing chain.Skill, text []byte, err error) {
	if listing, err = r.skills.Skill(ctx, skill); err != nil {
		return listing, nil, err
	}
	if text, err = r.content.Get(ctx, listing.Content); err == nil && chain.HashOf(text) != listing.Content {
		err = chain.ErrAltered // the store may be anybody's
	}
	if err != nil {
		return listing, nil, fmt.Errorf("downloading the skill %q: %w", listing.Name, err)
	}
	s, err := skills.Parse(bytes.NewReader(text))
	if err == nil && s.Name != listing.Name {
		err = fmt.Errorf("its text calls it %q", s.Name)
	}
	if err != nil {
		return listing, nil, fmt.Errorf("%w skill %q: %w", chain.ErrInvalid, listing.Name, err)
	}
	return listing, text, nil
}

// Price returns a skill's price in words.
func Price(s chain.Skill) string {
	if s.Mint != "" {
		return fmt.Sprintf("%d base units of %s", s.Price, s.Mint)
	}
	return chain.FormatAmount(s.Price, chain.SOLDecimals) + " SOL"
}
