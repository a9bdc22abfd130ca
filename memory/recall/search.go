package recall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/memory/internal/index"
	"github.com/agenc-go/agenc/memory/internal/shelf"
	"github.com/agenc-go/agenc/memory/internal/words"
)

// Role is the kind of a memory.
type Role string

// The roles.
const (
	Working   Role = "working"   // one of the latest turns; in a search, those are Semantic
	Episodic  Role = "episodic"  // a summary of a conversation
	Semantic  Role = "semantic"  // a turn or a fact
	Curated   Role = "curated"   // a line of MEMORY.md
	Reference Role = "reference" // a passage of a [Document]
)

// Mode is how a search compares.
type Mode string

// The modes. The zero Mode is Hybrid.
const (
	Hybrid  Mode = "hybrid" // by keyword alone, while there is no embedder
	Keyword Mode = "keyword"
	Vector  Mode = "vector"
)

// Query is a search. Only Text is needed.
type Query struct {
	Text         string
	Mode         Mode
	Limit        int // 10
	Session      string
	Role         Role
	Since        time.Time // included
	Until        time.Time // excluded
	MinRelevance float64
}

func (q Query) matches(item *shelf.Item) bool {
	return (q.Session == "" || item.Session == q.Session) && (q.Role == "" || Role(item.Role) == q.Role) &&
		!item.At.Before(q.Since) && (q.Until.IsZero() || item.At.Before(q.Until))
}

// Hit is a memory or a passage that was found.
type Hit struct {
	Text            string
	Role            Role
	Provenance      string // user, agent, compaction, summary, extractor or program
	Session, Person string // where it was said, and in whose turn
	Document, Title string
	At              time.Time

	// These go from 0 to 1. In a search, Score is the Relevance.
	Confidence, Salience, Relevance, Score float64
}

func hitOf(item *shelf.Item, relevance float64) Hit {
	return Hit{
		Text: item.Text, Role: Role(item.Role), Provenance: item.Provenance, Session: item.Session, Person: item.Person,
		Document: item.Document, Title: item.Title, At: item.At,
		Confidence: cmp.Or(item.Confidence, defaultConfidence), Salience: item.Salience, Relevance: relevance, Score: relevance,
	}
}

// Search finds memories among those that a run in scope may see, best first.
func (m *Memory) Search(ctx context.Context, scope identity.Scope, q Query) ([]Hit, error) {
	s, err := m.live.Get(name)
	if err != nil {
		return nil, err
	}
	visible, err := s.visibleTo(ctx, scope)
	if err != nil {
		return nil, err
	}
	return s.search(ctx, q, visible)
}

// visibleTo returns the shelf that a run in scope would use, and records nothing.
func (s *service) visibleTo(ctx context.Context, scope identity.Scope) (shelf.Shelf, error) {
	doc, err := s.session(ctx, scope.Tenant, scope.Session)
	doc.Value.admit(scope)
	return s.keys.shelf(scope.Tenant, doc.Value.private(scope), scope.Session), err
}

func (s *service) search(ctx context.Context, q Query, shelves ...shelf.Shelf) (hits []Hit, err error) {
	if strings.TrimSpace(q.Text) == "" {
		return nil, nil
	}
	limit := cmp.Or(max(q.Limit, 0), 10)
	query := index.Query[*shelf.Item]{Limit: limit, Floor: q.MinRelevance, KeywordFloor: q.MinRelevance, Keep: q.matches}
	switch q.Mode {
	case "", Hybrid:
		query.Text, query.Vector = words.Head(q.Text, messageChars), s.vectors.query(ctx, q.Text)
	case Keyword:
		query.Text = words.Head(q.Text, messageChars)
	case Vector:
		if query.Vector = s.vectors.query(ctx, q.Text); query.Vector == nil {
			return nil, errors.Join(errors.New("a vector search needs an embedder that takes the query"), s.vectors.failure())
		}
	default:
		return nil, fmt.Errorf("the search mode %q is not hybrid, keyword or vector", q.Mode)
	}
	for _, each := range shelves {
		err := s.shelves.Read(ctx, each, func(x *shelf.Index) {
			for _, hit := range x.Search(query) {
				hits = append(hits, hitOf(hit.Value, hit.Score))
			}
		})
		if err != nil {
			return nil, err
		}
		s.vectors.want(each)
	}
	slices.SortStableFunc(hits, byScore)
	return hits[:min(len(hits), limit)], nil
}

func byScore(a, b Hit) int { return cmp.Compare(b.Score, a.Score) }
