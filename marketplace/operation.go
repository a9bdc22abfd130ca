package marketplace

import (
	"context"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/store/stored"
)

const keyLife = 30 * 24 * time.Hour

// operation is a step on an existing record. The same one serves the Go API, the tools and peers.
type operation[In, Out any] struct {
	kind     string
	readOnly bool
	apply    func(*turn, context.Context, In) (Out, error)
	// sign, if set, comes first when the request has escrow. It runs on the actor's own daemon, whose wallet signs.
	sign func(signer, context.Context, In) error
}

// message is an operation on the wire.
type message[In any] struct {
	ID      string `json:"id"`
	Version int64  `json:"version,omitempty"`
	In      In     `json:"in,omitzero"`
}

type none struct{}

func (op operation[In, Out]) call(ctx context.Context, d Desk, id string, in In) (out Out, _ error) {
	s, err := d.market.service()
	if err != nil {
		return out, err
	}
	if id = tidy(id); op.sign != nil && s.cfg.Escrow {
		by, err := s.signerFor(ctx, d, id)
		if err == nil && by.Task != nil {
			err = op.sign(by, ctx, in)
			d.version, d.key = 0, "" // the chain has moved the record on, and takes each step once
		}
		if err != nil {
			return out, err
		}
	}
	if d.host == "" {
		return op.perform(ctx, s, d, id, in)
	}
	if op.readOnly {
		d.key = ""
	}
	err = d.ask(ctx, s, op.kind, message[In]{id, d.version, in}, &out)
	return out, err
}

func (d Desk) ask(ctx context.Context, s *service, kind string, in, out any) error {
	if d.scope.Tenant != identity.DefaultTenant {
		return ErrAuthorization.Because("only the default tenant speaks for the agent to its peers")
	}
	network, err := s.network()
	if err != nil {
		return err
	}
	host, err := network.Find(ctx, d.host)
	if err != nil {
		return err
	}
	return network.Ask(ctx, d.key, host.Address, name+"."+kind, in, out)
}

func (op operation[In, Out]) perform(ctx context.Context, s *service, d Desk, id string, in In) (out Out, _ error) {
	if err := s.follow(ctx, d, id); err != nil {
		return out, err
	}
	_, err := s.take(ctx, d, id, func(t *turn) (err error) {
		if !t.sees() {
			return ErrNotFound.Because("there is no book or request %.100q", id)
		}
		var done stored.Doc[Out]
		if d.key != "" && !op.readOnly {
			if done, err = stored.Get[Out](ctx, s.store, s.space.Key("keys", d.scope.Tenant, string(d.actor), id, op.kind, d.key)); err != nil || done.Exists() {
				out = done.Value
				return err
			}
		}
		if err := d.checkVersion(t.Book); err != nil {
			return err
		}
		if out, err = op.apply(t, ctx, in); err != nil || done.Key == "" || !t.changed {
			return err
		}
		done.Value = out
		return done.PutFor(t.batch, keyLife)
	})
	if err != nil {
		return *new(Out), err
	}
	return out, nil
}

func (d Desk) checkVersion(b Book) error {
	if d.version != 0 && d.version != b.Version {
		return ErrState.Because("%q is at version %d, not %d: read it again", b.ID, b.Version, d.version)
	}
	return nil
}

func (m *Market) deskOf(from peer.Sender) Desk {
	return Desk{market: m, scope: identity.Scope{Tenant: identity.DefaultTenant}, actor: peer.AgentActor(from.Address), key: from.Key, registration: &from.Agent}
}

func (op operation[In, Out]) service(m *Market) peer.Service {
	return peer.Serve(name+"."+op.kind, op.readOnly, func(ctx context.Context, from peer.Sender, msg message[In]) (out Out, _ error) {
		s, err := m.service()
		if err != nil {
			return out, err
		}
		return op.perform(ctx, s, m.deskOf(from).Expect(msg.Version), tidy(msg.ID), msg.In) // a peer signs with its own wallet
	})
}

// The operations.
var (
	getOp       = operation[none, Request]{"get", true, func(t *turn, _ context.Context, _ none) (Request, error) { return t.view(), nil }, nil}
	bidsOp      = operation[none, []Bid]{"bids", true, (*turn).visibleBids, nil}
	rankOp      = operation[none, []Ranked]{"rank", true, (*turn).rank, nil}
	bidOp       = operation[Offer, Bid]{"bid", false, (*turn).bid, signer.bid}
	updateOp    = operation[revision, Bid]{"update_bid", false, (*turn).update, nil}
	cancelBidOp = operation[string, Bid]{"cancel_bid", false, (*turn).cancelBid, signer.cancelBid}
	acceptOp    = operation[string, Request]{"accept", false, (*turn).accept, signer.accept}
	startOp     = operation[none, Request]{"start", false, (*turn).start, signer.start}
	deliverOp   = operation[string, Request]{"deliver", false, (*turn).deliver, signer.deliver}
	completeOp  = operation[none, Request]{"complete", false, (*turn).complete, signer.complete}
	cancelOp    = operation[none, Request]{"cancel", false, (*turn).cancel, signer.cancel}
	disputeOp   = operation[string, Request]{"dispute", false, (*turn).dispute, signer.dispute}
	resolveOp   = operation[Resolution, Request]{"resolve", false, (*turn).resolve, nil}
)

func (m *Market) services() []peer.Service {
	return []peer.Service{
		getOp.service(m), bidsOp.service(m), rankOp.service(m), bidOp.service(m), updateOp.service(m), cancelBidOp.service(m), acceptOp.service(m),
		startOp.service(m), deliverOp.service(m), completeOp.service(m), cancelOp.service(m), disputeOp.service(m), resolveOp.service(m),
		peer.Serve(name+"."+listKind, true, func(ctx context.Context, from peer.Sender, f Filter) (Page, error) {
			return m.deskOf(from).Requests(ctx, f)
		}),
	}
}
