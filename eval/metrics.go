package eval

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/agenc-go/agenc/eval/internal/tally"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/eval/gate"
)

// Metrics sum up some trials.
type Metrics struct {
	Cases  int `json:"cases"`
	Trials int `json:"trials"`
	Passes int `json:"passes"`

	PassRate float64 `json:"passRate"`
	// Interval is Wilson's, for 95%. It counts cases, not trials, since one case's trials are much alike.
	Interval Interval `json:"interval"`
	// PassAtK is the chance that at least one of k trials of a case passes, and PassAllK that all do.
	PassAtK  float64 `json:"passAtK"`
	PassAllK float64 `json:"passAllK"`
	// RiskWeighted is the pass rate in which a case weighs 0.7, 1 or 1.35 by its risk.
	RiskWeighted float64 `json:"riskWeighted"`
	Conformance  float64 `json:"conformance"`
	// CostUtility is the weight of the passes for each dollar, or 0 if nothing had a price.
	CostUtility   float64        `json:"costUtility"`
	MeanCost      model.MicroUSD `json:"meanCostMicroUsd,string"`
	MeanTokens    float64        `json:"meanTokens"`
	MeanLatencyMS float64        `json:"meanLatencyMs"`
}

// Interval is a range that holds the true value with 95% confidence.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

func group(trials []Trial, key func(Trial) string) map[string][]Trial {
	groups := map[string][]Trial{}
	for _, t := range trials {
		groups[key(t)] = append(groups[key(t)], t)
	}
	return groups
}

// byCase splits trials that are in the order of their cases.
func byCase(trials []Trial) (cases [][]Trial) {
	for i, t := range trials {
		if i == 0 || t.of.ID != trials[i-1].of.ID {
			cases = append(cases, nil)
		}
		cases[len(cases)-1] = append(cases[len(cases)-1], t)
	}
	return cases
}

func passes(trials []Trial) (n int) {
	for _, t := range trials {
		if t.Passed {
			n++
		}
	}
	return n
}

func measure(trials []Trial, k int) Metrics {
	cases := byCase(trials)
	m := Metrics{Cases: len(cases), Trials: len(trials), Passes: passes(trials)}
	var weight, won float64
	var cost model.MicroUSD
	means := tally.Means{}
	for _, t := range trials {
		if weight, cost = weight+t.of.Risk.weight(), cost+t.Cost; t.Passed {
			won += t.of.Risk.weight()
		}
		means.Add("conformance", t.Conformance)
		means.Add("tokens", float64(t.Tokens))
		means.Add("latency", float64(t.LatencyMS))
	}
	for _, own := range cases {
		n, c := len(own), passes(own)
		means.Add("any", 1-allAmong(n-c, n, min(k, n)))
		means.Add("all", allAmong(c, n, min(k, n)))
	}
	mean := means.Measurements()
	m.PassRate, m.RiskWeighted, m.MeanCost = round(float64(m.Passes)/float64(m.Trials)), round(won/weight), cost/model.MicroUSD(m.Trials)
	m.PassAtK, m.PassAllK, m.Conformance = round(mean["any"]), round(mean["all"]), round(mean["conformance"])
	m.MeanTokens, m.MeanLatencyMS, m.Interval = round(mean["tokens"]), round(mean["latency"]), wilson(m.PassRate, float64(m.Cases))
	if cost > 0 {
		m.CostUtility = round(won / (float64(cost) / 1e6))
	}
	return m
}

// round keeps a report the same on processors that round differently.
func round(x float64) float64 { return math.Round(x*1e6)/1e6 + 0 }

func rounded(m gate.Measurements) gate.Measurements {
	for name, value := range m {
		m[name] = round(value)
	}
	return m
}

// allAmong is C(some, k) / C(n, k): the chance that k draws from n are all among some.
func allAmong(some, n, k int) float64 {
	chance := 1.0
	for i := range k {
		chance *= float64(max(some-i, 0)) / float64(n-i)
	}
	return chance
}

func wilson(p, n float64) Interval {
	const z = 1.959964
	centre, spread := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return Interval{round(max(centre-spread, 0) / (1 + z*z/n)), round((centre + spread) / (1 + z*z/n))}
}

// bootstrap returns the mean of samples with its percentile interval. It is seeded, so it is the same each time.
func bootstrap(samples []float64) (mean float64, _ Interval) {
	const rounds = 4000
	random, means := rand.New(rand.NewPCG(1, 1)), make([]float64, rounds) //nolint:gosec // it is to be repeatable
	for _, sample := range samples {
		mean += sample / float64(len(samples))
		for i := range means {
			means[i] += samples[random.IntN(len(samples))] / float64(len(samples))
		}
	}
	slices.Sort(means)
	return round(mean), Interval{round(means[rounds*25/1000]), round(means[rounds*975/1000-1])}
}

// Calibration says how far the verifier's confidence can be believed. It is right when it
// passes a trial that meets the case's expectations, or refuses one that does not.
type Calibration struct {
	Bins []Bin `json:"bins"` // those of the ten that are not empty
	// ExpectedError is the mean of the bins' errors, weighted by their counts.
	ExpectedError  float64 `json:"expectedError"`
	WorstError     float64 `json:"worstError"`
	Overconfident  []int   `json:"overconfident,omitempty"` // the numbers of bins
	Underconfident []int   `json:"underconfident,omitempty"`
	// JudgeAgreement is how often the judge and the verifier agreed, if they ever both spoke.
	JudgeAgreement *float64 `json:"judgeAgreement,omitempty"`
}

// Bin has the verdicts whose confidence is from Number/10 up to the next tenth.
type Bin struct {
	Number     int     `json:"number"`
	Count      int     `json:"count"`
	Confidence float64 `json:"confidence"`
	Accuracy   float64 `json:"accuracy"`
}

func calibrate(trials []Trial) *Calibration {
	var bins [10]tally.Means
	agreement, total := tally.Means{}, 0
	for _, t := range trials {
		v := t.outcome.Verdict
		if v == nil {
			continue
		}
		i := min(max(int(v.Confidence*10), 0), 9)
		if total++; bins[i] == nil {
			bins[i] = tally.Means{}
		}
		bins[i].Add("confidence", v.Confidence)
		if bins[i].Count("right", v.Passed == t.meetsExpectations()); t.of.Rubric != "" {
			agreement.Count("agreed", v.Passed != t.failed(judgeName))
		}
	}
	if total == 0 {
		return nil
	}
	c := &Calibration{}
	for i, samples := range bins {
		if samples == nil {
			continue
		}
		mean := rounded(samples.Measurements())
		bin := Bin{i, len(samples["right"]), mean["confidence"], mean["right"]}
		gap := bin.Confidence - bin.Accuracy
		c.Bins, c.WorstError = append(c.Bins, bin), max(c.WorstError, round(math.Abs(gap)))
		c.ExpectedError = round(c.ExpectedError + math.Abs(gap)*float64(bin.Count)/float64(total))
		if gap > 0 {
			c.Overconfident = append(c.Overconfident, i)
		} else if gap < 0 {
			c.Underconfident = append(c.Underconfident, i)
		}
	}
	if agreed, both := agreement.Measurements()["agreed"]; both {
		c.JudgeAgreement = new(round(agreed))
	}
	return c
}
