package recall

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/task"
	"github.com/agenc-go/agenc/memory/graph"
	"github.com/agenc-go/agenc/memory/internal/words"
)

// Graph returns a tenant's facts.
func (m *Memory) Graph(tenant string) (graph.Graph, error) {
	s, err := m.live.Get(name)
	if err != nil {
		return graph.Graph{}, err
	}
	return s.graph(tenant), nil
}

// Condense has the model sum up a session as one fact of its tenant's graph, and returns the fact's ID.
func (m *Memory) Condense(ctx context.Context, tenant, session string) (string, error) {
	s, err := m.live.Get(name)
	if err != nil {
		return "", err
	}
	engine, err := run.Token.Resolve(s.host)
	if err != nil {
		return "", err
	}
	scope := identity.Scope{Tenant: orDefault(tenant), Session: session}
	before, sessionErr := s.session(ctx, tenant, session)
	history, err := engine.History(ctx, run.Session{Tenant: scope.Tenant, Name: session})
	if err := errors.Join(sessionErr, err); err != nil {
		return "", err
	}
	if len(history) == 0 {
		return "", fmt.Errorf("session %q: %w", session, run.ErrNotFound)
	}
	messages := make([]*model.Message, len(history))
	for i := range history {
		messages[i] = &history[i]
	}
	scope.Caller.ID = before.Value.owner()
	summary, err := s.summarize(ctx, scope, transcript(messages))
	if err != nil {
		return "", err
	}
	id, err := s.graph(tenant).Put(ctx, graph.Node{
		ID: digest(scope.Tenant + "/" + session), Content: summary, Confidence: 0.9, Session: session, Person: scope.Caller.ID,
		Sources: []graph.Source{{Type: graph.Materialization, Ref: session}},
	})
	if err != nil {
		return "", err
	}
	after, err := s.session(ctx, tenant, session)
	if err == nil && after.Value.Epoch != before.Value.Epoch {
		return "", errors.Join(fmt.Errorf("session %q was forgotten meanwhile: %w", session, run.ErrNotFound), s.graph(tenant).Remove(ctx, id))
	}
	return id, err
}

// digest makes a name fit for a key, which is not encrypted.
func digest(name string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(name))) }

// taskFacts is the graph as tasks see it.
type taskFacts struct{ *service }

func (s taskFacts) Relevant(ctx context.Context, t task.Task, confidence float64, limit int) (facts []string, err error) {
	text := words.Head(t.Description, messageChars)
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	nodes, err := s.graph(t.Tenant).Query(ctx, graph.Query{Text: text, MinConfidence: confidence})
	for _, n := range nodes {
		// A task's author is a stranger, who gets nothing from people's conversations.
		if len(facts) < limit && n.Person == "" && (n.Session == "" || n.Task != "") {
			facts = append(facts, n.Content)
		}
	}
	return facts, err
}

func (s taskFacts) Learn(ctx context.Context, t task.Task, session string, call run.ToolCall) error {
	if call.IsError || strings.TrimSpace(call.Result) == "" {
		return nil
	}
	g, id := s.graph(t.Tenant), digest(session+"/"+call.Key)
	if _, err := g.Get(ctx, id); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	_, err := g.Put(ctx, graph.Node{
		ID: id, Content: words.Head(call.Result, passageChars), Tags: []string{call.Tool}, Session: session, Task: t.Address,
		Sources: []graph.Source{{Type: graph.ToolOutput, Ref: call.Tool}},
	})
	return err
}
