// Package graph keeps facts with their sources, and how they bear on one another.
//
// An agent's graph comes from its memory, in package recall; [Open] makes one on
// any Store. [Graph.Put] adds a fact and [Graph.Link] relates two. [Graph.Query]
// leaves out those that are contradicted or superseded. Confidence halves each
// week, and [Graph.Prune] removes what has faded.
package graph

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

const halfLife = 7 * 24 * time.Hour

// SourceType is the kind of evidence for a fact.
type SourceType string

// The kinds of source.
const (
	OnchainEvent    SourceType = "onchain_event"
	ToolOutput      SourceType = "tool_output"
	TxSignature     SourceType = "tx_signature"
	ExternalDoc     SourceType = "external_doc"
	Materialization SourceType = "materialization" // condensed from a session
	Manual          SourceType = "manual"
)

// Source is where a fact came from.
type Source struct {
	Type SourceType `json:"type"`
	Ref  string     `json:"ref,omitempty"` // such as a signature, a URL or a tool's name
}

// Relation is what an [Edge] says of its To.
type Relation string

// The relations.
const (
	DerivedFrom Relation = "derived_from"
	Supports    Relation = "supports"
	Contradicts Relation = "contradicts"
	Supersedes  Relation = "supersedes"
)

// Edge reads "From Relation To".
type Edge struct {
	From     string   `json:"from"`
	Relation Relation `json:"relation"`
	To       string   `json:"to"`
}

// Node is a fact.
type Node struct {
	ID      string   `json:"id"`
	Content string   `json:"content"`
	Tags    []string `json:"tags,omitempty"`
	Sources []Source `json:"sources"`
	// Confidence halves each week from Updated. Zero means 0.8 for a tool's output, and otherwise 0.6.
	Confidence float64 `json:"confidence"`
	// The fact is forgotten with its Session, and with its Person.
	Session string `json:"session,omitempty"`
	Person  string `json:"person,omitempty"`
	Task    string `json:"task,omitempty"`

	// The graph sets these.
	Updated time.Time `json:"updated"`
	Edges   []Edge    `json:"edges,omitempty"` // those from it and those to it
}

// Contradicted reports whether another fact contradicts n.
func (n Node) Contradicted() bool { return n.isTarget(Contradicts) }

// Superseded reports whether another fact has replaced n.
func (n Node) Superseded() bool { return n.isTarget(Supersedes) }

func (n Node) isTarget(r Relation) bool {
	return slices.ContainsFunc(n.Edges, func(e Edge) bool { return e.Relation == r && e.To == n.ID })
}

func (n Node) hasSource(t SourceType) bool {
	return slices.ContainsFunc(n.Sources, func(s Source) bool { return s.Type == t })
}

func (n Node) aged() Node {
	n.Confidence *= math.Exp2(-float64(max(time.Since(n.Updated), 0)) / float64(halfLife))
	return n
}

func (n Node) validate() error {
	switch {
	case strings.TrimSpace(n.Content) == "":
		return errors.New("a fact needs content")
	case len(n.Sources) == 0:
		return errors.New("a fact needs at least one source")
	case n.Confidence < 0 || n.Confidence > 1:
		return fmt.Errorf("a fact's confidence is from 0 to 1, not %v", n.Confidence)
	}
	known := []SourceType{OnchainEvent, ToolOutput, TxSignature, ExternalDoc, Materialization, Manual}
	for _, s := range n.Sources {
		if !slices.Contains(known, s.Type) {
			return fmt.Errorf("the source type %q is not one of %v", s.Type, known)
		}
	}
	return nil
}

// Graph is a set of facts in a Store. It is safe for concurrent use.
type Graph struct {
	store     store.Store
	nodes     store.Space // ID
	bySession store.Space // SESSION/ID
}

// Open returns the Graph in space, which it must have to itself.
func Open(s store.Store, space store.Space) Graph {
	return Graph{s, space.Sub("nodes"), space.Sub("sessions")}
}

// Put adds a fact, or replaces the one with its ID, whose edges stay. It returns the ID.
func (g Graph) Put(ctx context.Context, n Node) (id string, err error) {
	if err := n.validate(); err != nil {
		return "", err
	}
	if n.hasSource(ToolOutput) {
		n.Confidence = cmp.Or(n.Confidence, 0.8)
	}
	n.ID, n.Confidence, n.Updated = cmp.Or(n.ID, rand.Text()), cmp.Or(n.Confidence, 0.6), time.Now()
	return n.ID, stored.Update(ctx, g.store, func(batch *store.Batch) error {
		doc, err := stored.Get[Node](ctx, g.store, g.nodes.Key(n.ID))
		if err != nil {
			return err
		}
		batch.Delete(g.bySession.Key(doc.Value.Session, n.ID), store.AnyVersion)
		if n.Session != "" {
			batch.Put(g.bySession.Key(n.Session, n.ID), store.AnyVersion, nil)
		}
		n.Edges = doc.Value.Edges
		doc.Value = n
		return doc.Put(batch)
	})
}

// Get returns a fact with its confidence as of now, or [store.ErrNotFound].
func (g Graph) Get(ctx context.Context, id string) (Node, error) {
	doc, err := g.existing(ctx, id)
	return doc.Value.aged(), err
}

func (g Graph) existing(ctx context.Context, id string) (stored.Doc[Node], error) {
	doc, err := stored.Get[Node](ctx, g.store, g.nodes.Key(id))
	if err == nil && !doc.Exists() {
		err = fmt.Errorf("fact %q: %w", id, store.ErrNotFound)
	}
	return doc, err
}

// Link records that from bears on to. Both facts must exist.
func (g Graph) Link(ctx context.Context, from string, r Relation, to string) error {
	if known := []Relation{DerivedFrom, Supports, Contradicts, Supersedes}; !slices.Contains(known, r) {
		return fmt.Errorf("the relation %q is not one of %v", r, known)
	}
	if from == to {
		return fmt.Errorf("fact %q cannot be linked to itself", from)
	}
	edge := Edge{from, r, to}
	return stored.Update(ctx, g.store, func(batch *store.Batch) error {
		for _, id := range []string{from, to} {
			doc, err := g.existing(ctx, id)
			if err != nil || slices.Contains(doc.Value.Edges, edge) {
				return err
			}
			doc.Value.Edges = append(doc.Value.Edges, edge)
			if err := doc.Put(batch); err != nil {
				return err
			}
		}
		return nil
	})
}
