package recall

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

// proposalTime is how long a proposal waits for a decision.
const proposalTime = 30 * day

// Proposal is an extracted fact that may go into MEMORY.md, where everyone in its tenant would see it.
type Proposal struct {
	Fact
	ID      string    `json:"id"`
	Session string    `json:"session"` // its source
	At      time.Time `json:"at"`
}

func (s *service) propose(batch *store.Batch, in *intake, facts []Fact) error {
	if s.config.Workspace == "" {
		return nil
	}
	for i, f := range facts {
		id := store.Space("").Key(in.scope.Session, in.id+strconv.Itoa(i))
		data, err := stored.Encode(Proposal{f, id, in.scope.Session, in.at})
		if err != nil {
			return err
		}
		batch.PutFor(string(s.keys.proposals(in.scope.Tenant))+id, store.AnyVersion, data, proposalTime)
	}
	return nil
}

// Proposals returns the facts that wait for [Memory.Accept] or [Memory.Reject].
func (m *Memory) Proposals(ctx context.Context, tenant string) (proposals []Proposal, err error) {
	s, err := m.live.Get(name)
	if err != nil {
		return nil, err
	}
	for doc, err := range stored.All[Proposal](ctx, s.store, s.keys.proposals(tenant).All()) {
		if err != nil {
			return nil, err
		}
		proposals = append(proposals, doc.Value)
	}
	return proposals, nil
}

// Accept moves a proposal into the tenant's MEMORY.md, which no forgetting touches.
func (m *Memory) Accept(ctx context.Context, tenant, id string) error {
	files, err := m.Workspace(tenant)
	if err != nil {
		return err
	}
	return m.settle(ctx, tenant, id, files.AddFact)
}

// Reject drops a proposal. The fact stays in the memory of whoever said it.
func (m *Memory) Reject(ctx context.Context, tenant, id string) error {
	return m.settle(ctx, tenant, id, func(string) error { return nil })
}

func (m *Memory) settle(ctx context.Context, tenant, id string, use func(fact string) error) error {
	s, err := m.live.Get(name)
	if err != nil {
		return err
	}
	return stored.Update(ctx, s.store, func(batch *store.Batch) error {
		doc, err := stored.Get[Proposal](ctx, s.store, string(s.keys.proposals(tenant))+strings.TrimSpace(id))
		if err != nil {
			return err
		}
		if !doc.Exists() {
			return fmt.Errorf("proposal %q: %w", id, store.ErrNotFound)
		}
		batch.Delete(doc.Key, store.AnyVersion)
		return use(doc.Value.Text)
	})
}
