package send

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
)

// pollsPerSend is how many looks at a signature there are between two sends of its bytes.
const pollsPerSend = 4

// verdict is what became of a transaction, for certain.
type verdict struct {
	slot      uint64
	signature string
	failure   error // it is on the chain, and did nothing but pay its fee
	expired   bool
}

func (v verdict) receipt(w *record) chain.Receipt {
	receipt := w.Receipt
	receipt.Slot, receipt.Signature = v.slot, v.signature
	return receipt
}

// seeThrough sends a stored write until its outcome is certain, and records that.
func (s *Sender) seeThrough(ctx context.Context, w *record) (chain.Receipt, error) {
	follow := s.follow
	if w.Flight.Cheque != nil {
		follow = s.look
	}
	v, err := follow(ctx, w)
	if err != nil {
		return chain.Receipt{}, unknown(w.Key, err)
	}
	s.nodes.Saw(v.slot)
	ctx, cancel := detach(ctx)
	defer cancel()
	err = s.finish(ctx, w, v)
	if err == nil { // so that of all who saw the outcome, one reports it
		s.account(ctx, w, v)
	}
	switch {
	case !v.expired && v.failure == nil:
		// It has landed even if the Store failed, and the next to look will find the same.
		return v.receipt(w), nil
	case errors.Is(err, chain.ErrOutcomeUnknown):
		return chain.Receipt{}, err
	case err != nil && !errors.Is(err, errOvertaken):
		return chain.Receipt{}, unknown(w.Key, err)
	case v.expired:
		return chain.Receipt{}, fmt.Errorf("%s %s: %w", w.Name, w.Receipt.Signature, ErrExpired)
	default:
		return chain.Receipt{}, fmt.Errorf("%s failed on the chain, as %s: %w", w.Name, w.Receipt.Signature, v.failure)
	}
}

// follow watches through every node at once, so that none can hold up the rest.
func (s *Sender) follow(ctx context.Context, w *record) (verdict, error) {
	watching, stop := context.WithTimeout(ctx, s.config.Wait)
	defer stop()
	var (
		nodes    = s.nodes.Endpoints()
		verdicts = make(chan verdict, len(nodes))
		doubts   = make([]string, len(nodes))
		watchers sync.WaitGroup
	)
	for i, e := range nodes {
		watchers.Go(func() {
			v, doubt := s.watch(watching, e, w)
			if doubt != nil {
				doubts[i] = fmt.Sprintf("%v: %v", e, doubt)
				return
			}
			verdicts <- v
			stop()
		})
	}
	watchers.Wait()
	close(verdicts)
	v, certain := <-verdicts
	for other := range verdicts {
		if v.expired { // a node that has the transaction outranks one that lacks it
			v = other
		}
	}
	switch {
	case certain:
		return v, nil
	case ctx.Err() != nil:
		return v, fmt.Errorf("%s may yet land: %w", w.Receipt.Signature, ctx.Err())
	}
	return v, fmt.Errorf("%s may yet land, after %v: %s", w.Receipt.Signature, s.config.Wait, strings.Join(doubts, "; "))
}

var (
	errUnseen  = errors.New("it has not seen it")
	errNotFirm = errors.New("it has it in a block that may yet be undone")
)

// watch returns a verdict or, when ctx ends, the last reason that there was none.
func (s *Sender) watch(ctx context.Context, e *rpcpool.Endpoint, w *record) (verdict, error) {
	doubt := errors.New("no reply")
	for poll := 0; ; poll++ {
		var refusal error
		thorough := poll%pollsPerSend == 0
		if thorough && !errors.Is(doubt, errNotFirm) {
			// What a node says of a send proves nothing, either way. So there is no
			// preflight: a write that can no longer succeed fails on the chain, for certain.
			refusal = e.Call(ctx, new(json.RawMessage), "sendTransaction", base64.StdEncoding.EncodeToString(w.Flight.Wire), options{Encoding: "base64", SkipPreflight: true})
		}
		v, err := s.status(ctx, e, w, options{})
		if thorough && errors.Is(err, errUnseen) {
			v, err = s.search(ctx, e, w)
		}
		switch {
		case err == nil:
			return v, nil
		case ctx.Err() != nil:
		case refusal != nil:
			doubt = fmt.Errorf("%w; sending: %w", err, refusal)
		case thorough || !errors.Is(err, errUnseen):
			doubt = err
		}
		select {
		case <-ctx.Done():
			return verdict{}, doubt
		case <-time.After(s.config.Poll):
		}
	}
}

// status asks one node for the signature. With errUnseen, the verdict's slot is the node's own.
func (s *Sender) status(ctx context.Context, e *rpcpool.Endpoint, w *record, o options) (verdict, error) {
	var reply rpcpool.Reply[[]*struct {
		Slot               uint64
		Err                *json.RawMessage
		ConfirmationStatus string
	}]
	signature := w.Receipt.Signature
	if c := w.Flight.Cheque; c != nil {
		found, slot, err := c.find(ctx, e, w.Flight.Slot)
		if err != nil {
			return verdict{slot: slot}, err
		}
		signature, o.SearchTransactionHistory = found, true
	}
	params := []any{[]string{signature}}
	if o.SearchTransactionHistory {
		params = append(params, o)
	}
	if err := e.Call(ctx, &reply, "getSignatureStatuses", params...); err != nil {
		return verdict{}, err
	}
	if len(reply.Value) != 1 {
		return verdict{}, fmt.Errorf("%w: it has %d statuses for one signature", rpcpool.ErrUnusable, len(reply.Value))
	}
	switch found := reply.Value[0]; {
	case found == nil && w.Flight.Cheque != nil: // its history has just named it
	case found == nil:
		return verdict{slot: reply.Context.Slot}, errUnseen
	case found.Err == nil && (found.ConfirmationStatus == finalized || found.ConfirmationStatus == s.config.Commitment):
		return verdict{slot: found.Slot, signature: signature}, nil
	case found.Err != nil && found.ConfirmationStatus == finalized:
		// A failure frees the key, so it must be final: on another fork the same bytes could succeed.
		return verdict{slot: found.Slot, failure: s.failure(*found.Err, w.Flight.Programs, nil)}, nil
	}
	return verdict{}, errNotFirm
}

// search looks in a node's history, once the transaction's time is up. It has
// expired only if this one node proves it, and no other that answers knows better.
func (s *Sender) search(ctx context.Context, e *rpcpool.Endpoint, w *record) (verdict, error) {
	life := w.Flight.lifetime
	var height uint64
	if err := e.Call(ctx, &height, "getBlockHeight", options{Commitment: finalized}); err != nil {
		return verdict{}, err
	}
	if height <= life.LastValid {
		return verdict{}, errUnseen
	}
	// The limit was only a node's word, and one URL may hide several machines.
	// So the blockhash itself must be dead, at a slot that the search has reached.
	var valid rpcpool.Reply[*bool]
	if err := e.Call(ctx, &valid, "isBlockhashValid", life.Blockhash, options{Commitment: finalized}); err != nil {
		return verdict{}, err
	}
	history := options{SearchTransactionHistory: true}
	v, err := s.status(ctx, e, w, history)
	if !errors.Is(err, errUnseen) {
		return v, err
	}
	if valid.Value == nil || *valid.Value || valid.Context.Slot < life.Slot || v.slot < valid.Context.Slot {
		return verdict{}, errUnseen
	}
	if err := witness(ctx, e, w); err != nil {
		return verdict{}, err
	}
	for _, other := range s.nodes.Endpoints() {
		if other == e {
			continue
		}
		err := other.Try(ctx, func(other *rpcpool.Endpoint) (err error) {
			v, err = s.status(ctx, other, w, history)
			return err
		})
		if err == nil || errors.Is(err, errNotFirm) || ctx.Err() != nil {
			return v, err
		}
	}
	return verdict{slot: valid.Context.Slot, expired: true}, nil
}

// witness returns an error unless the node would know of the write, had it landed.
func witness(ctx context.Context, e *rpcpool.Endpoint, w *record) error {
	var (
		cluster solana.Hash
		oldest  uint64
	)
	switch err := errors.Join(e.Call(ctx, &cluster, "getGenesisHash"), e.Call(ctx, &oldest, "getFirstAvailableBlock")); {
	case err != nil:
		return err
	case cluster != w.Cluster:
		return errors.New("it is on another cluster")
	case oldest > w.Flight.Slot:
		return fmt.Errorf("its history begins after slot %d, so add a node that keeps more", w.Flight.Slot)
	}
	return nil
}
