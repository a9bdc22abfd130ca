package goals

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/autonomous/internal/ask"
	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
)

// pausePoll is how often a goal that waits for a person is looked at.
const pausePoll = 10 * time.Second

// report is how an attempt ends.
type report struct {
	Reached bool   `json:"reached" jsonschema:"whether the goal is now wholly reached"`
	Summary string `json:"summary" jsonschema:"what was done, or what stood in the way"`
}

// work is the job's handler. It takes a tenant's goals in turn, and passes over those that wait for a person.
func (s *service) work(ctx context.Context, claim *schedule.Claim) error {
	if pool, ok := s.scheduler.(schedule.Pool); ok {
		defer pool.StandBy()()
	}
	tenant, waiting := claim.Job.ID, map[string]bool{}
	for {
		doc, err := s.board(ctx, tenant)
		if err != nil {
			return err
		}
		live := doc.Value.live()
		// One that has begun goes first, whatever has come since.
		next := slices.IndexFunc(live, func(g Goal) bool { return g.State == Executing && !waiting[g.ID] })
		if next < 0 {
			next = slices.IndexFunc(live, func(g Goal) bool { return g.State == Pending })
		}
		if next >= 0 {
			if waiting[live[next].ID], err = s.attempt(ctx, claim.Lease, live[next]); err != nil {
				return err
			}
			continue
		}
		batch := store.Batch{Fence: claim.Lease}
		s.scheduler.Delete(&batch, claim.Job)
		if len(live) > 0 {
			// On the beat, so that all of a tenant's looks are one job.
			s.scheduler.Put(&batch, schedule.Job{Kind: name, ID: tenant, At: time.Now().Truncate(pausePoll).Add(pausePoll)})
		}
		if err := doc.Put(&batch); err != nil { // so that a goal which was just added keeps its job
			return err
		}
		if err := s.store.Commit(ctx, &batch); !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

// update changes a goal if it is still live, and returns it.
func (s *service) update(ctx context.Context, fence store.Lease, g Goal, edit func(*Goal)) (Goal, error) {
	err := s.change(ctx, g.Scope.Tenant, func(b *board, batch *store.Batch) error {
		batch.Fence, g.State = fence, Cancelled
		if now := b.find(g.ID); now != nil && now.live() {
			edit(now)
			g = *now
		}
		return nil
	})
	if err == nil && (g.State == Completed || g.State == Failed) {
		Ended.Notify(ctx, s.host.Hooks(), g)
	}
	return g, err
}

// attempt begins a goal's next attempt or finds its current one, and waits until that ends or pauses.
func (s *service) attempt(ctx context.Context, fence store.Lease, g Goal) (paused bool, err error) {
	if g.State == Pending {
		refusal := s.permit(ctx, g)
		if _, denied := errors.AsType[*action.Denial](refusal); refusal != nil && !denied {
			return false, refusal
		}
		g, err = s.update(ctx, fence, g, func(g *Goal) {
			if refusal != nil {
				g.end(Failed, "The policy refuses it: "+refusal.Error())
			} else {
				g.State, g.Attempts, g.Earlier = Executing, g.Attempts+1, g.Outcome
			}
		})
		if err != nil || g.State != Executing {
			return false, err
		}
	}
	if _, err = ask.Start[report](ctx, s.engine, s.input(g)); err == nil {
		// A cancel that came just before the run did not find it.
		doc, err := s.board(ctx, g.Scope.Tenant)
		if now := doc.Value.find(g.ID); err != nil {
			return false, err
		} else if now == nil || !now.live() {
			return false, s.stop(ctx, g.Session())
		}
	}
	answer, _, err := ask.For[report](ctx, s.engine, s.input(g))
	_, paused = errors.AsType[*run.PausedError](err)
	if err != nil && !paused && !ask.Final(err) {
		return false, err
	}
	if err != nil {
		answer.Summary = s.host.Secrets().Redact(err.Error())
	}
	_, err = s.update(ctx, fence, g, func(g *Goal) {
		switch {
		case paused:
			g.Outcome = answer.Summary
		case answer.Reached:
			g.end(Completed, answer.Summary)
		case errors.Is(err, context.Canceled): // by someone who cancelled the run itself
			g.end(Cancelled, answer.Summary)
		case g.Attempts < s.cfg.Attempts:
			g.State, g.Outcome = Pending, answer.Summary
		default:
			g.end(Failed, answer.Summary)
		}
	})
	return paused, err
}

func (s *service) permit(ctx context.Context, g Goal) error {
	key := fmt.Sprintf("%s/%s/%d", name, g.ID, g.Attempts)
	return action.Admit(ctx, s.host, action.Action{Scope: g.Scope, Key: key, Type: action.TaskExecution, Name: "goal", Class: tool.Reversible})
}

func (s *service) input(g Goal) run.Input {
	in := run.Input{
		Session: g.Session(), Caller: g.Scope.Caller, Project: g.Scope.Project, Group: g.Scope.Group, Options: run.Options{Tools: g.Tools},
		Text: "Reach this goal. Nobody is here to answer questions.\n\n" + g.Text,
	}
	if g.Attempts > 1 {
		in.Text += "\n\nAn earlier attempt fell short. See what it has done before you repeat any of it. It ended with: " + ask.Data(g.Earlier)
	}
	if g.Desktop {
		in.Text += "\n\nWork on the desktop. Look before each action, and look again to check it."
		in.Options = run.Options{Tools: s.desktopTools(), Steps: s.cfg.DesktopSteps, RequireEvidence: true}
	}
	return in
}

func (s *service) desktopTools() []string {
	names := []string{}
	for _, def := range s.tools.Definitions() {
		if strings.HasPrefix(def.Name, "desktop_") {
			names = append(names, def.Name)
		}
	}
	return names
}
