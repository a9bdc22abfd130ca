package adapter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/agenc-go/agenc/channels"
	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
)

// New returns the module of a platform.
func New(spec Spec, platform Platform) channels.Module {
	spec.Options.MaxAttachmentBytes = cmp.Or(spec.Options.MaxAttachmentBytes, 20<<20)
	return &adapter{Spec: spec, platform: platform}
}

type adapter struct {
	Spec
	platform Platform
	live     module.Live[link]
}

// link is an adapter while its agent runs.
type link struct {
	*adapter
	host      module.Host
	log       *slog.Logger
	hub       channel.Hub
	store     store.Store
	scheduler schedule.Scheduler
	space     store.Space
	started   time.Time

	account   atomic.Pointer[string] // nil until the platform has named it
	trouble   atomic.Pointer[error]  // why there is no connection
	attempt   atomic.Pointer[attempt]
	rejected  chan error
	dropped   atomic.Int64 // messages that found their chat's queue full
	strangers strangers
	typing    typing
	pacer     *pacer
	held      *semaphore.Weighted // the bytes of attachments
}

func (a *adapter) Manifest() module.Manifest {
	return module.Manifest{
		Name:     channel.ModuleName(a.Name),
		Requires: []module.Key{channel.HubToken, store.Token, schedule.Token},
		Config:   a.Config,
	}
}

func (a *adapter) Register(_ context.Context, host module.Host) error {
	l := &link{
		adapter: a, host: host, log: host.Logger(), space: store.SpaceOf(host), started: time.Now(),
		rejected: make(chan error, 1), pacer: newPacer(a.Pace), held: semaphore.NewWeighted(heldBytes),
	}
	if err := errors.Join(channel.HubToken.Into(host, &l.hub), store.Token.Into(host, &l.store), schedule.Token.Into(host, &l.scheduler)); err != nil {
		return err
	}
	if err := a.live.Begin(host, l); err != nil {
		return err
	}
	host.Secrets().Add(a.Secrets...)
	// No message is passed on before every module has added its hooks.
	booted := module.Booted.Observe(host.Module(), func(context.Context, string) error {
		host.Go("connecting", l.run)
		return nil
	})
	return errors.Join(channel.Channels.Add(host, channel.Channel(sender{l})), gateway.Webhooks.Add(host, l.webhooks()...), host.On(booted))
}

func (l *link) webhooks() []gateway.Webhook {
	hooked, ok := l.platform.(Webhooked)
	if !ok {
		return nil
	}
	hooks := hooked.Webhooks(&Intake{link: l})
	for i, hook := range hooks {
		hooks[i].Handle = func(ctx context.Context, w http.ResponseWriter, r *http.Request, body []byte) error {
			if l.account.Load() == nil {
				http.Error(w, "the channel is connecting", http.StatusServiceUnavailable)
				return nil
			}
			return hook.Handle(ctx, w, r, body)
		}
	}
	return hooks
}

func (a *adapter) Check(context.Context) (warnings []string, err error) {
	l, _ := a.live.Get(a.Name) // without an agent there is nothing to warn of
	if l == nil {
		return nil, nil
	}
	if !a.Options.Open && len(a.Senders)+len(a.Rooms) == 0 {
		warnings = append(warnings, "nobody is listed, so nobody is answered: the log names those who write")
	}
	if dropped := l.dropped.Load(); dropped > 0 {
		warnings = append(warnings, fmt.Sprintf("%d messages were dropped, since %d already waited in their chat", dropped, queueLength))
	}
	if trouble := l.trouble.Load(); trouble != nil {
		return warnings, fmt.Errorf("not connected, and trying again: %w", *trouble)
	}
	if l.attempt.Load().isPending() {
		warnings = append(warnings, "it is connecting")
	}
	return warnings, nil
}

func (a *adapter) Probe(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	account, err := a.platform.Identify(ctx)
	if err != nil {
		var secrets secret.Set
		secrets.Add(a.Secrets...)
		return "", errors.New(secrets.Redact(connecting(err).Error()))
	}
	return account, nil
}
