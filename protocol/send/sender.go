package send

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
	"github.com/agenc-go/agenc/protocol/node"
	"github.com/agenc-go/agenc/protocol/program"
)

// mostSignings is how many transactions one call may see expire.
const mostSignings = 3

// ErrExpired means that a transaction never landed, and now never can. Its key may be used again.
var ErrExpired = errors.New("the transaction expired before it landed")

// Config is what a [Sender] works with.
type Config struct {
	Node *node.Pool
	// Store remembers each write under Space. Senders that share both share their keys and daily caps.
	Store   store.Store
	Space   store.Space
	Program program.Deployment
	// Gate returns the policy. If it is nil or returns module.ErrNotProvided there is none; any other error denies.
	Gate  func() (action.Gate, error)
	Hooks hook.Bus // may be nil
	Limits
}

// Sender makes each write take effect at most once. It is safe for concurrent use, and has no goroutine to stop.
type Sender struct {
	config Config
	nodes  *rpcpool.Pool
	// turns spare callers in one process the work of racing. Safety rests on the Store's versions alone.
	turns turns
}

// New returns a Sender. It reads nothing yet.
func New(c Config) *Sender {
	c.Limits = c.withDefaults()
	return &Sender{config: c, nodes: (*rpcpool.Pool)(c.Node)}
}

// Send makes a write, or sees through the one that its key already names.
// After [chain.ErrOutcomeUnknown], ask again with the same key.
func (s *Sender) Send(ctx context.Context, o Order) (chain.Receipt, error) {
	if o.Plan == nil {
		return chain.Receipt{}, fmt.Errorf("%w order: it has no Plan", chain.ErrInvalid)
	}
	return s.send(ctx, request{o.Intent, o.Name, o.Terms, func(ctx context.Context) (*draft, error) {
		plan, err := o.Plan(ctx)
		if err != nil {
			return nil, err
		}
		return s.compile(plan)
	}})
}

// request is an [Order], or a foreign transaction.
type request struct {
	chain.Intent
	name  string
	terms []byte
	draft func(context.Context) (*draft, error)
}

func (s *Sender) send(ctx context.Context, r request) (chain.Receipt, error) {
	r.Tenant = tenantOf(r.Scope)
	if r.DryRun {
		return s.dryRun(ctx, r)
	}
	if r.Key == "" {
		return chain.Receipt{}, fmt.Errorf("%w intent: a write needs a key, which makes it safe to repeat", chain.ErrInvalid)
	}
	release, err := s.turns.take(ctx, s.recordKey(r.Tenant, r.Key))
	if err != nil {
		return chain.Receipt{}, unknown(r.Key, err)
	}
	defer release()

	// An error is returned only when the key is then seen to be free: a replica
	// may have used it meanwhile, and that may be the very cause of the error.
	var failure error
	for signings := 0; ; {
		w, err := s.lookUp(ctx, r)
		switch {
		case err != nil:
			return chain.Receipt{}, errors.Join(err, unsure(failure))
		case w != nil && w.landed():
			return s.replay(ctx, w)
		case w != nil:
			receipt, err := s.seeThrough(ctx, w)
			if err == nil || errors.Is(err, chain.ErrOutcomeUnknown) {
				return receipt, err
			}
			if failure = err; errors.Is(err, ErrExpired) && signings < mostSignings {
				failure = nil
			}
		case failure != nil:
			return chain.Receipt{}, failure
		default:
			signings++
			if failure = s.begin(ctx, r); errors.Is(failure, chain.ErrOutcomeUnknown) {
				return chain.Receipt{}, failure
			}
		}
	}
}

// replay returns the receipt of a write that has landed, unless a node says
// that this is another cluster: a payment on devnet must not pass for one on mainnet.
func (s *Sender) replay(ctx context.Context, w *record) (chain.Receipt, error) {
	cluster, err := s.nodes.RPC().GetGenesisHash(ctx)
	switch {
	case err != nil:
	case cluster != w.Cluster:
		return chain.Receipt{}, fmt.Errorf("%w: %q belongs to a %s on another cluster, so give each cluster a Store of its own", chain.ErrKeyReused, w.Key, w.Name)
	default:
		s.nodes.Saw(w.Receipt.Slot)
	}
	return w.Receipt, nil
}

// begin takes a write as far as the Store, from where anyone can see it through.
func (s *Sender) begin(ctx context.Context, r request) error {
	d, err := s.prepare(ctx, r)
	if err != nil {
		return err
	}
	gate, err := s.gate()
	if err != nil {
		return err
	}
	act := d.action(r)
	if err := gate.Admit(ctx, act); err != nil {
		return err
	}
	w, err := s.sign(ctx, r, d)
	if err == nil {
		err = s.keep(ctx, w)
	}
	if err != nil && !errors.Is(err, chain.ErrOutcomeUnknown) {
		return errors.Join(err, gate.Refund(context.WithoutCancel(ctx), act))
	}
	return err
}

// prepare drafts and simulates a write, and holds it to the caps.
func (s *Sender) prepare(ctx context.Context, r request) (*draft, error) {
	if err := s.config.Validate(); err != nil {
		return nil, err
	}
	d, err := r.draft(ctx)
	if err != nil {
		return nil, err
	}
	if d.cheque == nil { // which is one transfer of our own making
		if err := s.simulate(ctx, d); err != nil {
			return nil, fmt.Errorf("%s: %w", r.name, err)
		}
	}
	return d, s.checkCaps(ctx, d)
}

func (s *Sender) dryRun(ctx context.Context, r request) (chain.Receipt, error) {
	if r.Key != "" {
		switch w, err := s.lookUp(ctx, r); {
		case err != nil:
			return chain.Receipt{}, err
		case w != nil && w.landed():
			return s.replay(ctx, w)
		case w != nil:
			return chain.Receipt{}, unknown(r.Key, errors.New("it is in flight, and a dry run sends nothing"))
		}
	}
	d, err := s.prepare(ctx, r)
	if err != nil {
		return chain.Receipt{}, err
	}
	gate, err := s.gate()
	if err != nil {
		return chain.Receipt{}, err
	}
	switch decision, err := gate.Check(ctx, d.action(r)); {
	case err != nil:
		return chain.Receipt{}, err
	case !decision.Allowed:
		return chain.Receipt{}, &action.Denial{Decision: decision}
	}
	receipt := d.receipt()
	receipt.DryRun = true
	return receipt, nil
}

// unknown keeps its cause for errors.Is only if that is the caller's context,
// since any named error would claim that the write had no effect.
func unknown(key string, cause error) error {
	return fmt.Errorf("%w: ask again with the key %q: %w", chain.ErrOutcomeUnknown, key, unsure(cause))
}

func unsure(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return errors.New(err.Error())
}

// turns lets one caller at a time work under each name.
type turns struct{ taken sync.Map }

func (t *turns) take(ctx context.Context, name string) (release func(), _ error) {
	mine := make(chan struct{})
	for {
		other, taken := t.taken.LoadOrStore(name, mine)
		if !taken {
			return func() { t.taken.Delete(name); close(mine) }, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
