package eval

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/agenc-go/agenc/eval/gate"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// faultEvery says which trials of a live case get the fault: the first, the fourth, and so on.
const faultEvery = 3

// MutationReport says whether a suite notices runs that went wrong, and how its subject bears faults.
type MutationReport struct {
	Stamp
	Mutants int `json:"mutants"`
	// Survivors still passed. Each shows an expectation that its case lacks.
	Survivors []Survivor `json:"survivors"`
	// Clean is the live cases without faults, and Faulted the same with each operator's.
	Clean   *Metrics                        `json:"clean,omitempty"`
	Faulted map[trajectory.Operator]Metrics `json:"faulted,omitempty"`
}

// Survivor is a mutant that passed.
type Survivor struct {
	Case   string `json:"case"`
	Change string `json:"change"`
}

// Mutate runs the suite, and spoils a passing trace of each case in every way that
// an operator can. It then measures how far the live cases fall with a fault in every
// third trial: a call really fails, while a completion or verdict is spoilt afterwards.
func (s Suite) Mutate(ctx context.Context, subject Subject) (*MutationReport, error) {
	clean, err := s.try(ctx, subject)
	if err != nil {
		return nil, err
	}
	r := &MutationReport{Stamp: s.stamp("mutation"), Survivors: []Survivor{}, Faulted: map[trajectory.Operator]Metrics{}}
	for _, own := range byCase(clean) {
		i := slices.IndexFunc(own, func(t Trial) bool { return t.Passed })
		if i < 0 {
			return nil, errors.New("the case " + own[0].of.ID + " fails even without a mutation: " + own[0].Why())
		}
		for _, op := range trajectory.Operators() {
			for _, mutant := range own[i].trace.Mutants(op) {
				if r.Mutants++; s.grade(ctx, own[i].of, own[i].Seed, mutant.Trace, nil).Passed {
					r.Survivors = append(r.Survivors, Survivor{own[i].of.ID, mutant.Change})
				}
			}
		}
	}
	r.Measurements = gate.Measurements{"mutation.survivors": float64(len(r.Survivors))}
	if live := slices.DeleteFunc(clean, func(t Trial) bool { return t.of.Trace != "" }); len(live) > 0 {
		s.addFaults(ctx, subject, live, r)
	}
	return r, ctx.Err()
}

func (s Suite) addFaults(ctx context.Context, subject Subject, clean []Trial, r *MutationReport) {
	r.Clean = new(measure(clean, s.k()))
	drops := gate.Means{}
	for _, op := range trajectory.Operators() {
		var faulted []Trial
		for _, own := range byCase(clean) {
			spoilt := slices.Clone(own)
			for i := 0; i < len(own) && ctx.Err() == nil; i += faultEvery {
				spoilt[i] = s.withFault(ctx, subject, own[i], op)
			}
			faulted = append(faulted, spoilt...)
			drops.Add("mutation.pass_rate_drop["+own[0].of.ID+"]", float64(passes(own)-passes(spoilt))/float64(len(own)))
		}
		m := measure(faulted, s.k())
		r.Faulted[op] = m
		drops.Add("mutation.pass_rate_drop["+string(op)+"]", r.Clean.PassRate-m.PassRate)
		drops.Add("mutation.pass_rate_drop", r.Clean.PassRate-m.PassRate)
		drops.Add("mutation.conformance_drop", r.Clean.Conformance-m.Conformance)
		drops.Add("mutation.cost_utility_drop", 1-m.utility()/r.Clean.utility())
	}
	maps.Copy(r.Measurements, rounded(drops.Measurements()))
}

// utility is in proportion to CostUtility. Without prices, tokens are the cost.
func (m Metrics) utility() float64 { return m.RiskWeighted / m.effort() }

func (m Metrics) effort() float64 { return cmp.Or(float64(m.MeanCost), m.MeanTokens, 1) }

func (s Suite) withFault(ctx context.Context, subject Subject, t Trial, op trajectory.Operator) Trial {
	if op == trajectory.InjectFailure {
		trace, err := subject.Attempt(ctx, Attempt{Case: t.of, Seed: t.Seed, FailFirstCall: true})
		return s.grade(ctx, t.of, t.Seed, trace, err)
	}
	if t.trace == nil {
		return t
	}
	if mutants := t.trace.Mutants(op); len(mutants) > 0 {
		return s.grade(ctx, t.of, t.Seed, mutants[0].Trace, nil)
	}
	return t
}
