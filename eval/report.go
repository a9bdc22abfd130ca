package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/eval/gate"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// ReportVersion is that of every report's format.
const ReportVersion = 1

// Stamp is what every kind of report has.
type Stamp struct {
	Format       string    `json:"format"`
	Version      int       `json:"version"`
	Name         string    `json:"name,omitempty"`
	Corpus       string    `json:"corpus,omitempty"`
	ManifestHash string    `json:"manifestHash,omitempty"`
	Created      time.Time `json:"created,omitzero"`
	// Measurements are for gates.
	Measurements gate.Measurements `json:"measurements"`
}

// Report is how a suite went.
type Report struct {
	Stamp
	K       int          `json:"k"`
	Metrics Metrics      `json:"metrics"`
	Cases   []CaseResult `json:"cases"`
	// The verifier is "on" or "off". A reward is "low" under 0.001 SOL, "medium" under 0.1, or "high".
	ByClass     map[string]Metrics `json:"byClass"`
	ByVerifier  map[string]Metrics `json:"byVerifier"`
	ByReward    map[string]Metrics `json:"byReward"`
	Calibration *Calibration       `json:"calibration,omitempty"`
	Baseline    *Difference        `json:"baseline,omitempty"`
}

// CaseResult is a case with its trials.
type CaseResult struct {
	ID     string  `json:"id"`
	Title  string  `json:"title,omitempty"` // or else the beginning of its input
	Class  string  `json:"class,omitempty"`
	Trials []Trial `json:"trials"`
}

func (c CaseResult) rate() float64 { return float64(passes(c.Trials)) / float64(max(len(c.Trials), 1)) }

func (s Suite) report(trials []Trial) *Report {
	split := func(key func(Trial) string) map[string]Metrics {
		parts := map[string]Metrics{}
		for name, own := range group(trials, key) {
			parts[name] = measure(own, s.k())
		}
		return parts
	}
	r := &Report{
		Stamp: s.stamp("report"), K: s.k(), Metrics: measure(trials, s.k()), Calibration: calibrate(trials),
		ByClass: split(func(t Trial) string { return cmp.Or(t.of.Class, "other") }), ByVerifier: split(Trial.verifier), ByReward: split(Trial.rewardTier),
	}
	for _, own := range byCase(trials) {
		c := own[0].of
		r.Cases = append(r.Cases, CaseResult{c.ID, cmp.Or(c.Title, fmt.Sprintf("%.160s", c.Input)), c.Class, own})
	}
	r.Measurements = measurePipeline(trials)
	m, all := r.Measurements, r.Metrics
	m["pass_rate"], m["pass_at_k"], m["pass_all_k"], m["risk_weighted"] = all.PassRate, all.PassAtK, all.PassAllK, all.RiskWeighted
	m["conformance"], m["mean_cost_usd"], m["mean_latency_s"] = all.Conformance, float64(all.MeanCost)/1e6, round(all.MeanLatencyMS/1e3)
	if r.Baseline = r.Against(s.Baseline); r.Baseline != nil {
		m["pass_rate_gain"] = r.Baseline.PassRate
	}
	return r
}

func (t Trial) verifier() string {
	if t.outcome.Verdict != nil {
		return "on"
	}
	return "off"
}

func (t Trial) rewardTier() string {
	switch reward := t.outcome.Lamports; {
	case reward < chain.SOL/1000:
		return "low"
	case reward < chain.SOL/10:
		return "medium"
	}
	return "high"
}

// measurePipeline leaves out what needs tokens if no model reported any.
func measurePipeline(trials []Trial) gate.Measurements {
	m := gate.Measurements{"pipeline.malformed_calls_run": 0, "pipeline.desktop_failures": 0, "pipeline.replay_failures": 0}
	var tokens, growth, turns, most int64
	for _, t := range trials {
		if tokens += t.Tokens; t.trace == nil {
			continue
		}
		var last int64
		for _, e := range t.trace.Events {
			if input := e.Payload.Usage.Input; e.Type == trajectory.Reply && input > 0 {
				if last > 0 {
					growth, turns, most = growth+input-last, turns+1, max(most, input-last)
				}
				last = input
			}
		}
		for _, call := range t.outcome.Calls {
			if !call.Refused && !json.Valid([]byte(call.Arguments)) {
				m["pipeline.malformed_calls_run"]++
			}
			if strings.HasPrefix(call.Tool, "desktop_") && (call.Failed || strings.Contains(call.Text, `"timedOut":true`)) {
				m["pipeline.desktop_failures"]++
			}
		}
		if t.failed("replay") {
			m["pipeline.replay_failures"]++
		}
	}
	if tokens > 0 {
		m["pipeline.mean_prompt_growth"], m["pipeline.max_prompt_growth"] = float64(growth)/float64(max(turns, 1)), float64(most)
	}
	if n := passes(trials); tokens > 0 && n > 0 {
		m["pipeline.tokens_per_completed"] = float64(tokens) / float64(n)
	}
	return rounded(m)
}
