package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/metric"
	"github.com/agenc-go/agenc/core/outbox"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/kernel/internal/panics"
)

const (
	sendTime = 5 * time.Minute // for a long reply in many pieces, under a rate limit
	saveTime = 5 * time.Second
	// absence is how long a reply waits for a channel that is not running.
	absence = 24 * time.Hour
)

var sent = &metric.Metric{Name: "chat_sends_total", Help: "Attempts to send to a channel.", Labels: []string{"channel", "outcome"}}

// tell puts the hub's own reply in the outbox, where it waits only for others of its kind to that chat.
func (h *hub) tell(ctx context.Context, m *message, text string) error {
	letter := outbox.Letter{
		Scope: identity.Scope{Tenant: m.Tenant, Session: "chat:" + digest(m.Channel, m.ReplyTo)}, To: m.address(), Stop: run.Completed, Answer: text,
	}
	err := stored.Update(ctx, h.store, func(batch *store.Batch) error {
		last, err := stored.Get[int64](ctx, h.store, h.space.Key("told", letter.Tenant, letter.Session))
		if err != nil {
			return err
		}
		// From the clock, so that no Outbound.ID comes again once the count has expired.
		letter.Seq = max(last.Value+1, time.Now().UnixMilli())
		last.Value = letter.Seq
		return errors.Join(last.PutFor(batch, idsKept), h.outbox.Put(batch, letter))
	})
	if err == nil {
		h.scheduler.Dispatch(letter.Job(), nil)
	}
	return err
}

// attempts is how a letter has fared.
type attempts struct {
	Since    time.Time `json:"since"`
	Failures int       `json:"failures,omitempty"`
	// Next holds the backoff against other replicas, and against a new letter that wakes the job early.
	Next time.Time `json:"next,omitzero"`
	// Sending is set during a send. Whoever finds it so cannot know whether that arrived.
	Sending bool `json:"sending,omitempty"`
}

// deliver sends a session's letters, each chat's in order. After an error the Scheduler calls it again.
func (h *hub) deliver(ctx context.Context, claim *schedule.Claim) (failed error) {
	heldUp := map[run.Address]bool{}
	for letter, err := range h.outbox.Letters(ctx, h.store, claim.Job.ID) {
		if err != nil {
			return err
		}
		if heldUp[letter.To] {
			continue
		}
		d := delivery{hub: h, lease: claim.Lease, letter: letter}
		if err := d.attempt(ctx); err != nil {
			heldUp[letter.To], failed = true, errors.Join(failed, err)
		}
	}
	return failed
}

type delivery struct {
	*hub
	lease  store.Lease
	letter outbox.Letter
	out    channel.Outbound
	tried  stored.Doc[attempts]
}

// attempt returns nil once the letter is out of the outbox, delivered or not.
func (d *delivery) attempt(ctx context.Context) (err error) {
	l := d.letter
	if err := d.compose(ctx); err != nil {
		return err
	}
	if d.tried, err = stored.Get[attempts](ctx, d.store, d.space.Key("attempts", d.out.ID)); err != nil {
		return err
	}
	asked, err := d.wasAsked(ctx)
	if err != nil {
		return err
	}
	tried := &d.tried.Value
	d.tried.Version, tried.Since = store.AnyVersion, cmp.Or(tried.Since, time.Now()) // the lease keeps other writers out
	to, running := channel.Channels.Of(d.host).Find(l.To.Channel)
	switch absent := fmt.Errorf("the channel %s is not running", l.To.Channel); {
	case d.out.Text == "", asked && !tried.Sending:
		return d.finish(ctx, nil)
	case !running && time.Since(tried.Since) >= absence:
		return d.finish(ctx, absent)
	case !running:
		return cmp.Or(d.commit(ctx, d.tried.Put), absent)
	case time.Now().Before(tried.Next):
		return fmt.Errorf("the last send to %s failed, and the next is not due", l.To.Channel)
	case tried.Sending && !dropsDuplicates(to):
		return d.finish(ctx, fmt.Errorf("its send was interrupted: %w", channel.ErrUnclear))
	}
	d.attach(ctx, to)
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := d.note(ctx, true); err != nil {
		// That write may have happened, and would pass for a send.
		return errors.Join(err, d.note(ctx, false))
	}
	err = d.send(ctx, to, d.out)
	if ctx.Err() == nil { // a stop is not the platform's failure
		tried.Next = time.Now().Add(min(time.Second<<min(tried.Failures, 6), time.Minute))
		tried.Failures++
	}
	if err == nil || errors.Is(err, channel.ErrUndeliverable) || errors.Is(err, channel.ErrUnclear) && !dropsDuplicates(to) ||
		tried.Failures >= cmp.Or(d.settings.Load().SendAttempts, 20) {
		return d.finish(ctx, err)
	}
	return errors.Join(err, d.note(ctx, false))
}

func dropsDuplicates(to channel.Channel) bool {
	able, ok := to.(channel.Deduplicator)
	return ok && able.DropsDuplicates()
}

// compose leaves the text empty if there is nothing to say.
func (d *delivery) compose(ctx context.Context) (err error) {
	l := d.letter
	d.out = channel.Outbound{ID: digest(d.host.Agent(), l.Tenant, l.Session, l.Run, strconv.FormatInt(l.Seq, 10)), To: l.To.To}
	switch l.Stop {
	case run.Completed:
		d.out.Text = l.Answer
	case run.Cancelled: // by the person's own command or next message
	case "":
		d.out.Approvals, err = d.waiting(ctx, l.Tenant, idsOf(l.Approvals))
		d.out.Text = question(d.out.Approvals)
	default:
		d.out.Text = fmt.Sprintf("I could not finish (%s): %s", l.Stop, l.Detail)
	}
	return err
}

// attach lets modules add files, such as speech, to a run's answer.
func (d *delivery) attach(ctx context.Context, to channel.Channel) {
	carrier, ok := to.(channel.Carrier)
	if !ok || d.letter.Run == "" || d.letter.Stop != run.Completed {
		return
	}
	reply := channel.Reply{Scope: d.letter.Scope, Channel: carrier, Outbound: d.out}
	if err := channel.Sending.Fire(ctx, d.host.Hooks(), &reply); err != nil {
		d.host.Logger().WarnContext(ctx, "a reply goes without its files", "channel", to.Name(), "error", err)
		return
	}
	d.out.Files = reply.Files
}

// wasAsked reports whether the chat has seen all of the letter's questions, which a run asks again after each answer to one.
func (d *delivery) wasAsked(ctx context.Context) (bool, error) {
	if len(d.out.Approvals) == 0 {
		return false, nil
	}
	seen, err := stored.Get[[]string](ctx, d.store, d.questionKey(d.letter.Tenant, d.letter.To, d.letter.Caller.ID))
	return !slices.ContainsFunc(d.out.Approvals, func(a run.Approval) bool { return !slices.Contains(seen.Value, a.ID) }), err
}

func idsOf(approvals []run.Approval) (ids []string) {
	for _, a := range approvals {
		ids = append(ids, a.ID)
	}
	return ids
}

// note records that a send begins, or has failed. A question counts as asked
// from the beginning, since its answer may come before the send returns.
func (d *delivery) note(ctx context.Context, sending bool) error {
	d.tried.Value.Sending = sending
	return d.commit(ctx, func(batch *store.Batch) error { return errors.Join(d.tried.Put(batch), d.noteQuestion(batch, sending)) })
}

func (d *delivery) noteQuestion(batch *store.Batch, asked bool) error {
	doc := stored.Unread(d.questionKey(d.letter.Tenant, d.letter.To, d.letter.Caller.ID), idsOf(d.out.Approvals))
	switch {
	case len(doc.Value) == 0:
	case asked:
		return doc.PutFor(batch, questionsKept)
	default:
		doc.Delete(batch)
	}
	return nil
}

func (d *delivery) finish(ctx context.Context, failure error) error {
	if l := d.letter; failure != nil {
		d.lost.Add(1)
		d.host.Logger().ErrorContext(ctx, "a reply is given up", "channel", l.To.Channel, "tenant", l.Tenant, "session", l.Session, "error", failure)
	}
	return d.commit(ctx, func(batch *store.Batch) error {
		d.outbox.Delete(batch, d.letter)
		batch.Delete(d.tried.Key, store.AnyVersion)
		return d.noteQuestion(batch, failure == nil || errors.Is(failure, channel.ErrUnclear))
	})
}

// commit goes on during a stop, or how a send ended would be lost.
func (d *delivery) commit(ctx context.Context, fill func(*store.Batch) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTime)
	defer cancel()
	batch := store.Batch{Fence: d.lease}
	if err := fill(&batch); err != nil {
		return err
	}
	return d.store.Commit(ctx, &batch)
}

func (h *hub) send(ctx context.Context, to channel.Channel, out channel.Outbound) error {
	ctx, cancel := context.WithTimeout(ctx, sendTime)
	defer cancel()
	err := panics.Contain(func() error { return to.Send(ctx, out) })
	if err != nil {
		sent.Record(ctx, h.host.Hooks(), 1, to.Name(), "failed")
		return fmt.Errorf("sending to %s: %w", to.Name(), err)
	}
	sent.Record(ctx, h.host.Hooks(), 1, to.Name(), "sent")
	return nil
}
