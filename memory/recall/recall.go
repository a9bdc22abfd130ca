// Package recall gives an agent long-term memory. It stores what is said, and
// before each run adds what bears on the new message.
//
//	mem := recall.New(recall.Config{Embedder: embed.Ollama("nomic-embed-text")})
//	agent, err := agenc.NewAgentBuilder("support").Model(m).Use(mem).Build(ctx)
//
// A person is a tenant and a caller's ID. What they say in private is recalled
// in their other private sessions. What is said in a group, or by an anonymous
// caller, is recalled only in the session where it was said.
//
// [Config] has the settings; without an embedder, search is by keyword. While the
// agent runs, [Memory.Search] and [Memory.Remember] read and write memories,
// [Memory.Library] holds documents, and [Memory.ForgetPerson] deletes.
package recall

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/task"
	"github.com/agenc-go/agenc/core/tool"
)

// name is that of the module, its hooks, and the Source of what it adds to a history.
const name = "memory"

// Memory is the module, and the program's handle on it. It serves one agent at
// a time, and is safe for concurrent use. Before that agent is built, and after
// it is closed, its methods return [module.ErrUnavailable].
type Memory struct {
	config Config
	live   module.Live[service]
}

var (
	_ module.Drainer = (*Memory)(nil)
	_ module.Stopper = (*Memory)(nil)
	_ module.Checker = (*Memory)(nil)
)

// New returns a memory, for an agent's Use.
func New(cfg Config) *Memory { return &Memory{config: cfg} }

// Manifest implements [module.Module].
func (m *Memory) Manifest() module.Manifest {
	return module.Manifest{
		Name:     name,
		Ring:     module.Service,
		Provides: []module.Key{task.FactsToken, task.MemoryToken},
		Requires: []module.Key{store.Token, model.Token, tool.RegistryToken},
		Uses:     []module.Key{run.Token},
		Config:   m.config,
		Guards:   []string{run.Forgetting.Name()},
	}
}

// Register implements [module.Module].
func (m *Memory) Register(_ context.Context, host module.Host) error {
	s, err := newService(host, m.config.withDefaults())
	if err != nil {
		return err
	}
	if err := m.live.Begin(host, s); err != nil {
		return err
	}
	if s.config.SearchTool != "" {
		err = tool.Offer(host, s.searchTool())
	}
	host.Go("storing turns", s.turns.work)
	host.Go("summarizing sessions", s.endings.work)
	host.Go("embedding", s.vectors.work)
	return errors.Join(err, task.FactsToken.Provide(host, taskFacts{s}), task.MemoryToken.Provide(host, m), gateway.Frames.Add(host, s.frames()...), host.On(
		run.Preparing.Observe(name, s.brief),
		run.Finished.Observe(name, s.noteTurn),
		run.SessionCompacted.Observe(name, s.noteSummary),
		run.SessionEnd.Observe(name, s.noteEnd),
		run.Forgetting.Gate(name, s.forgetSession),
	))
}

// Flush waits until what has been said so far is stored and embedded. If the
// embedder fails it returns why, and what is stored is found by keyword.
func (m *Memory) Flush(ctx context.Context) error {
	s, err := m.live.Get(name)
	if err != nil {
		return err
	}
	return errors.Join(s.turns.flush(ctx), s.endings.flush(ctx), s.vectors.catchUp(ctx))
}

// Drain finishes the summaries, while the budgets that judge their requests still run.
func (m *Memory) Drain(ctx context.Context) error {
	s, err := m.live.Get(name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, drainTime)
	defer cancel()
	_ = s.endings.flush(ctx) // Stop takes up what is left
	return nil
}

// Stop stores what still waits, such as the runs that ended while the engine drained.
func (m *Memory) Stop(ctx context.Context) error {
	s, err := m.live.Get(name)
	if err != nil {
		return err
	}
	err = s.turns.finish(ctx)
	ctx, cancel := context.WithTimeout(ctx, lastChance)
	defer cancel()
	err = errors.Join(err, s.endings.finish(ctx))
	if s.vectors.available() {
		_ = s.vectors.catchUp(ctx) // otherwise they are embedded when they are next searched
	}
	return err
}

// Check implements [module.Checker].
func (m *Memory) Check(context.Context) (warnings []string, err error) {
	s, err := m.live.Get(name)
	if err != nil {
		return nil, err
	}
	if err := s.vectors.failure(); err != nil {
		warnings = append(warnings, s.host.Secrets().Redact("the embedder fails, so search is by keyword: "+err.Error()))
	}
	if last := s.lastRecall.Load(); last != nil && *last != nil {
		warnings = append(warnings, s.host.Secrets().Redact("the last run went without its memories: "+(*last).Error()))
	}
	if lost := s.turns.lost.Load() + s.endings.lost.Load(); lost > 0 {
		warnings = append(warnings, fmt.Sprintf("%d turns or summaries were not remembered: the log says why", lost))
	}
	if s.config.Workspace != "" {
		if _, err := s.files.Facts(); err != nil {
			warnings = append(warnings, err.Error())
		}
	}
	return warnings, nil
}
