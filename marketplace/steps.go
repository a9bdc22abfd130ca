package marketplace

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/agenc-go/agenc/core/chain"
)

// longestProof is in bytes of JSON, so that any proof fits in a peer's message.
const longestProof = 60_000

// move takes the request to a status from one of those given, if the actor may. Being there already is no error.
func (t *turn) move(may bool, who string, to Status, from ...Status) (moved bool, _ error) {
	switch {
	case t.Status == "":
		return false, ErrState.Because("%q is a plain book, and no request for a service", t.ID)
	case !may:
		return false, ErrAuthorization.Because("only %s may make %q %s", who, t.ID, to)
	case t.Status == to:
		return false, nil
	case !t.Status.in(from...):
		return false, ErrState.Because("%q is %s, and can become %s only from %v", t.ID, t.Status, to, from)
	case t.Task != nil && (to != Active || t.Task.Listing != ""): // the chain has no step between an award and the work
		return false, errNotOnChain
	}
	t.Status = to
	t.change()
	return true, nil
}

func (t *turn) start(context.Context, none) (Request, error) {
	_, err := t.move(t.wonBy(t.desk.actor), "the winner", Active, Awarded)
	return t.view(), err
}

func checkProof(proof string) error {
	var f faults
	encoded, _ := json.Marshal(proof) // a string always encodes
	f.text("proof", proof, 1, len(proof))
	f.require(len(encoded) <= longestProof, "the proof is over %d bytes: give a link or a hash", longestProof)
	return f.err()
}

func (t *turn) deliver(_ context.Context, proof string) (Request, error) {
	winner := t.wonBy(t.desk.actor)
	switch err := checkProof(proof); {
	case err != nil:
		return Request{}, err
	case winner && t.Proof == proof:
		return t.view(), nil
	case winner && t.Task != nil && t.Task.Result == chain.HashOf([]byte(proof)):
		t.Proof = proof
		t.change()
		return t.view(), nil
	}
	if moved, err := t.move(winner, "the winner", Delivered, Active); !moved {
		return Request{}, cmp.Or(err, ErrState.Because("%q has been delivered with another proof", t.ID))
	}
	t.Proof, t.ReviewEnds = proof, t.now.Add(t.cfg.Review)
	return t.view(), nil
}

func (t *turn) complete(context.Context, none) (Request, error) {
	_, err := t.move(t.desk.actor == t.Owner || t.Task != nil && t.wonBy(t.desk.actor), "the requester", Completed, Delivered)
	return t.view(), err
}

func (t *turn) cancel(context.Context, none) (Request, error) {
	owner := t.desk.actor == t.Owner
	switch {
	case t.Status != "":
		if _, err := t.move(owner, "the requester", Cancelled, Opened, Bidding, Awarded); err != nil {
			return Request{}, err
		}
	case !owner:
		return Request{}, ErrAuthorization.Because("only its owner may close %q", t.ID)
	case t.Winner != nil:
		return Request{}, ErrState.Because("the bid %q has won %q already", t.Winner.ID, t.ID)
	}
	if t.Closed.IsZero() {
		t.Closed = t.now
		t.change()
	}
	return t.view(), nil
}

func checkReason(reason string) error {
	var f faults
	f.text("reason", reason, 1, longestText)
	return f.err()
}

func (t *turn) party() bool { return t.desk.actor == t.Owner || t.wonBy(t.desk.actor) }

func (t *turn) dispute(_ context.Context, reason string) (Request, error) {
	if err := checkReason(reason); err != nil {
		return Request{}, err
	}
	if _, err := t.move(t.party(), "a party", Disputed, Active, Delivered); err != nil {
		return Request{}, err
	}
	if t.Dispute == "" {
		t.Dispute = reason
		t.change()
	}
	return t.view(), nil
}

func (t *turn) resolve(_ context.Context, resolution Resolution) (Request, error) {
	switch resolution = Resolution(tidy(string(resolution))); {
	case resolution != Refund && resolution != PayAgent && resolution != Split:
		return Request{}, ErrValidation.Because("the resolution %.80q must be refund, pay_agent or split", resolution)
	case t.Task != nil:
		return Request{}, ErrState.Because("%q has escrow, so the chain's resolvers decide its disputes", t.ID)
	}
	moved, err := t.move(slices.Contains(t.cfg.Resolvers, t.desk.actor) && !t.party(), "a resolver who is no party", Resolved, Disputed)
	if !moved && (err != nil || t.Resolution != resolution) {
		return Request{}, cmp.Or(err, ErrState.Because("%q has been resolved as %s", t.ID, t.Resolution))
	}
	t.Resolution = resolution
	return t.view(), nil
}
