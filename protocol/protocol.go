// Package protocol connects an agent, or any Go program, to the AgenC marketplace on Solana.
//
//	agent, err := builder.Use(protocol.New(protocol.Config{
//		RPC:     node.Config{URLs: []string{rpcURL}},
//		KeyFile: "id.json",
//	})).Build(ctx)
//
// [New] gives an agent the chain's tools, and [Open] gives the same [Chain] to a program that has no agent.
// Every write has a key, under which it takes effect once. That rests on the
// Store, so give one that outlives the process.
//
// Package executor earns from tasks, and package ledger is a chain for developing offline.
// The others are the layers of a Chain, from the top: market, client, send, node and program.
//
// No test here has run the real program: see docs/chain.md.
package protocol

import (
	"log/slog"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/protocol/client"
	"github.com/agenc-go/agenc/protocol/internal/events"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
	"github.com/agenc-go/agenc/protocol/market"
	"github.com/agenc-go/agenc/protocol/node"
	"github.com/agenc-go/agenc/protocol/program"
	"github.com/agenc-go/agenc/protocol/send"
)

// ErrForgotten ends a reading of events from a position that the node's history does not reach, since some would be missed.
var ErrForgotten = events.ErrForgotten

// Chain is the marketplace as one wallet sees it. Its own methods are the common flows, and Client has them all.
type Chain struct {
	*market.Market
	Wallet  chain.Wallet
	Cheques chain.Cheques
	Events  chain.Events
	History chain.Events // with each event's Task
	Content chain.Content

	Client *client.Client
	Sender *send.Sender
	Node   *node.Pool
}

// Open returns a Chain for a program that has no agent, and so no policy. It
// keeps its writes in db, contacts no node yet, and needs no closing.
func Open(db store.Store, cfg Config) (*Chain, error) {
	p, err := cfg.parse()
	if err != nil {
		return nil, err
	}
	return p.connect(send.Config{Store: db, Space: store.Space("").Sub(name), Limits: cfg.Limits}, slog.New(slog.DiscardHandler)), nil
}

func (p parsed) connect(sending send.Config, log *slog.Logger) *Chain {
	at := program.Deployment{Address: p.program}
	sending.Node, sending.Program = p.node, at
	sender := send.New(sending)
	operations := client.New(client.Config{
		Node: p.node, Sender: sender, Program: at, Signer: p.signer, Agent: p.agent,
		Skipped: func(address solana.PublicKey, err error) {
			log.Warn("an account is left out of a list", "address", address, "error", err)
		},
	})
	return &Chain{
		Market:  market.New(market.Config{Client: operations, Content: p.content, Moderator: p.moderator}),
		Wallet:  sender.Wallet(p.signer),
		Cheques: sender.Cheques(p.signer),
		Events:  events.Reader{Node: (*rpcpool.Pool)(p.node), Program: at, Logger: log},
		History: events.Reader{Node: (*rpcpool.Pool)(p.node), Program: at, Logger: log, Thorough: true},
		Content: p.content,
		Client:  operations,
		Sender:  sender,
		Node:    p.node,
	}
}
