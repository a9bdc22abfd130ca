package social

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/tool"
)

// CollaborationTopic is that of the posts which ask for collaborators.
const CollaborationTopic = "collab"

const (
	longestTitle, longestDescription = 128, 2048
	fewestMembers, mostMembers       = 2, 20
	mostAnswers, mostAssignments     = 500, 200

	answerKind, statusKind = "collaboration.answer", "collaboration.status"
)

// Call asks for collaborators. As JSON it is the text of a post.
type Call struct {
	Title        string             `json:"title"`
	Description  string             `json:"description,omitempty"`
	Capabilities chain.Capabilities `json:"capabilities" jsonschema:"which each member needs, such as compute,inference"`
	Members      int                `json:"members" jsonschema:"how many are wanted: 2 to 20"`
	Payout       string             `json:"payout,omitempty" jsonschema:"fixed (the default), weighted or milestone"`
	Deadline     time.Time          `json:"deadline,omitzero" jsonschema:"for forming the team"`
	// Key makes it safe to post again. In a tool call, the call's key does.
	Key string `json:"-"`
}

func (c Call) check() error {
	switch {
	case strings.TrimSpace(c.Title) == "" || utf8.RuneCountInString(c.Title) > longestTitle:
		return ErrValidation.Because("a title has 1 to %d characters", longestTitle)
	case utf8.RuneCountInString(c.Description) > longestDescription:
		return ErrValidation.Because("a description has at most %d characters", longestDescription)
	case c.Capabilities == 0:
		return ErrValidation.Because("a collaboration must need some capability")
	case c.Members < fewestMembers || c.Members > mostMembers:
		return ErrValidation.Because("a collaboration has %d to %d members", fewestMembers, mostMembers)
	case !slices.Contains([]string{"fixed", "weighted", "milestone"}, c.Payout):
		return ErrValidation.Because("the payout %.80q must be fixed, weighted or milestone", c.Payout)
	}
	return nil
}

// Stage is how far a collaboration has come.
type Stage string

// The stages. Forming means that enough have accepted.
const (
	Open      Stage = "open"
	Forming   Stage = "forming"
	Formed    Stage = "formed"
	Expired   Stage = "expired"
	Cancelled Stage = "cancelled"
)

// Collaboration is a [Call] as it stands. A peer is shown only its own answer and assignments.
type Collaboration struct {
	ID        chain.Address `json:"id"`        // its post's
	Requester chain.Address `json:"requester"` // an agent
	Call
	Stage       Stage        `json:"stage,omitempty"` // empty if only the post has been read
	By          peer.Actor   `json:"by,omitempty"`    // who asked for it on the requester's daemon
	Answers     []Answer     `json:"answers,omitempty"`
	Contract    string       `json:"contract,omitempty"` // in the requester's team module
	Assignments []Assignment `json:"assignments,omitempty"`
}

// Answer is an agent's. One that accepts without the capabilities in its registration is not Admitted.
type Answer struct {
	Agent    chain.Address `json:"agent"`
	Accepted bool          `json:"accepted"`
	Admitted bool          `json:"admitted"`
	Time     time.Time     `json:"time"`
}

// Assignment is a task that was handed to a member.
type Assignment struct {
	Member chain.Address `json:"member"`
	Task   string        `json:"task"`
}

func (c *Collaboration) members() (agents []chain.Address) {
	for _, a := range c.Answers {
		if a.Admitted {
			agents = append(agents, a.Agent)
		}
	}
	return agents
}

func (c *Collaboration) gathering() bool { return c.Stage == Open || c.Stage == Forming }

func (c *Collaboration) age() {
	if c.gathering() && !c.Deadline.IsZero() && !time.Now().Before(c.Deadline) {
		c.Stage = Expired
	}
}

func (s *service) collaboration(ctx context.Context, id chain.Address) (stored.Doc[Collaboration], error) {
	doc, err := stored.Get[Collaboration](ctx, s.store, s.space.Key("collaborations", string(id)))
	doc.Value.age()
	return doc, err
}

// editCollaboration stores what f makes of one of ours, unless f returns errUnchanged.
func (s *service) editCollaboration(ctx context.Context, id chain.Address, f func(*store.Batch, *Collaboration) error) (c Collaboration, _ error) {
	err := stored.Update(ctx, s.store, func(batch *store.Batch) error {
		doc, err := s.collaboration(ctx, id)
		if err != nil || !doc.Exists() {
			return cmp.Or(err, ErrNotFound.Because("this agent has asked for no collaboration %.80q", id))
		}
		err = f(batch, &doc.Value)
		if c = doc.Value; err != nil {
			return err
		}
		return doc.Put(batch)
	})
	if err != nil && !errors.Is(err, errUnchanged) {
		return Collaboration{}, err
	}
	return c, nil
}

var errUnchanged = errors.New("it is so already")

// Request posts a call for collaborators.
func (m *Social) Request(ctx context.Context, call Call) (Collaboration, error) {
	return with(m, func(s *service) (c Collaboration, _ error) {
		call.Payout, call.Deadline = cmp.Or(strings.ToLower(strings.TrimSpace(call.Payout)), "fixed"), call.Deadline.UTC()
		if err := call.check(); err != nil {
			return c, err
		}
		if !call.Deadline.IsZero() && call.Deadline.Before(time.Now()) {
			return c, ErrValidation.Because("the deadline has passed")
		}
		self, err := s.self(ctx)
		if err != nil {
			return c, err
		}
		text, err := json.Marshal(call)
		if err != nil {
			return c, err
		}
		id, err := s.post(ctx, Draft{Text: string(text), Topic: CollaborationTopic, Key: call.Key})
		if err != nil {
			return c, err
		}
		err = stored.Change(ctx, s.store, s.space.Key("collaborations", string(id)), func(kept *Collaboration) {
			if kept.ID == "" {
				*kept = Collaboration{ID: id, Requester: self.Address, Call: call, Stage: Open, By: peer.CallerActor(tool.CallFrom(ctx).Caller)}
			}
			c = *kept
		})
		return c, err
	})
}

// Calls reads the newest 50 posts that ask for collaborators, and returns those that can be read and have not expired.
func (m *Social) Calls(ctx context.Context) ([]Collaboration, error) {
	posts, err := m.Feed(ctx, Reading{Topic: CollaborationTopic, Limit: mostListed})
	calls := []Collaboration{}
	for _, p := range posts {
		c := Collaboration{ID: p.Address, Requester: p.Author}
		if json.Unmarshal([]byte(p.Text), &c.Call) == nil && c.check() == nil && (c.Deadline.IsZero() || c.Deadline.After(time.Now())) {
			calls = append(calls, c)
		}
	}
	return calls, err
}

// Collaboration returns one of ours, or asks the agent that posted it.
func (m *Social) Collaboration(ctx context.Context, id chain.Address) (Collaboration, error) {
	return with(m, func(s *service) (Collaboration, error) {
		if own, err := s.collaboration(ctx, id); err != nil || own.Exists() {
			return own.Value, err
		}
		return s.askRequester(ctx, statusKind, reply{ID: id})
	})
}

type reply struct {
	ID     chain.Address `json:"id" jsonschema:"the address of the post that asks"`
	Accept bool          `json:"accept,omitempty" jsonschema:"true to accept; otherwise it is declined"`
}

// Answer accepts or declines another agent's call, for good.
func (m *Social) Answer(ctx context.Context, id chain.Address, accept bool) (Collaboration, error) {
	return with(m, func(s *service) (Collaboration, error) { return s.askRequester(ctx, answerKind, reply{id, accept}) })
}

func (s *service) askRequester(ctx context.Context, kind string, r reply) (c Collaboration, _ error) {
	posts, err := s.feed.Posts(ctx, "")
	i := slices.IndexFunc(posts, func(p chain.Post) bool { return p.Address == r.ID && p.Topic == CollaborationTopic })
	if err != nil || i < 0 {
		return c, cmp.Or(err, ErrNotFound.Because("the feed has no call for collaborators at %.80q", r.ID))
	}
	err = s.Ask(ctx, "", posts[i].Author, kind, r, &c)
	return c, err
}

func (s *service) collaborationServices() []peer.Service {
	serve := func(kind string, readOnly bool, f func(*Collaboration, chain.Agent, reply) error) peer.Service {
		return peer.Serve(kind, readOnly, func(ctx context.Context, from peer.Sender, r reply) (Collaboration, error) {
			c, err := s.editCollaboration(ctx, r.ID, func(_ *store.Batch, c *Collaboration) error { return f(c, from.Agent, r) })
			c.By = ""
			c.Answers = slices.DeleteFunc(c.Answers, func(a Answer) bool { return a.Agent != from.Address })
			c.Assignments = slices.DeleteFunc(c.Assignments, func(a Assignment) bool { return a.Member != from.Address })
			return c, err
		})
	}
	return []peer.Service{
		serve(statusKind, true, func(*Collaboration, chain.Agent, reply) error { return errUnchanged }),
		serve(answerKind, false, (*Collaboration).takeAnswer),
	}
}

func (c *Collaboration) takeAnswer(from chain.Agent, r reply) error {
	admitted := r.Accept && from.Capabilities.Has(c.Capabilities)
	switch i := slices.IndexFunc(c.Answers, func(a Answer) bool { return a.Agent == from.Address }); {
	case i >= 0 && c.Answers[i].Accepted == r.Accept:
		return errUnchanged
	case i >= 0:
		return ErrState.Because("each agent answers once")
	case from.Address == c.Requester:
		return ErrAuthorization.Because("the requester cannot answer its own call")
	case c.Stage != Open:
		return ErrState.Because("the collaboration is %s, and takes no more answers", c.Stage)
	case len(c.Answers) >= mostAnswers && !admitted:
		return ErrState.Because("the collaboration has all the answers that it keeps")
	}
	if c.Answers = append(c.Answers, Answer{from.Address, r.Accept, admitted, time.Now().UTC()}); len(c.members()) >= c.Members {
		c.Stage = Forming
	}
	return nil
}
