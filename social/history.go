package social

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store/stored"
)

// ReputationChange is a step in an agent's reputation on the chain.
type ReputationChange struct {
	chain.Position
	Time   time.Time `json:"time"`
	From   int       `json:"from"`
	To     int       `json:"to"`
	Reason string    `json:"reason"` // completion, dispute_slash, decay or other
}

// History returns an agent's last 200 changes, oldest first. What it has read once is kept, even when the node forgets it.
func (m *Social) History(ctx context.Context, agent string) ([]ReputationChange, error) {
	return with(m, func(s *service) (history []ReputationChange, _ error) {
		a, err := s.findOrSelf(ctx, agent)
		if err != nil {
			return nil, err
		}
		seen, err := s.changes(ctx, a)
		if err != nil {
			return nil, err
		}
		err = stored.Change(ctx, s.store, s.space.Key("history", string(a.Address)), func(kept *[]ReputationChange) {
			older := slices.DeleteFunc(*kept, func(c ReputationChange) bool { return len(seen) > 0 && c.Slot >= seen[0].Slot })
			history = slices.Concat(older, seen)
			history = history[max(0, len(history)-mostChanges):]
			*kept = history
		})
		return history, err
	})
}

func (s *service) changes(ctx context.Context, a chain.Agent) (changes []ReputationChange, _ error) {
	events, err := chain.EventsToken.Resolve(s.host)
	if err != nil {
		return nil, err
	}
	reasons := map[int]string{0: "completion", 1: "dispute_slash", 2: "decay"}
	for e, err := range events.About(ctx, a.Address) {
		if err != nil {
			return nil, err
		}
		var data struct {
			Agent  chain.Hash `json:"agent_id"`
			From   int        `json:"old_reputation"`
			To     int        `json:"new_reputation"`
			Reason int        `json:"reason"`
		}
		if e.Name == "ReputationChanged" && json.Unmarshal(e.Data, &data) == nil && data.Agent == a.ID {
			changes = append(changes, ReputationChange{e.Position, e.Time, data.From, data.To, cmp.Or(reasons[data.Reason], "other")})
		}
	}
	return changes, nil
}
