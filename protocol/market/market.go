// Package market is the marketplace's common flows, in the types of package [chain], which name nothing of Solana.
//
// A protocol.Chain has a [Market] already, and [New] makes one of a [client.Client]. [Market.Register] comes first.
// An employer then calls [Market.Post] and, if it reviews, [Market.Accept]; a worker calls [Market.Claim] and [Market.Answer].
// [Market.Describe] shows a task with its texts.
//
// A flow may take several transactions. After an error, the same intent goes on from where it stopped.
package market

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/client"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// Config is what a [Market] is made of.
type Config struct {
	Client *client.Client
	// Content keeps job specs, and evidence that is too long for the chain.
	Content chain.Content
	// Moderator passes the specs that we post, unread, and pays for its records. If nil, our own wallet does.
	// Either must be the moderation authority or an attestor: see [client.Client.RegisterAttestor].
	Moderator wallet.Signer
}

// Market is the marketplace, as one wallet sees it.
type Market struct {
	client, moderator *client.Client
	content           chain.Content
}

var _ interface {
	chain.Agents
	chain.Tasks
	chain.Bids
	chain.Listings
	chain.Skills
	chain.Feed
	chain.Clock
} = (*Market)(nil)

var errNoContent = fmt.Errorf("%w market: it has no content store to keep texts in", chain.ErrInvalid)

// New returns a market. It reads nothing yet.
func New(cfg Config) *Market {
	m := &Market{client: cfg.Client, moderator: cfg.Client, content: cfg.Content}
	if cfg.Moderator != nil {
		m.moderator = cfg.Client.As(cfg.Moderator)
	}
	return m
}

// Now implements [chain.Clock].
func (m *Market) Now(ctx context.Context) (time.Time, error) { return m.client.Now(ctx) }

// store keeps a text and returns its URI. A dry run stores nothing, and gets a stand-in.
func (m *Market) store(ctx context.Context, in chain.Intent, data []byte) (string, error) {
	switch {
	case m.content == nil:
		return "", errNoContent
	case in.DryRun:
		return chain.HashOf(data).String(), nil
	}
	uri, err := m.content.Put(ctx, data)
	if err == nil && (uri == "" || len(uri) > client.LongestURI) {
		err = fmt.Errorf("%w URI from the content store: it has %d bytes, and must have 1 to %d", chain.ErrInvalid, len(uri), client.LongestURI)
	}
	return uri, err
}

// parser reads several addresses, and keeps what was wrong with them.
type parser struct{ err error }

func (p *parser) key(address chain.Address) solana.PublicKey {
	key, err := wallet.ParseAddress(address)
	p.err = errors.Join(p.err, err)
	return key
}

// optional reads an empty address as zero. The address that is zero itself would pass for none, so it is refused.
func (p *parser) optional(address chain.Address) solana.PublicKey {
	if address == "" {
		return solana.PublicKey{}
	}
	key := p.key(address)
	if key.IsZero() && p.err == nil {
		p.err = fmt.Errorf("%w address %s: it is the system program's", chain.ErrInvalid, address)
	}
	return key
}

// writeTo does a write whose only argument is an address.
func writeTo(ctx context.Context, in chain.Intent, address chain.Address, write func(context.Context, chain.Intent, solana.PublicKey) (chain.Receipt, error)) (chain.Receipt, error) {
	key, err := wallet.ParseAddress(address)
	if err != nil {
		return chain.Receipt{}, err
	}
	return write(ctx, in, key)
}

// get reads an account, and gives it its form in the contract.
func get[T, V any, P client.Account[T]](ctx context.Context, m *Market, address chain.Address, convert func(client.Entry[T]) V) (none V, _ error) {
	key, err := wallet.ParseAddress(address)
	if err != nil {
		return none, err
	}
	data, err := client.Get[T, P](ctx, m.client, key)
	if err != nil {
		return none, err
	}
	return convert(client.Entry[T]{Address: key, Data: data}), nil
}

// list reads the accounts of an owner, or with none all, and gives them their form in the contract.
func list[T, V any](ctx context.Context, owner chain.Address, read func(context.Context, solana.PublicKey) ([]client.Entry[T], error), convert func(client.Entry[T]) V) ([]V, error) {
	var p parser
	key := p.optional(owner)
	if p.err != nil {
		return nil, p.err
	}
	entries, err := read(ctx, key)
	if err != nil {
		return nil, err
	}
	return each(entries, convert), nil
}

func each[T, V any](items []T, convert func(T) V) []V {
	converted := make([]V, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func optionalAddress(key *solana.PublicKey) chain.Address {
	if key == nil {
		return ""
	}
	return wallet.Address(*key)
}

func moment(unix int64) time.Time {
	if unix == 0 {
		return time.Time{}
	}
	return time.Unix(unix, 0).UTC()
}

// text reads a field that is padded with zeros.
func text(field []byte) string { return string(bytes.TrimRight(field, "\x00")) }
