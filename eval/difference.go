package eval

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
