package background

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/autonomous/background/internal/worktree"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/tool"
)

// Start returns once the run is stored. If by has a Session, that conversation
// may have no other live run. It trusts the whole request, Allow and Dir too.
func (r *Runs) Start(ctx context.Context, by identity.Scope, req Request) (Run, error) {
	s, err := r.live.Get(name)
	if err != nil {
		return Run{}, err
	}
	return s.start(ctx, by, req, nil)
}

func (s *service) start(ctx context.Context, by identity.Scope, req Request, earlier *record) (_ Run, err error) {
	cfg := s.cfg.Load()
	if req.Contract, err = s.completed(req.Contract); err != nil {
		return Run{}, err
	}
	fresh := record{Run: Run{
		ID:      "bg_" + strings.ToLower(rand.Text()[:12]),
		Owner:   identity.Scope{Tenant: tenantOf(by), Project: by.Project, Session: by.Session, Caller: by.Caller, Group: by.Group},
		Request: req, State: Pending, Workdir: by.Workdir,
	}}
	if !cfg.Rollout.admits(FeatureRuns, fresh.Run) {
		return Run{}, run.Invalidf("background runs are switched off for this caller and domain: see background.rollout")
	}
	if err := errors.Join(s.checkTools(req), s.place(ctx, &fresh, earlier)); err != nil {
		return Run{}, run.Invalidf("%w", err)
	}
	started, err := s.write(ctx, func(e *edit) (stored.Doc[record], error) {
		e.record = new(fresh)
		doc := stored.Doc[record]{Key: s.key(e.ref())}
		if err := s.claimNames(ctx, e); err != nil {
			return doc, err
		}
		e.Started, e.LastNews, e.Next = e.now, e.now, e.now
		e.note(RunStarted, "", clip(req.Objective, 500))
		return doc, nil
	})
	if err != nil {
		return Run{}, err
	}
	return started.Run, nil
}

// completed is [Contract.completed] with the config's budget, and without secrets in the objective.
func (s *service) completed(c Contract) (Contract, error) {
	c.Objective = s.host.Secrets().Redact(c.Objective)
	return c.completed(s.cfg.Load().Budget)
}

// checkTools refuses at once what no cycle could do.
func (s *service) checkTools(req Request) error {
	var needed []string // by the contract
	var problems []error
	for _, check := range req.allChecks() {
		if name, _ := check.call(); name != "" {
			needed, problems = append(needed, name), append(problems, s.tryCommand(check))
		}
	}
	if req.Process != nil {
		needed = append(needed, startTool)
	}
	named := slices.Concat(needed, req.Tools, req.Allow)
	slices.Sort(named)
	for _, name := range slices.Compact(named) {
		switch entry, ok := s.tools.Lookup(name); {
		case !ok:
			problems = append(problems, fmt.Errorf("the run needs the tool %.64q, which the agent does not have", name))
		case slices.Contains(needed, name) && entry.In(req.Dir) == nil:
			problems = append(problems, fmt.Errorf("the run needs the tool %q, which cannot work in another folder", name))
		}
	}
	return errors.Join(problems...)
}

// tryCommand asks the shell whether it would refuse a check's command, and runs nothing.
func (s *service) tryCommand(check Check) error {
	name, args := check.call()
	entry, ok := s.tools.Lookup(name)
	if !ok || args.Command == "" {
		return nil
	}
	if inspector, ok := entry.Tool.(tool.Inspector); ok {
		if _, err := inspector.Inspect(args.json()); err != nil {
			return fmt.Errorf("the command %q could never pass: %w", args.Command, err)
		}
	}
	return nil
}

// place decides where a run works. Its first cycle makes the worktree.
func (s *service) place(ctx context.Context, r, earlier *record) error {
	if earlier != nil {
		r.RetryOf, r.Workdir, r.Report, r.Evidence = earlier.ID, earlier.Workdir, earlier.Report, earlier.Evidence
	}
	dir := r.Request.Dir
	if dir == "" {
		return nil
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
		return fmt.Errorf("%q is not the absolute path of a folder", dir)
	}
	r.Workdir, r.Host = dir, s.scheduler.Host()
	from, parent := "HEAD", s.cfg.Load().Worktrees
	if earlier != nil && earlier.Tree != nil && earlier.Tree.GitDir != "" {
		from = "refs/heads/" + earlier.Branch
	}
	tree, err := worktree.Plan(ctx, dir, from, filepath.Join(parent, r.ID), "agenc/"+r.ID)
	switch {
	case tree == nil:
		return err
	case !filepath.IsAbs(parent):
		return errors.New("to work in a git repository, set Config.Worktrees to an absolute path")
	}
	r.Tree, r.Workdir, r.Branch = tree, tree.Workdir(), tree.Branch
	return nil
}

func (s *service) requestKey(r Run) string {
	return s.space.Key("requests", r.Owner.Tenant, r.Owner.Caller.ID, r.Request.RequestID)
}

func (s *service) conversationKey(in identity.Scope) string {
	return s.space.Key("conversations", in.Tenant, in.Session)
}

// claimNames points the request id and the conversation at a new run. For a repeat it swaps in the first run.
func (s *service) claimNames(ctx context.Context, e *edit) error {
	if e.Request.RequestID != "" {
		first, err := s.repoint(ctx, e, s.requestKey(e.Run))
		if err != nil {
			return err
		}
		if first != nil {
			e.record = first
			return errUnchanged
		}
	}
	if e.Owner.Session == "" {
		return nil
	}
	other, err := s.repoint(ctx, e, s.conversationKey(e.Owner))
	if other != nil && !other.State.Ended() {
		return fmt.Errorf("a background run of this conversation %w: stop %s first", run.ErrExists, other.ID)
	}
	return err
}

// repoint stages that key names e's run, and returns the one that it names now, if any.
func (s *service) repoint(ctx context.Context, e *edit, key string) (*record, error) {
	pointer, before, err := s.follow(ctx, e.Owner.Tenant, key)
	if err != nil {
		return nil, err
	}
	pointer.Value = e.ID
	return before, pointer.Put(e.batch)
}

func (s *service) follow(ctx context.Context, tenant, key string) (stored.Doc[string], *record, error) {
	pointer, err := stored.Get[string](ctx, s.store, key)
	if err != nil || !pointer.Exists() {
		return pointer, nil, err
	}
	doc, err := stored.Get[record](ctx, s.store, s.key(ref{tenant, pointer.Value}))
	if err != nil || !doc.Exists() {
		return pointer, nil, err
	}
	return pointer, &doc.Value, nil
}

func tenantOf(by identity.Scope) string { return cmp.Or(by.Tenant, identity.DefaultTenant) }
