package x402

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

const (
	traceJob = "x402-trace"
	// signingTime is how long a payment that has not been signed yet may still be.
	signingTime = 5 * time.Minute
	mostListed  = 50
)

// State is what has become of a payment. An Unknown one counts against the cap.
type State string

// The states.
const (
	Unknown State = "unknown"
	Settled State = "settled"
	Failed  State = "failed"
)

// Payment is an entry of the ledger.
type Payment struct {
	Time      time.Time     `json:"time"`
	Caller    string        `json:"caller,omitempty"`
	URL       string        `json:"url,omitempty"` // without its query; empty for a direct payment
	Payee     chain.Address `json:"payee"`
	Mint      chain.Address `json:"mint,omitempty"`
	Units     uint64        `json:"units,string"`
	Memo      string        `json:"memo,omitempty"`
	State     State         `json:"state"`
	Signature string        `json:"signature,omitempty"`
	Detail    string        `json:"detail,omitempty"`
}

// entry is a Payment as it is stored.
type entry struct {
	Payment
	// Signed means that the wallet knows of it, and so that the wallet's silence is a failure.
	Signed bool        `json:"signed,omitempty"`
	Header http.Header `json:"header,omitempty"` // which pays, and can be shown again
}

// reference names an entry, and its write in the wallet.
type reference struct {
	Tenant string `json:"tenant"`
	ID     string `json:"id"`
}

// intentOf names a payment by the given key, or else by the tool call that ctx belongs to and what is paid for.
func intentOf(ctx context.Context, key string, what any) (chain.Intent, reference) {
	in := chain.IntentOf(ctx, 0)
	if key == "" {
		key = cmp.Or(in.Key, rand.Text()) + string(marshal(what))
	}
	ref := reference{cmp.Or(in.Tenant, identity.DefaultTenant), chain.HashOf([]byte(key)).String()}
	in.Tenant, in.Key = ref.Tenant, ref.intent().Key
	return in, ref
}

func (r reference) intent() chain.Intent {
	return chain.Intent{Scope: identity.Scope{Tenant: r.Tenant}, Key: name + "/" + r.ID}
}

func (b *buyer) entry(ctx context.Context, r reference) (stored.Doc[entry], error) {
	return stored.Get[entry](ctx, b.store, b.space.Key("payments", r.Tenant, r.ID))
}

// spending is one mint's, by the start of each period. It counts until that period's end is 24 hours old.
type spending map[int64]uint64

const period = 10 * time.Minute

// count changes the total of p's period.
func (b *buyer) count(ctx context.Context, batch *store.Batch, p Payment, change func(inPeriod, inDay uint64) (uint64, error)) error {
	doc, err := stored.Get[spending](ctx, b.store, b.space.Key("spent", cmp.Or(string(p.Mint), "SOL")))
	if err != nil {
		return err
	}
	maps.DeleteFunc(doc.Value, func(from int64, _ uint64) bool { return time.Since(time.Unix(from, 0)) >= 24*time.Hour+period })
	var day uint64
	for _, units := range doc.Value {
		day += min(units, math.MaxUint64-day)
	}
	if doc.Value == nil {
		doc.Value = spending{}
	}
	from := p.Time.Truncate(period).Unix()
	if doc.Value[from], err = change(doc.Value[from], day); err != nil {
		return err
	}
	return doc.Put(batch)
}

// open writes p in the ledger and counts it against its cap, before anything is signed. An entry that has not failed is returned as it is.
func (b *buyer) open(ctx context.Context, r reference, p Payment, limit Cap) (e entry, _ error) {
	err := stored.Update(ctx, b.store, func(batch *store.Batch) error {
		doc, err := b.entry(ctx, r)
		switch e = doc.Value; {
		case err != nil:
			return err
		case doc.Exists() && e.State != Failed && (e.Payee != p.Payee || e.Mint != p.Mint || e.Units != p.Units):
			return fmt.Errorf("%w: it belongs to a payment of %d to %s", chain.ErrKeyReused, e.Units, e.Payee)
		case doc.Exists() && e.State != Failed:
			return nil
		case p.Units > limit.PerPayment:
			return fmt.Errorf("%w: it costs %d, and one payment may be %d", chain.ErrOverCap, p.Units, limit.PerPayment)
		}
		if doc.Exists() {
			batch.Delete(b.place(r, e.Time), store.AnyVersion)
		}
		p.Time, p.State = time.Now().UTC(), Unknown
		e = entry{Payment: p}
		doc.Value = e
		b.scheduler.Put(batch, schedule.Job{Kind: traceJob, ID: r.ID + "/" + r.Tenant, At: p.Time.Add(b.cfg.Poll)})
		return errors.Join(doc.Put(batch), stored.Unread(b.place(r, p.Time), r).Put(batch), b.count(ctx, batch, p, func(inPeriod, inDay uint64) (uint64, error) {
			if left := limit.PerDay - min(limit.PerDay, inDay); p.Units > left {
				return 0, fmt.Errorf("%w: it costs %d, and %d is left of the day's %d", chain.ErrOverCap, p.Units, left, limit.PerDay)
			}
			return inPeriod + p.Units, nil
		}))
	})
	return e, err
}

// place sorts the newest first.
func (b *buyer) place(r reference, at time.Time) string {
	return b.space.Key("latest", r.Tenant, fmt.Sprintf("%019d.%s", math.MaxInt64-at.UnixNano(), r.ID))
}

// edit changes an entry, and keeps the day's count in step with whether it has failed. It goes on if ctx ends.
func (b *buyer) edit(ctx context.Context, r reference, change func(*entry)) (e entry, _ error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	err := stored.Update(ctx, b.store, func(batch *store.Batch) error {
		doc, err := b.entry(ctx, r)
		if e = doc.Value; err != nil || !doc.Exists() || e.State == Settled {
			return err
		}
		counted := e.State != Failed
		change(&doc.Value)
		if e = doc.Value; counted == (e.State != Failed) {
			return doc.Put(batch)
		}
		return errors.Join(doc.Put(batch), b.count(ctx, batch, e.Payment, func(inPeriod, _ uint64) (uint64, error) {
			if counted {
				return inPeriod - min(inPeriod, e.Units), nil
			}
			return inPeriod + min(e.Units, math.MaxUint64-inPeriod), nil
		}))
	})
	return e, err
}

// conclude records what the wallet has said of a write.
func (b *buyer) conclude(ctx context.Context, r reference, receipt chain.Receipt, failure error) (entry, error) {
	return b.edit(ctx, r, func(e *entry) {
		switch {
		case failure == nil:
			e.State, e.Signature, e.Detail = Settled, receipt.Signature, ""
		case errors.Is(failure, chain.ErrOutcomeUnknown):
			e.Signed = true
		default:
			e.State, e.Detail, e.Header = Failed, failure.Error(), nil
		}
	})
}

// trace asks the chain, and never takes a seller's word. It signs nothing.
func (b *buyer) trace(ctx context.Context, r reference) (entry, error) {
	doc, err := b.entry(ctx, r)
	if err != nil || doc.Value.State != Unknown {
		return doc.Value, err
	}
	receipt, err := b.cheques.Trace(ctx, r.intent())
	if errors.Is(err, chain.ErrOutcomeUnknown) || err != nil && !doc.Value.Signed && time.Since(doc.Value.Time) < signingTime {
		return doc.Value, nil
	}
	return b.conclude(ctx, r, receipt, err)
}

func (b *buyer) watch(ctx context.Context, job string) (again time.Time, _ error) {
	id, tenant, _ := strings.Cut(job, "/")
	e, err := b.trace(ctx, reference{tenant, id})
	if e.State == Unknown {
		again = time.Now().Add(max(b.cfg.Poll, time.Since(e.Time)/10))
	}
	return again, err
}

// Payments lists a tenant's latest 50, newest first. The default tenant is "".
func (b *Buyer) Payments(ctx context.Context, tenant string) ([]Payment, error) {
	s, err := b.live.Get(name)
	if err != nil {
		return nil, err
	}
	return s.payments(ctx, cmp.Or(tenant, identity.DefaultTenant), identity.Caller{Roles: []string{identity.RoleRead}})
}

// payments are the caller's own, or for an operator all.
func (b *buyer) payments(ctx context.Context, tenant string, by identity.Caller) ([]Payment, error) {
	list, sifted := []Payment{}, 0
	for place, err := range stored.All[reference](ctx, b.store, b.space.Sub("latest", tenant).All()) {
		if sifted++; err != nil || len(list) == mostListed || sifted > 20*mostListed {
			return list, err
		}
		doc, err := b.entry(ctx, place.Value)
		if err != nil {
			return nil, err
		}
		if doc.Value.Caller == by.ID || by.Holds(identity.RoleRead) {
			list = append(list, doc.Value.Payment)
		}
	}
	return list, nil
}
