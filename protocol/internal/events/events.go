// Package events reads what the program announces in its logs.
//
// The node's list of signatures decides what is delivered, and in which order.
// A subscription only says when to look, and saves fetching the logs. So a
// connection that is cut, or that goes quiet, delays events and loses none.
package events

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"math"
	"slices"
	"time"

	"github.com/coder/websocket"
	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/program"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// Pages start small, since a follower usually needs only the last few.
const firstPage, largestPage = 16, 1000

// ErrForgotten means that the node's history does not go back to a position, so events would be missed.
var ErrForgotten = errors.New("the node's history does not reach the position: use a node that keeps more")

// Node is what a [Reader] needs of a pool of nodes.
type Node interface {
	RPC() *rpc.Client
	Dial(ctx context.Context) (*websocket.Conn, error)
}

// Reader implements [chain.Events] for confirmed transactions.
type Reader struct {
	Node    Node
	Program program.Deployment
	// Thorough fetches every transaction, to give each event its Task, and yields those that cannot be read too, without a Name.
	Thorough bool
	// Poll is how long a follower trusts a silent subscription: 15 s.
	Poll   time.Duration
	Logger *slog.Logger // is told of the failures that a follower outlasts
}

var _ chain.Events = Reader{}

// Past implements [chain.Events].
func (r Reader) Past(ctx context.Context, after chain.Position) iter.Seq2[chain.Event, error] {
	return r.history(ctx, r.Program.ID(), after)
}

// About implements [chain.Events].
func (r Reader) About(ctx context.Context, account chain.Address) iter.Seq2[chain.Event, error] {
	key, err := wallet.ParseAddress(account)
	if err != nil {
		return func(yield func(chain.Event, error) bool) { yield(chain.Event{}, err) }
	}
	return r.history(ctx, key, chain.Position{})
}

func (r Reader) history(ctx context.Context, account solana.PublicKey, after chain.Position) iter.Seq2[chain.Event, error] {
	return func(yield func(chain.Event, error) bool) {
		c := cursor{Reader: r, account: account, at: after}
		if more, err := c.advance(ctx, yield); more && err != nil {
			yield(chain.Event{}, err)
		}
	}
}

// pastAll is the Index of a position that is past all of its transaction's events.
const pastAll = math.MaxInt

// cursor walks through the transactions that touched an account.
type cursor struct {
	Reader
	account solana.PublicKey
	at      chain.Position
	heard   map[solana.Signature][]string // logs that came by subscription
}

// advance yields what has happened since c.at. Unless more is true, yield must not be called again.
func (c *cursor) advance(ctx context.Context, yield func(chain.Event, error) bool) (more bool, _ error) {
	listed, err := c.unread(ctx)
	if err != nil {
		return true, err
	}
	for _, tx := range slices.Backward(listed) {
		logs, tasks, err := c.read(ctx, tx.TransactionSignature)
		if err != nil {
			return true, err
		}
		at := chain.Position{Slot: tx.Slot, Signature: tx.Signature.String()}
		for in, event := range placed(c.Program, logs) {
			if at.Index = in.index; at.Signature == c.at.Signature && in.index <= c.at.Index || event == nil && !c.Thorough {
				continue
			}
			e := describe(event, at, tx.BlockTime)
			if c.Thorough {
				e.Dispute = disputeOf(c.Program, e)
			}
			if e.Order, e.Task = tx.order, tasks[in.instruction]; !yield(e, nil) {
				return false, nil
			}
		}
		c.at, c.at.Index = at, pastAll
		delete(c.heard, tx.Signature)
	}
	return true, nil
}

func describe(event program.Event, at chain.Position, block *solana.UnixTimeSeconds) chain.Event {
	e := chain.Event{Position: at}
	if e.Data, _ = json.Marshal(event); event != nil { // the generated types always encode
		e.Name = event.Layout().Name
	}
	if block != nil {
		e.Time = block.Time().UTC()
	}
	return e
}

func (c *cursor) page(ctx context.Context, before solana.Signature, size int) ([]*rpc.TransactionSignature, error) {
	page, err := c.Node.RPC().GetSignaturesForAddressWithOpts(ctx, c.account,
		&rpc.GetSignaturesForAddressOpts{Before: before, Limit: &size, Commitment: rpc.CommitmentConfirmed})
	if err == nil && slices.Contains(page, nil) {
		err = errors.New("the node's reply has a hole")
	}
	if err != nil {
		return nil, fmt.Errorf("listing the transactions of %s: %w", c.account, err)
	}
	return page, nil
}

// listing is a transaction, with its place among those of its slot.
type listing struct {
	*rpc.TransactionSignature
	order int
}

// unread lists the transactions that are not wholly before c.at, newest first. It looks
// for the cursor itself, since a node that lags would ignore "until" and list everything.
func (c *cursor) unread(ctx context.Context) ([]listing, error) {
	listed, whole, err := c.since(ctx)
	for i := len(listed) - 2; i >= 0; i-- {
		if listed[i].Slot == listed[i+1].Slot {
			listed[i].order = listed[i+1].order + 1
		}
	}
	i := slices.IndexFunc(listed, func(tx listing) bool { return tx.Slot == c.at.Slot && tx.Signature.String() == c.at.Signature })
	switch {
	case err != nil:
		return nil, err
	case i >= 0 && c.at.Index == pastAll:
		return listed[:i], nil
	case i >= 0:
		return listed[:i+1], nil
	case !whole && c.at.Signature != "" && len(c.laterSlots(listed)) > 0:
		return nil, ErrForgotten
	}
	return c.laterSlots(listed), nil
}

// since lists the transactions of the cursor's slot and later ones, and reports whether the node has an earlier one.
func (c *cursor) since(ctx context.Context) (listed []listing, whole bool, _ error) {
	var before solana.Signature
	for size := firstPage; ; size = min(4*size, largestPage) {
		page, err := c.page(ctx, before, size)
		if err != nil {
			return nil, false, err
		}
		for _, tx := range page {
			if tx.Slot < c.at.Slot {
				return listed, true, nil
			}
			listed = append(listed, listing{TransactionSignature: tx})
		}
		if len(page) < size {
			return listed, false, nil
		}
		if page[len(page)-1].Signature == before {
			return nil, false, fmt.Errorf("listing the transactions of %s: the node repeats a page", c.account)
		}
		before = page[len(page)-1].Signature
	}
}

// laterSlots drops what shares a slot with a cursor that the node does not have: it may have been delivered.
func (c *cursor) laterSlots(listed []listing) []listing {
	for c.at.Signature != "" && len(listed) > 0 && listed[len(listed)-1].Slot == c.at.Slot {
		listed = listed[:len(listed)-1]
	}
	return listed
}

// read returns a transaction's logs, or none if it failed, and for a Thorough reader the task of each instruction.
func (c *cursor) read(ctx context.Context, tx *rpc.TransactionSignature) (logs []string, tasks map[int]chain.Address, _ error) {
	if logs, found := c.heard[tx.Signature]; tx.Err != nil {
		return nil, nil, nil
	} else if found && !c.Thorough {
		return logs, nil, nil
	}
	got, err := c.Node.RPC().GetTransaction(ctx, tx.Signature, &rpc.GetTransactionOpts{
		Encoding: solana.EncodingBase64, Commitment: rpc.CommitmentConfirmed, MaxSupportedTransactionVersion: new(uint64(0)),
	})
	if err != nil || got.Meta == nil {
		return nil, nil, fmt.Errorf("reading the transaction %s: %w", tx.Signature, cmp.Or(err, errors.New("the node has no logs of it")))
	}
	if got.Meta.Err != nil {
		return nil, nil, nil
	}
	if c.Thorough {
		tasks = tasksOf(c.Program, got)
	}
	return got.Meta.LogMessages, tasks, nil
}
