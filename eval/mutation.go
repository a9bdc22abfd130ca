package eval

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/agenc-go/agenc/eval/gate"
	"github.com/agenc-go/agenc/eval/trajectory"
)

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
// an operator can. It then runs the live cases again with each fault
// that the subject can bring about, and measures how far they fall with the worst.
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
	fell := func(name string, by float64) {
		if worst, measured := r.Measurements["mutation."+name]; !measured || by > worst {
			r.Measurements["mutation."+name] = round(by)
		}
	}
	for _, op := range trajectory.Operators() {
		faulted := s.withFault(ctx, subject, clean, op)
		if faulted == nil {
			continue
		}
		was := byCase(clean)
		for i, own := range byCase(faulted) {
			fell("pass_rate_drop["+own[0].of.ID+"]", float64(passes(was[i])-passes(own))/float64(len(own)))
		}
		m := measure(faulted, s.k())
		r.Faulted[op] = m
		fell("pass_rate_drop["+string(op)+"]", r.Clean.PassRate-m.PassRate)
		fell("pass_rate_drop", r.Clean.PassRate-m.PassRate)
		fell("conformance_drop", r.Clean.Conformance-m.Conformance)
		fell("cost_utility_drop", 1-m.utility()/r.Clean.utility())
	}
}

// utility is in proportion to CostUtility. Without prices, tokens are the cost.
func (m Metrics) utility() float64 { return m.RiskWeighted / m.effort() }

func (m Metrics) effort() float64 { return cmp.Or(float64(m.MeanCost), m.MeanTokens, 1) }

// withFault returns nil if the subject cannot bring it about.
func (s Suite) withFault(ctx context.Context, subject Subject, clean []Trial, op trajectory.Operator) (faulted []Trial) {
	for _, t := range clean {
		trace, err := subject.Attempt(ctx, Attempt{Case: t.of, Seed: t.Seed, Fault: op})
		if errors.Is(err, errors.ErrUnsupported) || ctx.Err() != nil {
			return nil
		}
		faulted = append(faulted, s.grade(ctx, t.of, t.Seed, trace, err))
	}
	return faulted
}
