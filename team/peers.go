package team

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/store"
)

// What a member on another daemon may ask.
const (
	getKind    = "team.get"
	reportKind = "team.report"
)

// Collaborator is the one role of a team that is formed through the social module.
const Collaborator = "collaborator"

// Form implements [peer.Teams].
func (s *service) Form(batch *store.Batch, creator peer.Actor, title, payout string, needs chain.Capabilities, members []chain.Agent) (string, error) {
	t := Template{Title: title, Payout: Mode(payout), Registered: true, Roles: []Role{{ID: Collaborator, Needs: needs, Max: len(members)}}}
	if t.Payout != Milestone {
		t.Roles[0].Share = Whole
	}
	for i, agent := range members {
		id := tidy(string(agent.Address))
		checkpoint := Checkpoint{ID: id, Label: "Part " + strconv.Itoa(i+1), Role: Collaborator, Member: id}
		if t.Payout == Milestone {
			checkpoint.Share = uint32((Whole + len(members) - 1 - i) / len(members)) // which sum to the whole
		}
		t.Checkpoints = append(t.Checkpoints, checkpoint)
	}
	t, err := t.clean()
	if err != nil {
		return "", err
	}
	c := &change{Contract: &Contract{ID: newID()}, tenant: identity.DefaultTenant, by: creator, batch: batch}
	errs := []error{c.create(t)}
	for _, agent := range members {
		m := Member{ID: tidy(string(agent.Address)), Actor: peer.AgentActor(agent.Address), Wallet: agent.Wallet, Capabilities: agent.Capabilities, Registered: true}
		errs = append(errs, c.join(m, []string{Collaborator}))
	}
	if err := errors.Join(append(errs, c.start())...); err != nil {
		return "", err
	}
	return c.ID, s.save(c, store.Absent)
}

func newID() string { return "collab-" + tidy(rand.Text()) }

type remoteReport struct {
	ID string `json:"id"`
	Step
}

func (t *Teams) services() []peer.Service {
	desk := func(from peer.Sender) Desk {
		return Desk{t, identity.Scope{Tenant: identity.DefaultTenant}, peer.AgentActor(from.Address)}
	}
	return []peer.Service{
		peer.Serve(getKind, true, func(ctx context.Context, from peer.Sender, id string) (Contract, error) {
			return desk(from).Contract(ctx, id)
		}),
		peer.Serve(reportKind, false, func(ctx context.Context, from peer.Sender, r remoteReport) (Contract, error) {
			if r.Status == Failed {
				return desk(from).Fail(ctx, r.ID, r.Checkpoint, r.Reason)
			}
			return desk(from).Complete(ctx, r.ID, r.Checkpoint, r.Digest)
		}),
	}
}

// Remote is the contracts of another agent's daemon, of which our agent is a member. It needs the social module.
type Remote struct {
	teams *Teams
	host  string
}

// At takes an agent's address, its wallet or an alias.
func (t *Teams) At(host string) Remote { return Remote{t, host} }

// Contract is [Desk.Contract].
func (r Remote) Contract(ctx context.Context, id string) (Contract, error) {
	return r.ask(ctx, getKind, id)
}

// Complete is [Desk.Complete].
func (r Remote) Complete(ctx context.Context, id, checkpoint, digest string) (Contract, error) {
	return r.ask(ctx, reportKind, remoteReport{id, Step{Checkpoint: checkpoint, Status: Completed, Digest: digest}})
}

// Fail is [Desk.Fail].
func (r Remote) Fail(ctx context.Context, id, checkpoint, reason string) (Contract, error) {
	return r.ask(ctx, reportKind, remoteReport{id, Step{Checkpoint: checkpoint, Status: Failed, Reason: reason}})
}

func (r Remote) ask(ctx context.Context, kind string, in any) (c Contract, _ error) {
	s, err := Desk{teams: r.teams}.service()
	if err != nil {
		return c, err
	}
	network, err := need(s, peer.Token, "social")
	if err != nil {
		return c, err
	}
	host, err := network.Find(ctx, r.host)
	if err != nil {
		return c, err
	}
	if err := network.Ask(ctx, "", host.Address, kind, in, &c); err != nil { // a repeat is harmless, so it takes no key
		return Contract{}, err
	}
	if len(c.Steps) != len(c.Template.Checkpoints) {
		return Contract{}, ErrValidation.Because("%s answered with a malformed contract", r.host)
	}
	return c, nil
}
