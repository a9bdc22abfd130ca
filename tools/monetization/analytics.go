package monetization

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/skills"
)

const keptEvents = 10_000

// event is a payment if it has Revenue, and otherwise a use.
type event struct {
	At      time.Time      `json:"at"`
	Agent   string         `json:"agent,omitempty"` // a digest, since it is only counted
	Failed  bool           `json:"failed,omitempty"`
	Took    time.Duration  `json:"took,omitempty"`
	Revenue *chain.Balance `json:"revenue,omitempty"`
}

// Stats sum up a skill's last 10,000 uses and payments, over all tenants.
type Stats struct {
	Skill        string
	Calls        int     // of its tools, and loads of its text
	SuccessRate  float64 // up to 1
	MeanDuration time.Duration
	Agents       int                      // distinct callers
	Revenue      map[chain.Address]uint64 // in base units, by mint; it stops at the largest uint64
}

func (b *books) stats(ctx context.Context, skill string) (Stats, error) {
	skill, _, err := b.plan(skill)
	if err != nil {
		return Stats{}, err
	}
	records, err := b.db.Read(ctx, b.events(skill), store.Span{Backward: true, Limit: keptEvents})
	if err != nil {
		return Stats{}, err
	}
	s, agents := Stats{Skill: skill, Revenue: map[chain.Address]uint64{}}, map[string]bool{}
	for _, each := range records {
		e, err := stored.Decode[event](b.events(skill), each.Data)
		if err != nil {
			return Stats{}, err
		}
		if paid := e.Revenue; paid != nil {
			s.Revenue[paid.Mint] += min(paid.Units, math.MaxUint64-s.Revenue[paid.Mint])
			continue
		}
		s.Calls, s.MeanDuration, agents[e.Agent] = s.Calls+1, s.MeanDuration+e.Took, true
		if !e.Failed {
			s.SuccessRate++
		}
	}
	calls := max(s.Calls, 1)
	s.Agents, s.SuccessRate, s.MeanDuration = len(agents), s.SuccessRate/float64(calls), s.MeanDuration/time.Duration(calls)
	return s, nil
}

func (b *books) top(ctx context.Context, n int) (top []Stats, _ error) {
	for _, skill := range b.cfg.skills() {
		s, err := b.stats(ctx, skill)
		if err != nil {
			return nil, err
		}
		top = append(top, s)
	}
	slices.SortStableFunc(top, func(a, b Stats) int { return cmp.Compare(b.Calls, a.Calls) })
	return top[:min(len(top), max(n, 0))], nil
}

func (b *books) events(skill string) string { return b.space.Key("events", skill) }

// note adds e to batch, and drops what it pushes out.
func (b *books) note(ctx context.Context, batch *store.Batch, skill string, e event) error {
	record, err := stored.Encode(e)
	if err != nil {
		return err
	}
	last, err := b.db.Read(ctx, b.events(skill), store.Span{Backward: true, Limit: 1})
	batch.Append(b.events(skill), store.AnyVersion, record)
	if len(last) > 0 && last[0].Seq >= keptEvents {
		batch.Trim(b.events(skill), last[0].Seq+2-keptEvents)
	}
	return err
}

func (b *books) count(ctx context.Context, by identity.Scope, skill string, e event) error {
	var batch store.Batch
	e.At, e.Agent = time.Now(), chain.HashOf([]byte(b.space.Key(by.Tenant, by.Caller.ID))).String()[:16]
	if err := b.note(ctx, &batch, skill, e); err != nil {
		return err
	}
	return b.db.Commit(ctx, &batch)
}

func (b *books) countCall(ctx context.Context, o tool.Outcome) (err error) {
	for _, skill := range b.skillsOf(o.Tool) {
		if o.Started {
			err = errors.Join(err, b.count(ctx, o.Scope, skill, event{Failed: o.Result.IsError, Took: o.Duration}))
		}
	}
	return err
}

func (b *books) countText(ctx context.Context, use skills.Use) error {
	if skill, _, err := b.plan(use.Skill); err == nil {
		return b.count(ctx, use.Scope, skill, event{})
	}
	return nil
}
