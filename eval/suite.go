// Package eval measures whether an agent is getting better or worse.
//
//	ev := eval.New(eval.Config{})
//	agent, err := builder.Use(ev).Build(ctx)
//	cases, err := eval.LoadCases("testdata/support.csv")
//	report, err := eval.Suite{Name: "support", Cases: cases}.Run(ctx, ev)
//
// The module also exports sessions and tasks as traces, and keeps the chain's
// timeline. For go test there is package evaltest.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/eval/internal/canon"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// Subject does a case's work. The [Evaluator] of an agent is one.
type Subject interface {
	// Attempt returns the trace of one trial. An error fails that trial.
	Attempt(ctx context.Context, a Attempt) (*trajectory.Trace, error)
}

// SubjectFunc makes a Subject of a function.
type SubjectFunc func(ctx context.Context, a Attempt) (*trajectory.Trace, error)

// Attempt calls s.
func (s SubjectFunc) Attempt(ctx context.Context, a Attempt) (*trajectory.Trace, error) {
	return s(ctx, a)
}

// Attempt is one trial of a case.
type Attempt struct {
	Case
	Seed int64
	// Fault, if set, is to happen in the trial, to see how the subject copes.
	// One that cannot bring it about returns [errors.ErrUnsupported].
	Fault trajectory.Operator
	// Plan says how the work is shared with sub-agents. The zero Plan leaves that to the agent.
	Plan Plan
}

// Suite is a benchmark's manifest, and how to run it.
type Suite struct {
	Name   string
	Corpus string // the version of the cases
	Cases  []Case
	// K is that of pass@k and pass^k: 3.
	K int
	// Trials are for each case that has an input and no seeds: K.
	Trials int
	// Baseline is an earlier report, against which the new one gives its differences.
	Baseline *Report

	// Judge grades the cases that have a rubric.
	Judge model.Model
	// Scorers are your own, by name.
	Scorers map[string]Scorer

	// Parallel is how many trials run at once: 1.
	Parallel int
	// Progress is told of each trial as it ends, one at a time.
	Progress func(Progress)
}

// Progress is a trial that has ended.
type Progress struct {
	Done, Total int
	Case        Case
	Trial       Trial
	Trace       *trajectory.Trace // nil if the subject failed
}

// Trial is one run of a case.
type Trial struct {
	Seed     int64     `json:"seed"`
	Passed   bool      `json:"passed"`
	Failures []Failure `json:"failures,omitempty"`
	Hash     string    `json:"hash,omitempty"`
	Answer   string    `json:"answer,omitempty"`
	Tools    []string  `json:"tools,omitempty"`

	Tokens    int64          `json:"tokens"`
	Cost      model.MicroUSD `json:"costMicroUsd,string"`
	LatencyMS int64          `json:"latencyMs"`
	// Conformance is 1 / (1 + the policy's violations + the verifier's disagreements).
	Conformance float64 `json:"conformance"`

	of      Case
	outcome Outcome
	trace   *trajectory.Trace
}

// Why says in one line what failed.
func (t Trial) Why() string {
	var parts []string
	for _, f := range t.Failures {
		parts = append(parts, f.Scorer+": "+f.Why)
	}
	return strings.Join(parts, "; ")
}

// meetsExpectations leaves out how the work ended, which a verifier's own verdict decides.
func (t Trial) meetsExpectations() bool {
	return !slices.ContainsFunc(t.Failures, func(f Failure) bool { return f.Scorer != "completion" && f.Scorer != "replay" })
}

func (t Trial) failed(scorer string) bool {
	return slices.ContainsFunc(t.Failures, func(f Failure) bool { return f.Scorer == scorer })
}

// Run tries every case. subject may be nil if all have a trace. If ctx ends, the
// report on the trials that were finished comes with the error. It has no measurements, so it passes no gate.
func (s Suite) Run(ctx context.Context, subject Subject) (*Report, error) {
	trials, err := s.try(ctx, subject)
	if len(trials) == 0 {
		return nil, err
	}
	r := s.report(trials)
	if err != nil {
		clear(r.Measurements)
	}
	return r, err
}

func (s Suite) k() int { return cmp.Or(s.K, 3) }

// attempts checks the suite before anything is spent. It loads the recorded traces, by case.
func (s Suite) attempts(subject Subject) (attempts []Attempt, recorded map[string]*trajectory.Trace, _ error) {
	if len(s.Cases) == 0 || s.K < 0 || s.Trials < 0 || s.Parallel < 0 {
		return nil, nil, errors.New("a suite needs cases, and no negative count")
	}
	recorded = map[string]*trajectory.Trace{}
	for _, c := range s.Cases {
		_, twice := recorded[c.ID]
		err := c.check()
		switch recorded[c.ID] = nil; {
		case err != nil:
		case twice:
			err = errors.New("another has the same id")
		case c.Rubric != "" && s.Judge == nil:
			err = errors.New("it has a rubric, and the suite no judge")
		case c.Trace != "":
			if recorded[c.ID], err = trajectory.Load(c.Trace); err == nil {
				c.Seeds = []int64{recorded[c.ID].Seed}
			}
		case subject == nil:
			err = errors.New("it has an input, and there is no agent to give it to")
		}
		if err != nil {
			return nil, nil, fmt.Errorf("the case %.80q: %w", c.ID, err)
		}
		for i := range cmp.Or(len(c.Seeds), s.Trials, s.k()) {
			a := Attempt{Case: c, Seed: int64(i + 1)}
			if len(c.Seeds) > 0 {
				a.Seed = c.Seeds[i]
			}
			attempts = append(attempts, a)
		}
	}
	return attempts, recorded, nil
}

// try returns the trials in the order of the cases.
func (s Suite) try(ctx context.Context, subject Subject) ([]Trial, error) {
	attempts, recorded, err := s.attempts(subject)
	if err != nil {
		return nil, err
	}
	var (
		trials  = make([]Trial, len(attempts))
		running errgroup.Group
		mu      sync.Mutex
		done    int
	)
	running.SetLimit(max(s.Parallel, 1))
	for i := 0; i < len(attempts) && ctx.Err() == nil; i++ {
		running.Go(func() (err error) {
			a := attempts[i]
			trace := recorded[a.ID]
			if trace == nil && ctx.Err() == nil {
				trace, err = subject.Attempt(ctx, a)
			}
			trial := s.grade(ctx, a.Case, a.Seed, trace, err)
			mu.Lock()
			defer mu.Unlock()
			if ctx.Err() != nil {
				return nil
			}
			if trials[i], done = trial, done+1; s.Progress != nil {
				s.Progress(Progress{done, len(attempts), a.Case, trial, trace})
			}
			return nil
		})
	}
	err = cmp.Or(running.Wait(), ctx.Err())
	return slices.DeleteFunc(trials, func(t Trial) bool { return t.of.ID == "" }), err
}

func (s Suite) grade(ctx context.Context, c Case, seed int64, trace *trajectory.Trace, failure error) Trial {
	t := Trial{Seed: seed, Conformance: 1, of: c, trace: trace}
	if failure != nil || trace == nil {
		t.Failures = []Failure{{"subject", fmt.Sprint(cmp.Or(failure, errors.New("it gave no trace")))}}
		return t
	}
	o, illegal := trace.Replay()
	if t.Failures = s.score(ctx, c, o); illegal != nil {
		t.Failures = append(t.Failures, Failure{"replay", illegal.Error()})
	}
	for _, call := range o.Calls {
		t.Tools = append(t.Tools, call.Tool)
	}
	t.Passed, t.outcome, t.Hash, t.Answer = len(t.Failures) == 0, o, o.Hash, fmt.Sprintf("%.2000s", o.Answer)
	t.Tokens, t.Cost, t.LatencyMS, t.Conformance = o.Usage.Total(), o.Cost, o.LatencyMS, 1/float64(1+o.Violations+o.Disagreements)
	return t
}

func (s Suite) stamp(kind string) Stamp {
	cases := slices.Clone(s.Cases)
	for i := range cases {
		cases[i].Trace = filepath.Base(cases[i].Trace) // the same in any checkout
	}
	return Stamp{
		Format: "agenc-" + kind, Version: ReportVersion, Name: s.Name, Corpus: s.Corpus, Created: time.Now().UTC().Truncate(time.Second),
		ManifestHash: canon.Hash(struct {
			Corpus    string
			K, Trials int
			Cases     []Case
		}{s.Corpus, s.k(), s.Trials, cases}),
	}
}
