package team

import (
	"context"
	"errors"
	"time"

	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

// Event is an entry of a contract's audit trail.
type Event struct {
	Tenant     string     `json:"tenant"`
	Contract   string     `json:"contract"`
	Seq        int64      `json:"seq"` // from 1, without gaps
	Time       time.Time  `json:"time"`
	Actor      peer.Actor `json:"actor"`
	Type       EventType  `json:"type"`
	Member     string     `json:"member,omitempty"`
	Role       string     `json:"role,omitempty"`
	Checkpoint string     `json:"checkpoint,omitempty"`
	Detail     string     `json:"detail,omitempty"`
}

// EventType is what an [Event] records.
type EventType string

// The types of event. There is a PayoutSettled for each member who is paid.
const (
	ContractCreated     EventType = "contract_created"
	MemberJoined        EventType = "member_joined"
	MemberLeft          EventType = "member_left"
	RoleAssigned        EventType = "role_assigned"
	WalletSet           EventType = "wallet_set"
	RunStarted          EventType = "run_started"
	ContractLaunched    EventType = "contract_launched"
	LaunchRefused       EventType = "launch_refused"
	CheckpointCompleted EventType = "checkpoint_completed"
	CheckpointFailed    EventType = "checkpoint_failed"
	ContractCompleted   EventType = "contract_completed"
	ContractFailed      EventType = "contract_failed"
	ContractCancelled   EventType = "contract_cancelled"
	PayoutFinalized     EventType = "payout_finalized"
	PayoutSettled       EventType = "payout_settled"
)

// Audit returns a contract's whole trail, oldest first.
func (d Desk) Audit(ctx context.Context, id string) (trail []Event, _ error) {
	s, c, err := d.read(ctx, id)
	if err != nil {
		return nil, err
	}
	key := s.key(d.scope.Tenant, c.ID)
	for record, err := range store.Records(ctx, s.store, key, store.Span{}) {
		var e Event
		if err == nil {
			e, err = stored.Decode[Event](key, record.Data)
		}
		if err != nil {
			return nil, err
		}
		trail = append(trail, e)
	}
	return trail, nil
}

// key is that of a contract's document, and of its trail's stream.
func (s *service) key(tenant, id string) string { return s.space.Key("contracts", tenant, id) }

// edit applies f to the contract as it stands, again after a conflict. A contract that does not exist has Version 0.
func (s *service) edit(ctx context.Context, tenant, id string, by peer.Actor, f func(*change) error) (Contract, error) {
	var c change
	err := stored.Update(ctx, s.store, func(batch *store.Batch) error {
		doc, err := stored.Get[Contract](ctx, s.store, s.key(tenant, id))
		if err != nil {
			return err
		}
		doc.Value.ID = id
		c = change{Contract: &doc.Value, tenant: tenant, by: by, batch: batch}
		if err := f(&c); err != nil {
			return err
		}
		return s.save(&c, doc.Version)
	})
	if err != nil {
		return Contract{}, err
	}
	if s.host != nil {
		for _, e := range c.events {
			Changed.Notify(ctx, s.host.Hooks(), e)
		}
	}
	return *c.Contract, nil
}

func (s *service) save(c *change, version int64) error {
	if len(c.events) == 0 {
		return nil
	}
	key := s.key(c.tenant, c.ID)
	errs := []error{stored.Doc[*Contract]{Key: key, Value: c.Contract, Version: version}.Put(c.batch)}
	for _, e := range c.events {
		data, err := stored.Encode(e)
		c.batch.Append(key, e.Seq-1, data)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
