package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/trace"
)

// collect sees what became of the work that we delivered.
func (h *hand) collect(ctx context.Context) error {
	// A claim, its submission and its task are read in turn, so a payment in between looks like a refusal.
	if h.mine != nil && (!h.mine.Submitted || h.task.Status == chain.Completed) {
		if err := h.observe(ctx); err != nil {
			return err
		}
	}
	switch status := h.task.Status; {
	case h.mine == nil:
		paid, err := h.payment(ctx)
		if _, final := errors.AsType[*failure](err); err != nil && !final {
			return err
		}
		if err != nil && h.task.Reviewed && h.task.Result != h.Work.Result {
			return &failure{"review", errors.New("the result was rejected"), 1, status == chain.Open}
		}
		return h.finish(ctx, paid)
	case h.mine.Completed:
		return h.finish(ctx, h.mine.Paid)
	case status == chain.Completed || status == chain.Cancelled:
		return &failure{"review", fmt.Errorf("the task was %s without our result", status), 1, false}
	case status == chain.Disputed || status == chain.RejectFrozen || !h.task.Reviewed:
		return chain.ErrLater
	case !h.mine.Submitted:
		return &failure{"review", errors.New("its creator asks for changes"), 1, true}
	}
	if now, err := h.clock.Now(ctx); err != nil {
		return err
	} else if ends := h.mine.ReviewEnds; !ends.IsZero() && now.After(ends) {
		if _, err := h.tasks.Collect(ctx, h.intent("collect"), h.Task); err != nil {
			return err
		}
	}
	return chain.ErrLater
}

// payment finds our reward in the task's events, since a claim is closed when it is paid.
func (h *hand) payment(ctx context.Context) (paid uint64, err error) {
	err = h.retry(ctx, "review", func() error {
		for event, err := range h.events.About(ctx, h.Task) {
			var completion struct {
				Task   chain.Hash    `json:"task_id"`
				Worker chain.Address `json:"worker"`
				Paid   uint64        `json:"reward_paid,string"`
			}
			if err != nil {
				return err
			}
			if event.Name == "TaskCompleted" && json.Unmarshal(event.Data, &completion) == nil &&
				completion.Task == h.task.ID && completion.Worker == h.self.Address {
				paid = completion.Paid
				return nil
			}
		}
		return errors.New("no payment is on record") // yet: a node's index trails its accounts
	})
	return paid, err
}

func (h *hand) finish(ctx context.Context, paid uint64) error {
	h.tell(ctx, trace.Note{Type: trace.Completed})
	return h.book.write(ctx, func(e *entry) {
		e.remove(h.Task, inHand, answers)
		e.tally.Delivered++
		i := slices.IndexFunc(e.tally.Earned, func(b chain.Balance) bool { return b.Mint == h.task.Mint })
		if i < 0 {
			i, e.tally.Earned = len(e.tally.Earned), append(e.tally.Earned, chain.Balance{Mint: h.task.Mint})
		}
		e.tally.Earned[i].Units += min(paid, math.MaxUint64-e.tally.Earned[i].Units)
	})
}
