package market

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/client"
	"github.com/agenc-go/agenc/protocol/program"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// Listings implements [chain.Listings].
func (m *Market) Listings(ctx context.Context, provider chain.Address) ([]chain.Listing, error) {
	all, err := list(ctx, provider, m.client.Listings, func(e client.Entry[program.ServiceListing]) chain.Listing {
		l := e.Data
		if l.State != program.ListingStateActive || l.PriceMint != nil {
			return chain.Listing{}
		}
		return chain.Listing{
			Address: wallet.Address(e.Address), Provider: wallet.Address(l.ProviderAgent), Name: text(l.Name[:]), Spec: l.SpecHash,
			Price: l.Price, Capabilities: chain.Capabilities(l.RequiredCapabilities), Version: l.Version,
		}
	})
	return slices.DeleteFunc(all, func(l chain.Listing) bool { return l.Address == "" }), err
}

// List implements [chain.Listings].
func (m *Market) List(ctx context.Context, in chain.Intent, l chain.Listing, spec json.RawMessage) (chain.Receipt, error) {
	hash, uri, err := m.storeSpec(ctx, in, spec)
	if err != nil {
		return chain.Receipt{}, err
	}
	receipt, err := m.client.CreateListing(ctx, in, client.NewListing{Name: l.Name, Spec: hash, SpecURI: uri, Price: l.Price, Capabilities: l.Capabilities})
	if err != nil || in.DryRun {
		return receipt, err
	}
	var p parser
	if _, err := m.moderator.ModerateListing(ctx, in.Step("moderate"), p.key(receipt.Account), hash, client.Verdict{Status: client.Clean}); err != nil {
		return receipt, fmt.Errorf("listing %s exists, but cannot be hired yet: list it again with the same key, or retire it: %w", receipt.Account, err)
	}
	return receipt, nil
}

// Retire implements [chain.Listings].
func (m *Market) Retire(ctx context.Context, in chain.Intent, listing chain.Address) (chain.Receipt, error) {
	key, err := wallet.ParseAddress(listing)
	if err != nil {
		return chain.Receipt{}, err
	}
	return m.client.SetListingState(ctx, in, key, program.ListingStateRetired)
}

// Hire implements [chain.Listings]. The listing must have been passed by our own moderator.
func (m *Market) Hire(ctx context.Context, in chain.Intent, l chain.Listing, spec json.RawMessage, review time.Duration) (chain.Receipt, error) {
	key, err := wallet.ParseAddress(l.Address)
	if err != nil {
		return chain.Receipt{}, err
	}
	hash, uri, err := m.storeSpec(ctx, in, spec)
	if err != nil {
		return chain.Receipt{}, err
	}
	moderator := m.moderator.Wallet()
	receipt, err := m.client.Hire(ctx, in, client.NewHire{Listing: key, Price: l.Price, Version: l.Version, Spec: hash, Review: review, Moderator: moderator})
	if err != nil || in.DryRun {
		return receipt, err
	}
	return m.open(ctx, in, receipt, client.NewTask{Spec: hash, Moderator: moderator}, uri)
}
