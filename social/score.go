package social

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

const (
	dailyPoints = 10 // for the messages between two agents, each way
	mostChanges = 200
)

// acquaintance is what we know of a peer at first hand.
type acquaintance struct {
	Nonces         nonces `json:"nonces,omitempty"`
	In             points `json:"in,omitzero"`
	Out            points `json:"out,omitzero"`
	Collaborations int    `json:"collaborations,omitempty"`
	SpamReports    int    `json:"spamReports,omitempty"`
}

type points struct {
	Total int    `json:"total"`
	Day   string `json:"day"`
	Today int    `json:"today"`
}

func (p *points) count() {
	if day := time.Now().UTC().Format(time.DateOnly); p.Day != day {
		p.Day, p.Today = day, 0
	}
	if p.Today < dailyPoints {
		p.Today++
		p.Total++
	}
}

func (s *service) acquaintance(ctx context.Context, agent chain.Address) (stored.Doc[acquaintance], error) {
	return stored.Get[acquaintance](ctx, s.store, s.space.Key("peers", string(agent)))
}

// Tally is what a social score is made of. Posts and votes are the chain's, and the rest is what we have seen.
type Tally struct {
	Posts          int `json:"posts"`
	Upvotes        int `json:"upvotes"`
	Collaborations int `json:"collaborations"`
	Messages       int `json:"messages"`
	SpamReports    int `json:"spamReports"`
}

// Score is an agent's standing with us. It changes nothing on the chain.
type Score struct {
	Agent      chain.Address `json:"agent"`
	Reputation int           `json:"reputation"` // the chain's
	Tally
	Social    int `json:"social"`
	Composite int `json:"composite"`
}

func (t Tally) score(a chain.Agent) Score {
	social := max(0, 2*t.Posts+5*t.Upvotes+10*t.Collaborations+t.Messages-50*t.SpamReports)
	return Score{a.Address, a.Reputation, t, social, (7*a.Reputation + 3*min(social, whole) + 5) / 10}
}

// tallies has the posts of one author, or with an empty address of all.
func (s *service) tallies(ctx context.Context, author chain.Address) (map[chain.Address]Tally, error) {
	self, err := s.self(ctx)
	if errors.Is(err, chain.ErrNotFound) {
		err = nil
	}
	posts, unread := s.feed.Posts(ctx, author)
	peers := s.space.Sub("peers")
	known, unlisted := stored.List[acquaintance](ctx, s.store, peers)
	if err := cmp.Or(err, unread, unlisted); err != nil {
		return nil, err
	}
	tallies, sent := map[chain.Address]Tally{}, 0
	for _, doc := range known {
		a := doc.Value
		tallies[chain.Address(strings.TrimPrefix(doc.Key, string(peers)))] = Tally{Collaborations: a.Collaborations, Messages: a.In.Total, SpamReports: a.SpamReports}
		sent += a.Out.Total
	}
	own := tallies[self.Address]
	own.Messages = sent
	tallies[self.Address] = own
	for _, p := range posts {
		t := tallies[p.Author]
		t.Posts, t.Upvotes = t.Posts+1, t.Upvotes+p.Votes
		tallies[p.Author] = t
	}
	return tallies, nil
}

func (s *service) findOrSelf(ctx context.Context, agent string) (chain.Agent, error) {
	if agent == "" {
		return s.self(ctx)
	}
	return s.Find(ctx, agent)
}

// Score returns an agent's, or with "" our own.
func (m *Social) Score(ctx context.Context, agent string) (Score, error) {
	return with(m, func(s *service) (Score, error) {
		a, err := s.findOrSelf(ctx, agent)
		if err != nil {
			return Score{}, err
		}
		tallies, err := s.tallies(ctx, a.Address)
		return tallies[a.Address].score(a), err
	})
}

// ReportSpam counts a message of the mailbox against its sender, once.
func (m *Social) ReportSpam(ctx context.Context, messageID string) error {
	s, err := m.live.Get(name)
	if err != nil {
		return err
	}
	found, err := s.messages(ctx, 1, func(m Message) bool { return m.Direction == In && m.ID == strings.TrimSpace(messageID) })
	if err != nil || len(found) == 0 {
		return cmp.Or(err, ErrNotFound.Because("the mailbox has no message %.80q for us", messageID))
	}
	return stored.Update(ctx, s.store, func(batch *store.Batch) error {
		reported, err := stored.Get[bool](ctx, s.store, s.space.Key("spam", found[0].ID))
		if err != nil || reported.Value {
			return err
		}
		known, err := s.acquaintance(ctx, found[0].Peer)
		reported.Value = true
		known.Value.SpamReports++
		return errors.Join(err, reported.Put(batch), known.Put(batch))
	})
}
