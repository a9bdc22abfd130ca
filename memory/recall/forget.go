package recall

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/memory/graph"
	"github.com/agenc-go/agenc/memory/internal/keys"
	"github.com/agenc-go/agenc/memory/internal/shelf"
)

// forgetSession deletes all that was derived from a session. Its record goes
// last, so that a failed attempt can be repeated.
func (s *service) forgetSession(ctx context.Context, scope identity.Scope) error {
	tenant, name := scope.Tenant, scope.Session
	return stored.Update(ctx, s.store, func(batch *store.Batch) error {
		if err := s.graph(tenant).ForgetSession(ctx, name); err != nil {
			return err
		}
		err := s.changeSession(ctx, tenant, name, func(r *session) { r.Epoch = "" })
		if err != nil {
			return err
		}
		doc, err := s.session(ctx, tenant, name)
		if err != nil || !doc.Exists() {
			return err
		}
		owners := []string{""}
		for i, person := range doc.Value.Speakers {
			if i == 0 {
				owners = append(owners, person)
			}
			batch.Delete(s.keys.spokeIn(tenant, person).Key(name), store.AnyVersion)
		}
		batch.Delete(doc.Key, doc.Version)
		for _, person := range owners {
			each := s.keys.shelf(tenant, person, name)
			err = errors.Join(err, s.shelves.Remove(ctx, each, each.Folder(name), nil))
		}
		return errors.Join(err,
			keys.Clear(ctx, s.store, s.keys.proposals(tenant).Sub(name).All()),
			// A day early, for a replica whose clock is behind.
			s.unlog(tenant, doc.Value.Began.Add(-day), func(session, _ string) bool { return session == name }))
	})
}

func (s *service) changeSession(ctx context.Context, tenant, name string, change func(*session)) error {
	return stored.Update(ctx, s.store, func(batch *store.Batch) error {
		doc, err := s.session(ctx, tenant, name)
		if err != nil || !doc.Exists() {
			return err
		}
		change(&doc.Value)
		return doc.Put(batch)
	})
}

// unlog also works with DailyLogs off, on what was written while they were on.
func (s *service) unlog(tenant string, since time.Time, doomed func(session, person string) bool) error {
	if s.config.Workspace == "" {
		return nil
	}
	s.logging.Lock()
	defer s.logging.Unlock()
	return s.files.Tenant(orDefault(tenant)).Unlog(since, doomed)
}

// ForgetPerson deletes a person's memories, facts and log entries, and their
// private sessions with their histories. From the memory of a shared session it
// takes their turns and the summaries, but that session's history stays. After
// an error, call it again.
func (m *Memory) ForgetPerson(ctx context.Context, tenant, person string) error {
	s, err := m.live.Get(name)
	if err != nil {
		return err
	}
	if person == "" {
		return errors.New("the person's ID is empty: to forget an anonymous caller, forget their session")
	}
	sessions, err := keys.Names(ctx, s.store, s.keys.spokeIn(tenant, person), "")
	if err != nil {
		return err
	}
	for _, name := range sessions {
		if err := s.withdraw(ctx, orDefault(tenant), name, person); err != nil {
			return fmt.Errorf("session %q: %w", name, err)
		}
	}
	_, err = s.graph(tenant).RemoveIf(ctx, func(n graph.Node) bool {
		return n.Person == person || slices.Contains(sessions, n.Session) && n.Sources[0].Type == graph.Materialization
	})
	own := s.keys.shelf(tenant, person, "")
	err = errors.Join(err, s.shelves.Remove(ctx, own, own.All(), nil), s.unlog(tenant, time.Time{}, func(_, p string) bool { return p == person }))
	if err != nil {
		return err
	}
	return keys.Clear(ctx, s.store, s.keys.spokeIn(tenant, person).All())
}

// withdraw takes a person out of one session.
func (s *service) withdraw(ctx context.Context, tenant, name, person string) error {
	doc, err := s.session(ctx, tenant, name)
	if err != nil {
		return err
	}
	if doc.Value.owner() == person {
		engine, err := run.Token.Resolve(s.host)
		if err == nil {
			err = engine.Forget(ctx, run.Session{Tenant: tenant, Name: name})
		}
		if err != nil {
			return err
		}
		return s.forgetSession(ctx, identity.Scope{Tenant: tenant, Session: name}) // it may have had no history
	}
	err = s.changeSession(ctx, tenant, name, func(r *session) {
		r.Epoch, r.Speakers = rand.Text(), slices.DeleteFunc(r.Speakers, func(p string) bool { return p == person })
	})
	if err != nil {
		return err
	}
	shared := s.keys.shelf(tenant, "", name)
	return errors.Join(
		s.shelves.Remove(ctx, shared, shared.All(), func(item *shelf.Item) bool {
			return item.Person == person || !isTurn(item) && item.Provenance != fromProgram
		}),
		keys.Clear(ctx, s.store, s.keys.proposals(tenant).Sub(name).All()))
}
