package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/eval/gate"
	"github.com/agenc-go/agenc/eval/internal/canon"
	"github.com/agenc-go/agenc/eval/internal/text"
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

// Difference is a report less an earlier one.
type Difference struct {
	Name string `json:"name,omitempty"` // the earlier one's
	// SameManifest is false if the cases or their expectations have changed between them.
	SameManifest bool `json:"sameManifest"`
	// PassRate is the mean gain of the Cases that both have, and Interval comes from resampling those.
	Cases    int      `json:"cases"`
	PassRate float64  `json:"passRate"`
	Interval Interval `json:"interval"`
	Better   []string `json:"better,omitempty"`
	Worse    []string `json:"worse,omitempty"`

	PassAtK       float64 `json:"passAtK"`
	PassAllK      float64 `json:"passAllK"`
	RiskWeighted  float64 `json:"riskWeighted"`
	Conformance   float64 `json:"conformance"`
	CostUtility   float64 `json:"costUtility"`
	MeanLatencyMS float64 `json:"meanLatencyMs"`
}

func (r *Report) byID() map[string]CaseResult {
	cases := map[string]CaseResult{}
	for _, c := range r.Cases {
		cases[c.ID] = c
	}
	return cases
}

// Against compares r with an earlier report. It returns nil if they have no case in common.
func (r *Report) Against(earlier *Report) *Difference {
	if earlier == nil {
		return nil
	}
	now, was, before := r.Metrics, earlier.Metrics, earlier.byID()
	d := &Difference{
		Name: earlier.Name, SameManifest: r.ManifestHash == earlier.ManifestHash,
		PassAtK: round(now.PassAtK - was.PassAtK), PassAllK: round(now.PassAllK - was.PassAllK), RiskWeighted: round(now.RiskWeighted - was.RiskWeighted),
		Conformance: round(now.Conformance - was.Conformance), CostUtility: round(now.CostUtility - was.CostUtility), MeanLatencyMS: round(now.MeanLatencyMS - was.MeanLatencyMS),
	}
	var gains []float64
	for _, c := range r.Cases {
		old, shared := before[c.ID]
		if !shared {
			continue
		}
		if gains = append(gains, c.rate()-old.rate()); c.rate() > old.rate() {
			d.Better = append(d.Better, c.ID)
		} else if c.rate() < old.rate() {
			d.Worse = append(d.Worse, c.ID)
		}
	}
	if d.Cases = len(gains); d.Cases == 0 {
		return nil
	}
	d.PassRate, d.Interval = bootstrap(gains)
	return d
}

// WriteJSON writes a report of any kind as canonical JSON.
func WriteJSON[R any](w io.Writer, report R) error {
	data, err := canon.Marshal(report, "  ")
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// LoadReport reads a suite's report.
func LoadReport(path string) (*Report, error) {
	r := new(Report)
	if err := load(path, r, &r.Stamp); err != nil {
		return nil, err
	}
	if r.Format != "agenc-report" {
		return nil, fmt.Errorf("%s is not the report of a suite, but %s", path, r.Format)
	}
	return r, nil
}

// LoadMeasurements reads those of a report of any kind.
func LoadMeasurements(path string) (gate.Measurements, error) {
	var s Stamp
	err := load(path, &s, &s)
	return s.Measurements, err
}

func load[R any](path string, report *R, stamp *Stamp) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	err = json.NewDecoder(io.LimitReader(text.Decode(file), trajectory.MaxBytes)).Decode(report)
	switch {
	case stamp.Version > ReportVersion:
		return fmt.Errorf("%s has version %d, and this program reads version %d: use a later AgenC", path, stamp.Version, ReportVersion)
	case err != nil || stamp.Version < 1 || stamp.Measurements == nil:
		return errors.Join(fmt.Errorf("%s is not a report", path), err)
	}
	return nil
}
