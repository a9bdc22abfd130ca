package chat

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
)

// Post implements [channel.Hub]. Each address is tried once, and one without a To is its channel's default.
func (h *Hub) Post(ctx context.Context, text string, to ...run.Address) []channel.Delivery {
	cfg := h.settings.Load().Proactive
	if len(to) == 0 {
		to = nil
		for _, name := range slices.Sorted(maps.Keys(cfg.Targets)) {
			to = append(to, run.Address{Channel: name})
		}
	}
	s, stopped := h.running.Get(name)
	health := sync.OnceValue(func() module.Health { return s.host.Health(ctx) })
	deliveries := make([]channel.Delivery, len(to))
	var sending sync.WaitGroup
	for i, address := range to {
		d := &deliveries[i]
		d.To = run.Address{Channel: address.Channel, To: cmp.Or(address.To, cfg.Targets[address.Channel])}
		switch {
		case stopped != nil:
			d.Error = stopped.Error()
		case d.To.To == "":
			d.Skipped = "the channel has no default target"
		case cfg.QuietHours.Contains(time.Now()):
			d.Skipped = "quiet hours"
		default:
			sending.Go(func() { s.post(ctx, d, text, health()) })
		}
	}
	sending.Wait()
	return deliveries
}

func (h *hub) post(ctx context.Context, d *channel.Delivery, text string, health module.Health) {
	redact := h.host.Secrets().Redact
	for owner, to := range channel.Channels.Of(h.host).All {
		if to.Name() != d.To.Channel {
			continue
		}
		if status := health.Module(owner); status.State != module.Active || status.Error != "" {
			d.Skipped = "the channel is unhealthy: " + cmp.Or(status.Error, string(status.State))
		} else if err := h.send(ctx, to, channel.Outbound{ID: rand.Text(), To: d.To.To, Text: redact(text)}); err != nil {
			d.Error = redact(err.Error())
		} else {
			d.Sent = true
		}
		return
	}
	d.Skipped = "the channel is not running"
}
