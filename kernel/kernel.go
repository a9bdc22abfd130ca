// Package kernel boots an agent's modules and keeps them: it holds the services
// that they provide, dispatches their hooks, checks their configuration, and
// applies each one's failure policy.
//
// The kernel sorts nothing. It is given the modules in an order that satisfies
// their requirements, which the runtime's graph works out.
package kernel

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/kernel/internal/panics"
)

// Options describe the agent that a [Kernel] runs.
type Options struct {
	Agent   string
	Logger  *slog.Logger // nil discards
	Secrets []secret.Value
}

// Kernel supervises one agent's modules.
type Kernel struct {
	agent   string
	log     *slog.Logger
	secrets secret.Set
	hooks   bus
	slots   slots

	// nodes are in the order of starting. Whoever changes them holds both transition and roster.
	nodes     []*node
	roster    sync.Mutex
	providers map[string]*node // by token

	// transition is held while any module changes state.
	transition sync.Mutex
	// alive ends at Stop, and with it the retries and clean-ups in background.
	alive      context.Context
	end        context.CancelFunc
	background sync.WaitGroup
	// booted is closed once the modules of the start have been told so. Retries wait for it.
	booted chan struct{}
}

// New returns a kernel for modules, each of which comes after those that it requires.
func New(opts Options, modules []module.Module) *Kernel {
	k := &Kernel{agent: opts.Agent, providers: map[string]*node{}, booted: make(chan struct{})}
	k.secrets.Add(opts.Secrets...)
	k.log = redacting(opts.Logger, &k.secrets).With("agent", opts.Agent)
	k.hooks.log = k.log
	k.alive, k.end = context.WithCancel(context.Background())
	for _, m := range modules {
		n := newNode(m)
		k.nodes = append(k.nodes, n)
		for _, key := range n.manifest.Provides {
			k.providers[key.Name()] = n
		}
		k.hooks.guard(n, n.manifest.Guards...)
	}
	return k
}

// Start registers and starts each module in turn. If one whose policy is to
// abort fails, Start stops those before it and returns why.
func (k *Kernel) Start(ctx context.Context) error {
	defer close(k.booted)
	err := k.startAll(ctx)
	if err != nil {
		// The boot's context may be why it failed, and the unwinding must happen anyway.
		unwind, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
		defer cancel()
		return errors.Join(err, k.Stop(unwind))
	}
	module.Booted.Notify(ctx, &k.hooks, k.agent)
	return nil
}

func (k *Kernel) startAll(ctx context.Context) error {
	k.transition.Lock()
	defer k.transition.Unlock()
	for _, n := range k.nodes {
		if err := ctx.Err(); err != nil {
			return fmt.Errorf("starting module %q: %w", n.name(), err)
		}
		if err := k.start(ctx, n); err != nil && n.policy() == module.Abort {
			return fmt.Errorf("starting module %q: %w", n.name(), err)
		}
	}
	for _, n := range k.nodes {
		k.retryIfFailed(n)
	}
	return nil
}

// Stop lets the modules finish their work in hand until ctx ends, and then
// stops them, last started first. A second Stop does nothing.
func (k *Kernel) Stop(ctx context.Context) error {
	k.transition.Lock()
	k.end()
	var errs []error
	for _, n := range slices.Backward(k.nodes) {
		if drainer, ok := n.module.(module.Drainer); ok && n.isActive() {
			errs = append(errs, n.describe("draining", panics.Contain(func() error { return drainer.Drain(ctx) })))
		}
	}
	// Draining may have used ctx up, and files must be closed regardless.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	for _, n := range slices.Backward(k.nodes) {
		if n.isActive() {
			n.set(module.Stopping, nil)
			errs = append(errs, n.describe("stopping", k.release(ctx, n)))
			n.set(module.Stopped, nil)
		}
	}
	k.transition.Unlock()
	k.background.Wait()
	return errors.Join(errs...)
}

// Health reports each module's state, and runs the checks of those that are active.
func (k *Kernel) Health(ctx context.Context) module.Health {
	k.roster.Lock()
	nodes := slices.Clone(k.nodes)
	k.roster.Unlock()
	health := make(module.Health, len(nodes))
	for i, n := range nodes {
		state, err := n.state()
		status := module.Status{Name: n.name(), Version: n.manifest.Version, Ring: n.manifest.Ring.Number(), State: state}
		status.Requires, status.Uses = k.providersOf(n.manifest.Requires), k.providersOf(n.manifest.Uses)
		if checker, ok := n.module.(module.Checker); ok && state == module.Active {
			err = panics.Contain(func() (err error) {
				status.Warnings, err = checker.Check(ctx)
				return err
			})
		}
		if err != nil {
			status.Error = k.secrets.Redact(err.Error())
		}
		health[i] = status
	}
	return health
}

func (k *Kernel) providersOf(keys []module.Key) (names []string) {
	for _, key := range keys {
		if n := k.providers[key.Name()]; n != nil && !slices.Contains(names, n.name()) {
			names = append(names, n.name())
		}
	}
	return names
}

// Resolve returns what an active module provides under token.
func Resolve[T any](k *Kernel, token module.Token[T]) (T, error) {
	outsider := &node{manifest: module.Manifest{Uses: []module.Key{token}}}
	return token.Resolve(&host{kernel: k, node: outsider})
}
