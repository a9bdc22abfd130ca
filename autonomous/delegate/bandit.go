package delegate

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"iter"
	"math"
	"math/rand/v2"
	"time"

	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

// offsets are the bandit's arms: what each adds to the threshold.
var offsets = [3]float64{0.1, 0, -0.1}

// Bucket is what has been learned of one kind of plan.
type Bucket struct {
	Name     string `json:"name"`
	Arms     [3]Arm `json:"arms"`
	Explored int    `json:"explored"` // choices that were made at random
}

// Arm is how turns went with one offset of the threshold.
type Arm struct {
	Offset float64 `json:"offset"`
	Turns  int     `json:"turns"`
	Mean   float64 `json:"mean"` // of their rewards
}

// Record is a turn that the bandit learned from. It holds nothing that anybody said.
type Record struct {
	At       time.Time `json:"at"`
	Bucket   string    `json:"bucket"`
	Offset   float64   `json:"offset"`
	Explored bool      `json:"explored,omitempty"`
	Terms    Terms     `json:"terms"`

	Stop      run.StopReason `json:"stop"`
	Children  int            `json:"children"`
	Completed int            `json:"completed"` // of the children
	Tokens    int64          `json:"tokens"`
	Millis    int64          `json:"ms"` // pauses apart
	AnyError  bool           `json:"anyError,omitempty"`

	Quality float64 `json:"quality"`
	Reward  float64 `json:"reward"`
}

// pull is the bandit's choice for a tree.
type pull struct {
	Bucket   string `json:"bucket"`
	Arm      int    `json:"arm"`
	Explored bool   `json:"explored,omitempty"`
	Terms    Terms  `json:"terms"`
	Rewarded bool   `json:"rewarded,omitempty"`
}

func bucketOf(p run.Plan, turns int, risk float64) string {
	level := func(x, medium, high float64) string {
		switch {
		case x >= high:
			return "high"
		case x >= medium:
			return "medium"
		}
		return "low"
	}
	return fmt.Sprintf("complexity:%s fanout:%s history:%s risk:%s",
		level(float64(p.Steps), 4, 9), level(float64(len(p.Tasks)), 2, 5), level(float64(turns), 6, 21), level(risk, 0.35, 0.7))
}

// choose draws from the seed and the bucket's own state alone, so a series of turns can be repeated.
func (b *Bucket) choose(cfg *Learning) (arm int, explored bool) {
	turns := 0
	for i, a := range b.Arms {
		if turns += a.Turns; a.Turns < b.Arms[arm].Turns {
			arm = i
		}
	}
	if b.Arms[arm].Turns < 2 {
		return arm, false
	}
	state := fnv.New64a()
	fmt.Fprint(state, turns, b.Name)
	if random := rand.New(rand.NewPCG(cfg.Seed, state.Sum64())); b.Explored < cfg.Explorations && random.Float64() < cfg.Explore {
		return random.IntN(len(b.Arms)), true
	}
	best := math.Inf(-1)
	for i, a := range b.Arms {
		if bound := a.Mean + 1.2*math.Sqrt(math.Log(float64(turns+1))/float64(a.Turns)); bound > best {
			arm, best = i, bound
		}
	}
	return arm, false
}

func (b *Bucket) learn(p *pull, reward float64) {
	b.Name = p.Bucket
	for i := range b.Arms {
		b.Arms[i].Offset = offsets[i]
	}
	a := &b.Arms[p.Arm]
	a.Turns++
	if a.Mean += (reward - a.Mean) / float64(a.Turns); p.Explored {
		b.Explored++
	}
}

func (s *service) pull(ctx context.Context, id treeID, bucket string, terms Terms) (*pull, error) {
	doc, err := stored.Get[Bucket](ctx, s.store, s.keys.buckets(id.Tenant).Key(bucket))
	p := &pull{Bucket: bucket, Terms: terms}
	p.Arm, p.Explored = doc.Value.choose(s.cfg.Learning)
	return p, err
}

// reward learns from the root of a tree that the bandit chose for. A cancel says nothing of the choice.
func (s *service) reward(ctx context.Context, e run.Ending) error {
	if e.Stop == run.Cancelled {
		return nil
	}
	return s.changeTree(ctx, treeID{e.Tenant, e.Session, e.Run}, func(t *tree, batch *store.Batch) error {
		if t.Pull == nil || t.Pull.Rewarded {
			return errUnchanged
		}
		t.Pull.Rewarded = true
		record, err := s.measure(ctx, t, e.Stop)
		if err != nil {
			return err
		}
		bucket, err := stored.Get[Bucket](ctx, s.store, s.keys.buckets(e.Tenant).Key(record.Bucket))
		if err != nil {
			return err
		}
		bucket.Value.learn(t.Pull, record.Reward)
		return errors.Join(bucket.Put(batch), s.keep(ctx, batch, e.Tenant, record))
	})
}

func (s *service) measure(ctx context.Context, t *tree, stop run.StopReason) (Record, error) {
	r := Record{
		At: time.Now(), Bucket: t.Pull.Bucket, Offset: offsets[t.Pull.Arm], Explored: t.Pull.Explored, Terms: t.Pull.Terms,
		Stop: stop, Children: len(t.Members), AnyError: stop != run.Completed,
	}
	for _, m := range t.Members {
		if m.Status == Completed {
			r.Completed++
		}
	}
	root, err := s.engine.Attach(ctx, run.Session{Tenant: t.ID.Tenant, Name: t.ID.Session}, t.ID.Run)
	if err != nil {
		return r, err
	}
	var last run.Event
	for e, err := range root.Events(ctx, 0) {
		if _, stopped := errors.AsType[*run.StoppedError](err); err != nil && !stopped {
			return r, err
		}
		if e.Time.IsZero() {
			continue
		}
		if !last.Time.IsZero() && last.Kind != run.Paused {
			r.Millis += e.Time.Sub(last.Time).Milliseconds()
		}
		// A plan that the decision turned away is an error of the call, but not of the turn.
		failed := e.Call != nil && e.Call.IsError && (e.Call.Tool != planTool || r.Children > 0)
		r.Tokens, r.AnyError, last = r.Tokens+e.Usage.Total(), r.AnyError || failed, e
	}
	switch quality := s.cfg.Learning.Quality; {
	case quality != nil:
		if r.Quality = clamp(quality(r)); math.IsNaN(r.Quality) {
			r.Quality = 0
		}
	case stop == run.Completed && r.Children == 0:
		r.Quality = 1
	case stop == run.Completed:
		r.Quality = float64(r.Completed) / float64(r.Children)
	}
	if r.Reward = r.Quality - 0.2*clamp(float64(r.Tokens)/120_000) - 0.2*clamp(float64(r.Millis)/90_000); r.AnyError {
		r.Reward -= 0.35
	}
	return r, nil
}

// keep adds a record to a batch, and drops the oldest beyond the limit.
func (s *service) keep(ctx context.Context, batch *store.Batch, tenant string, r Record) error {
	stream, version := s.keys.records(tenant), store.Absent
	last, err := s.store.Read(ctx, stream, store.Span{Backward: true, Limit: 1})
	if err != nil {
		return err
	}
	if len(last) > 0 {
		version = last[0].Seq
	}
	data, err := stored.Encode(r)
	batch.Append(stream, version, data)
	if keepFrom := version + 2 - s.cfg.Learning.Records; keepFrom > 1 {
		batch.Trim(stream, keepFrom)
	}
	return err
}

// Buckets returns what has been learned for a tenant.
func (d *Delegator) Buckets(ctx context.Context, tenant string) (buckets []Bucket, _ error) {
	s, err := d.live.Get(name)
	if err != nil {
		return nil, err
	}
	docs, err := stored.List[Bucket](ctx, s.store, s.keys.buckets(tenant))
	for _, doc := range docs {
		buckets = append(buckets, doc.Value)
	}
	return buckets, err
}

// Records yields the turns that it was learned from, oldest first. An error is the last element.
func (d *Delegator) Records(ctx context.Context, tenant string) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		s, err := d.live.Get(name)
		if err != nil {
			yield(Record{}, err)
			return
		}
		stream := s.keys.records(tenant)
		for kept, err := range store.Records(ctx, s.store, stream, store.Span{}) {
			var r Record
			if err == nil {
				r, err = stored.Decode[Record](stream, kept.Data)
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
	}
}
