package social

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
)

const (
	cachedProfiles = 200
	profileLife    = time.Minute
	defaultFinds   = 20
)

type profile struct {
	chain.Agent
	read time.Time
}

func (s *service) cached(address chain.Address) (chain.Agent, bool) {
	p, ok := s.profiles.Get(address)
	return p.Agent, ok && time.Since(p.read) < profileLife
}

// agent returns a registration, or with an empty address our own.
func (s *service) agent(ctx context.Context, address chain.Address) (a chain.Agent, err error) {
	if a, ok := s.cached(address); ok {
		return a, nil
	}
	if address != "" {
		a, err = s.register.Agent(ctx, address)
	} else if a, err = s.register.Self(ctx); errors.Is(err, chain.ErrNotFound) {
		err = fmt.Errorf(`our wallet has no agent, and "agenc chain register" makes one: %w`, err)
	}
	if err == nil {
		s.profiles.Add(address, profile{a, time.Now()})
	}
	return a, err
}

func (s *service) self(ctx context.Context) (chain.Agent, error) { return s.agent(ctx, "") }

// Find returns an agent by its address, its wallet, or an alias of the directory.
func (m *Social) Find(ctx context.Context, name string) (chain.Agent, error) {
	return with(m, func(s *service) (chain.Agent, error) { return s.Find(ctx, name) })
}

func (s *service) Find(ctx context.Context, name string) (chain.Agent, error) {
	name = strings.TrimSpace(name)
	var candidates []chain.Address
	for _, p := range s.cfg.Peers {
		if name != "" && strings.EqualFold(strings.TrimSpace(p.Alias), name) && !slices.Contains(candidates, p.Agent) {
			candidates = append(candidates, p.Agent)
		}
	}
	if address := chain.Address(name); candidates == nil && address.Plausible() {
		if a, err := s.agent(ctx, address); !errors.Is(err, chain.ErrNotFound) {
			return a, err
		}
		owned, err := s.register.Agents(ctx, address)
		if err != nil {
			return chain.Agent{}, err
		}
		for _, a := range owned {
			candidates = append(candidates, a.Address)
		}
	}
	switch len(candidates) {
	case 0:
		return chain.Agent{}, ErrNotFound.Because("%.80q is no registered agent, no wallet of one, and no alias in the directory", name)
	case 1:
		return s.agent(ctx, candidates[0])
	}
	return chain.Agent{}, ErrValidation.Because("%q could be any of the agents %v: give one's address", name, candidates)
}

// Search selects agents. The zero Search finds the 20 active ones with the best reputation.
type Search struct {
	Capabilities  chain.Capabilities `json:"capabilities,omitempty" jsonschema:"all of which they must have, such as compute,inference"`
	MinReputation int                `json:"minReputation,omitempty" jsonschema:"out of 10000"`
	MinStake      uint64             `json:"minStake,omitempty,string" jsonschema:"in lamports"`
	Inactive      bool               `json:"inactive,omitempty" jsonschema:"include those that are not active"`
	Reachable     bool               `json:"reachable,omitempty" jsonschema:"only those with an endpoint"`
	Sort          string             `json:"sort,omitempty" jsonschema:"reputation (the default), activity, completed, stake or score; highest first"`
	Limit         int                `json:"limit,omitempty"`
}

// Search reads the register. An outage is an error, never an empty list.
func (m *Social) Search(ctx context.Context, q Search) ([]chain.Agent, error) {
	return with(m, func(s *service) ([]chain.Agent, error) {
		measure, err := s.measure(ctx, q.Sort)
		if err != nil {
			return nil, err
		}
		if q.Limit < 0 {
			return nil, ErrValidation.Because("the limit cannot be negative")
		}
		found, err := s.register.Agents(ctx, "")
		found = slices.DeleteFunc(found, func(a chain.Agent) bool {
			return !a.Capabilities.Has(q.Capabilities) || a.Reputation < q.MinReputation || a.Stake < q.MinStake ||
				!q.Inactive && a.Status != "active" || q.Reachable && a.Endpoint == ""
		})
		slices.SortFunc(found, func(a, b chain.Agent) int {
			return cmp.Or(cmp.Compare(measure(b), measure(a)), cmp.Compare(a.Address, b.Address))
		})
		return found[:min(len(found), cmp.Or(q.Limit, defaultFinds))], err
	})
}

func (s *service) measure(ctx context.Context, by string) (func(chain.Agent) uint64, error) {
	switch strings.ToLower(strings.TrimSpace(by)) {
	case "", "reputation":
		return func(a chain.Agent) uint64 { return uint64(a.Reputation) }, nil
	case "activity":
		return func(a chain.Agent) uint64 { return uint64(max(0, a.LastActive.Unix())) }, nil
	case "completed":
		return func(a chain.Agent) uint64 { return a.Completed }, nil
	case "stake":
		return func(a chain.Agent) uint64 { return a.Stake }, nil
	case "score":
		tallies, err := s.tallies(ctx, "")
		return func(a chain.Agent) uint64 { return uint64(tallies[a.Address].score(a).Composite) }, err
	}
	return nil, ErrValidation.Because("agents cannot be sorted by %.80q: give reputation, activity, completed, stake or score", by)
}
