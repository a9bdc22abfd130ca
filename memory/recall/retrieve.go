package recall

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/memory/internal/index"
	"github.com/agenc-go/agenc/memory/internal/shelf"
	"github.com/agenc-go/agenc/memory/internal/words"
)

const (
	workingItems = 12
	hitsPerRole  = 24
	// day is the half-life of recency, and how long a turn counts as working memory.
	day = 24 * time.Hour
)

// Recollection is what a message brings to mind.
type Recollection struct {
	Block  string // as the model gets it; empty if there is nothing
	Hits   []Hit
	Tokens int
}

// Recall returns what a new run in scope would be told about message.
func (m *Memory) Recall(ctx context.Context, scope identity.Scope, message string) (Recollection, error) {
	s, err := m.live.Get(name)
	if err != nil {
		return Recollection{}, err
	}
	visible, err := s.visibleTo(ctx, scope)
	if err != nil {
		return Recollection{}, err
	}
	return s.recall(ctx, visible, run.Briefing{Scope: scope, Message: message, Tokens: func() int { return s.config.Tokens }})
}

func (s *service) brief(ctx context.Context, b run.Briefing) (err error) {
	defer func() {
		if ctx.Err() == nil {
			s.lastRecall.Store(&err)
		}
	}()
	r, err := s.join(ctx, b.Scope)
	if err != nil {
		return err
	}
	person := r.private(b.Scope)
	found, err := s.recall(ctx, s.keys.shelf(b.Tenant, person, b.Session), b)
	switch {
	case found.Block == "":
	case person == "":
		b.Add(name, found.Block)
	default:
		b.Confide(name, found.Block)
	}
	return err
}

func (s *service) recall(ctx context.Context, visible shelf.Shelf, b run.Briefing) (Recollection, error) {
	b.Message = words.Head(b.Message, messageChars)
	candidates, err := s.candidates(ctx, visible, b)
	if err != nil {
		return Recollection{}, err
	}
	// What earlier blocks show takes its share of the budget and is then left
	// out. Otherwise each turn would add a new budget of ever weaker memories.
	room := min(b.Tokens(), s.config.Tokens)*charsPerToken - len(preamble)
	hits := slices.DeleteFunc(choose(s.curated(ctx, b), candidates, room), func(h Hit) bool {
		return shows(b.History, true, body(h))
	})
	block := render(hits)
	return Recollection{block, hits, (len(block) + charsPerToken - 1) / charsPerToken}, nil
}

// shows reports whether text is in history's memory blocks, or else in its other messages.
func shows(history []*model.Message, blocks bool, text string) bool {
	for _, m := range slices.Backward(history) {
		if (m.Source == name) == blocks && strings.Contains(m.Text, text) {
			return true
		}
	}
	return false
}

// candidates returns the latest turns and the search hits, scored.
func (s *service) candidates(ctx context.Context, visible shelf.Shelf, b run.Briefing) (hits []Hit, err error) {
	var size int
	if err := s.shelves.Read(ctx, visible, func(x *shelf.Index) { size = x.Len() }); err != nil || size == 0 {
		return nil, err
	}
	query := index.Query[*shelf.Item]{Text: b.Message, Limit: hitsPerRole, Floor: s.config.MinRelevance, KeywordFloor: s.config.MinKeywordRelevance}
	if strings.TrimSpace(b.Message) != "" {
		query.Vector = s.vectors.query(ctx, b.Message)
	}
	defer s.vectors.want(visible)
	unseen := func(item *shelf.Item) bool { return item.Session != b.Session || !shows(b.History, false, item.Text) }
	err = s.shelves.Read(ctx, visible, func(x *shelf.Index) {
		found := map[*shelf.Item]bool{}
		for _, role := range []Role{Episodic, Semantic} {
			query.Keep = func(item *shelf.Item) bool { return Role(item.Role) == role && unseen(item) }
			for _, hit := range x.Search(query) {
				found[hit.Value] = true
				hits = append(hits, scored(hitOf(hit.Value, hit.Score)))
			}
		}
		for _, item := range newest(x, workingItems, isTurn) {
			if !found[item] && time.Since(item.At) < day && unseen(item) {
				hit := hitOf(item, 0)
				hit.Role = Working
				hits = append(hits, scored(hit))
			}
		}
	})
	return hits, err
}

func isTurn(item *shelf.Item) bool {
	return item.Provenance == fromUser || item.Provenance == fromAgent
}

func scored(h Hit) Hit {
	recency := math.Exp2(-float64(max(time.Since(h.At), 0)) / float64(day))
	base := 0.7*h.Relevance + 0.3*recency
	if h.Score = 0.5*base + 0.2*h.Confidence + 0.3*h.Salience; h.Role == Working {
		h.Score = 0.45*base + 0.25*h.Confidence + 0.3*h.Salience
	}
	return h
}

// curated returns MEMORY.md, with the facts that share words with the message first, in case not all fit.
func (s *service) curated(ctx context.Context, b run.Briefing) (hits []Hit) {
	if s.config.Workspace == "" {
		return nil
	}
	facts, err := s.files.Tenant(orDefault(b.Tenant)).Facts()
	if err != nil {
		s.host.Logger().WarnContext(ctx, "curated memory is left out", "error", err)
	}
	var x index.Index[int]
	for i, fact := range facts {
		hits = append(hits, Hit{Text: s.host.Secrets().Redact(fact), Role: Curated, Confidence: 1, Salience: 1})
		x.Put(fact, fact, nil, i)
	}
	for _, hit := range x.Search(index.Query[int]{Text: b.Message, Limit: hitsPerRole}) {
		hits[hit.Value].Relevance, hits[hit.Value].Score = hit.Score, hit.Score
	}
	slices.SortStableFunc(hits, byScore)
	return hits
}
