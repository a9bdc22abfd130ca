package recall

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/memory/internal/shelf"
	"github.com/agenc-go/agenc/memory/internal/words"
	"github.com/agenc-go/agenc/memory/internal/workspace"
)

const (
	messageChars = 12_000
	// passageChars is about what a small embedding model reads, and lets several passages fit a budget.
	passageChars = 1000
	// A passage is not stored if it repeats one of the last few from its session.
	repeatWindow, repeatShare = 40, 0.92
	defaultConfidence         = 0.6
)

// Who a memory is from.
const (
	fromUser       = "user"
	fromAgent      = "agent"
	fromCompaction = "compaction"
	fromSummary    = "summary"
	fromExtractor  = "extractor"
	fromProgram    = "program"
)

// intake is what one event adds to a shelf.
type intake struct {
	scope identity.Scope
	epoch string // empty outside a session
	shelf shelf.Shelf
	at    time.Time
	id    string
	items []shelf.Item
}

// add files text as passages like item. Their keys are fixed here, so that storing them twice is harmless.
func (in *intake) add(text string, item shelf.Item) {
	item.Session, item.At = in.scope.Session, in.at
	for _, passage := range words.Passages(strings.ToValidUTF8(words.Head(text, messageChars), "\uFFFD"), passageChars) {
		item.Text, item.Key = passage, in.shelf.Key(in.scope.Session, fmt.Sprintf("%s%06x", in.id, len(in.items)))
		in.items = append(in.items, item)
	}
}

// ids makes keys sort in the order of events, also within one tick of the clock.
type ids struct{ count atomic.Uint32 }

func (i *ids) next(at time.Time) string {
	return fmt.Sprintf("%016x%08x%.8s", at.UnixNano(), i.count.Add(1), rand.Text())
}

// begin returns the intake for an event of a session, or nil if that has been forgotten.
func (s *service) begin(ctx context.Context, scope identity.Scope, wholeSession bool) (*intake, error) {
	doc, err := s.session(ctx, scope.Tenant, scope.Session)
	r := doc.Value
	if err != nil || r.Epoch == "" {
		return nil, err
	}
	person := r.private(scope)
	switch {
	case wholeSession && !scope.Group && r.knows(scope.Caller.ID):
		person = r.owner()
	case !wholeSession && !r.knows(scope.Caller.ID):
		return nil, nil
	}
	now := time.Now()
	return &intake{scope: scope, epoch: r.Epoch, shelf: s.keys.shelf(scope.Tenant, person, scope.Session), at: now, id: s.ids.next(now)}, nil
}

func (s *service) noteTurn(ctx context.Context, e run.Ending) error {
	if e.Stop == run.Refused || e.Message == "" && e.Answer == "" {
		return nil
	}
	in, err := s.begin(ctx, e.Scope, false)
	if in == nil {
		return err
	}
	// Copies, so that the queue does not hold on to a large message.
	turn := workspace.Turn{
		At: in.at, Session: e.Session, Person: e.Caller.ID,
		User: strings.Clone(words.Head(e.Message, messageChars)), Agent: strings.Clone(words.Head(e.Answer, messageChars)),
	}
	for _, said := range [][2]string{{fromUser, turn.User}, {fromAgent, turn.Agent}} {
		salience := share(s.config.Salience(said[1]))
		in.add(said[1], shelf.Item{Role: string(Semantic), Provenance: said[0], Person: turn.Person, Confidence: 0.45 + 0.45*salience, Salience: salience})
	}
	return s.turns.add(func(ctx context.Context) error {
		s.logging.Lock()
		defer s.logging.Unlock()
		current, err := s.shelve(ctx, in, nil)
		if err == nil && current && s.config.DailyLogs {
			err = s.files.Tenant(orDefault(in.scope.Tenant)).Log(turn)
		}
		return err
	})
}

// share brings a number from outside within 0 and 1.
func share(x float64) float64 {
	if x > 0 {
		return min(x, 1)
	}
	return 0 // NaN too
}

func (s *service) noteSummary(ctx context.Context, u run.Utterance) error {
	in, err := s.begin(ctx, u.Scope, true)
	if in == nil {
		return err
	}
	in.add(u.Text, shelf.Item{Role: string(Episodic), Provenance: fromCompaction, Confidence: 0.85, Salience: 0.9})
	return s.turns.add(func(ctx context.Context) error {
		_, err := s.shelve(ctx, in, nil)
		return err
	})
}

// shelve stores an intake, with whatever also adds, unless its session has been forgotten since.
func (s *service) shelve(ctx context.Context, in *intake, also func(*shelf.Edit) error) (current bool, err error) {
	err = s.shelves.Edit(ctx, in.shelf, func(e *shelf.Edit) (err error) {
		if current = in.epoch == ""; !current {
			if current, err = s.stillIn(ctx, e.Batch, in.scope, in.epoch); !current {
				return err
			}
		}
		items, err := s.withoutRepeats(ctx, in)
		for _, item := range items {
			err = cmp.Or(err, e.Put(item))
		}
		if err == nil && also != nil {
			err = also(e)
		}
		return err
	})
	s.vectors.want(in.shelf)
	return current, err
}

// withoutRepeats looks only within the session: a copy in another would go when that is forgotten.
func (s *service) withoutRepeats(ctx context.Context, in *intake) (fresh []shelf.Item, err error) {
	var recent []*shelf.Item
	err = s.shelves.Read(ctx, in.shelf, func(x *shelf.Index) {
		recent = newest(x, repeatWindow, func(item *shelf.Item) bool { return item.Session == in.scope.Session })
	})
	sets := make([]words.Set, len(recent))
	for i, item := range recent {
		sets[i] = words.SetOf(item.Text)
	}
next:
	for _, item := range in.items {
		set := words.SetOf(item.Text)
		for i, old := range recent {
			if old.Provenance == item.Provenance && old.Person == item.Person && (old.Text == item.Text || set.Repeats(sets[i], repeatShare)) {
				continue next
			}
		}
		fresh = append(fresh, item)
	}
	return fresh, err
}

// newest returns the last n items that keep picks, newest first.
func newest(x *shelf.Index, n int, keep func(*shelf.Item) bool) (items []*shelf.Item) {
	for item := range x.Backward() {
		if (len(items) < n || byAge(item, items[n-1]) < 0) && keep(item) {
			place, _ := slices.BinarySearchFunc(items, item, byAge)
			items = slices.Insert(items[:min(len(items), n-1)], place, item)
		}
	}
	return items
}

// byAge puts the newer first.
func byAge(a, b *shelf.Item) int {
	if order := b.At.Compare(a.At); order != 0 {
		return order
	}
	return strings.Compare(b.Key, a.Key)
}

// Remember stores facts for scope's caller, or for its session if that is a
// group or the caller is anonymous. They are embedded in the background.
func (m *Memory) Remember(ctx context.Context, scope identity.Scope, facts ...string) error {
	s, err := m.live.Get(name)
	if err != nil {
		return err
	}
	var r session
	switch {
	case scope.Session != "":
		if r, err = s.join(ctx, scope); err != nil {
			return err
		}
	case scope.Caller.ID == "" || scope.Group:
		return errors.New("there is nobody to remember this for: name a caller or a session")
	default:
		r.Speakers = []string{scope.Caller.ID}
	}
	now := time.Now()
	in := &intake{scope: scope, epoch: r.Epoch, shelf: s.keys.shelf(scope.Tenant, r.private(scope), scope.Session), at: now, id: s.ids.next(now)}
	for _, fact := range facts {
		if len(words.Head(fact, messageChars)) < len(fact) {
			return fmt.Errorf("a fact is over %d characters: add it as a document", messageChars)
		}
		in.add(s.host.Secrets().Redact(fact), shelf.Item{Role: string(Semantic), Provenance: fromProgram, Person: scope.Caller.ID, Confidence: 0.9, Salience: 0.9})
	}
	_, err = s.shelve(ctx, in, nil)
	return err
}
