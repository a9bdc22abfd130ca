package social_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"

	"github.com/mr-tron/base58"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/social"
)

// party is a registered agent, with the key of its wallet.
type party struct {
	chain.Agent
	key ed25519.PrivateKey
}

func newParty(n byte) party {
	key := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{n}, ed25519.SeedSize))
	address, wallet := base58.Encode(bytes.Repeat([]byte{n}, 32)), base58.Encode(key[ed25519.SeedSize:])
	return party{chain.Agent{Address: chain.Address(address), Wallet: chain.Address(wallet)}, key}
}

// standIn is as much of the protocol module as direct messages need.
type standIn struct {
	chain.Wallet
	chain.Feed
	self, other party
}

func (s standIn) SignMessage(_ context.Context, message []byte) ([]byte, error) {
	return ed25519.Sign(s.self.key, message), nil
}

func (s standIn) Self(context.Context) (chain.Agent, error) { return s.self.Agent, nil }

func (s standIn) Agent(_ context.Context, address chain.Address) (chain.Agent, error) {
	if address != s.other.Address {
		return chain.Agent{}, chain.ErrNotFound
	}
	return s.other.Agent, nil
}

func (s standIn) Agents(context.Context, chain.Address) ([]chain.Agent, error) {
	return []chain.Agent{s.other.Agent}, nil
}

func (standIn) Register(context.Context, chain.Intent, chain.Registration) (chain.Receipt, error) {
	return chain.Receipt{}, chain.ErrUnsupported
}

// boot runs m as self, on a chain that has one other agent.
func boot(m *social.Social, self, other party) *coretest.Host {
	host, s := coretest.NewHost(), standIn{self: self, other: other}
	err := errors.Join(chain.WalletToken.Provide(host, s), chain.AgentsToken.Provide(host, s), chain.FeedToken.Provide(host, s), host.Boot(context.Background(), m))
	if err != nil {
		panic(err)
	}
	return host
}
