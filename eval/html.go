package eval

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
)

//go:embed report.html
var pageSource string

type (
	page struct {
		Runs       []*Report // the baseline first, if there is one
		Difference *Difference
		Charts     []chart
		Rows       []row
	}
	// chart has a bar for each run, or nil where that lacks the class.
	chart struct {
		Name string
		Bars []*Metrics
	}
	row struct {
		CaseResult
		Change string
		Runs   [][]Trial
	}
)

// WriteHTML writes one page that needs no script and no other file. With an earlier report, it compares the two.
func (r *Report) WriteHTML(w io.Writer, earlier *Report) error {
	layout, err := template.New("").Funcs(template.FuncMap{
		"percent": func(x float64) string { return fmt.Sprintf("%.0f%%", 100*x) },
		"points":  func(x float64) string { return fmt.Sprintf("%+.0f", 100*x) },
		"at":      func(x float64) string { return fmt.Sprintf("%.2f%%", 100*x) },
		"gainAt":  func(x float64) string { return fmt.Sprintf("%.2f%%", 50+50*x) },
		"seconds": func(ms float64) string { return fmt.Sprintf("%.1f s", ms/1e3) },
		"dollars": func(m Metrics) string { return fmt.Sprintf("$%.4f", float64(m.MeanCost)/1e6) },
		"name":    func(r *Report) string { return cmp.Or(r.Name, r.Created.Format("2006-01-02 15:04")) },
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	p := page{Runs: []*Report{r}, Difference: r.Against(earlier)}
	if earlier != nil {
		p.Runs = []*Report{earlier, r}
	}
	p.Charts = []chart{{Name: "All cases"}}
	for _, class := range slices.Sorted(maps.Keys(r.ByClass)) {
		if len(r.ByClass) > 1 {
			p.Charts = append(p.Charts, chart{Name: class})
		}
	}
	for _, c := range r.Cases {
		p.Rows = append(p.Rows, row{CaseResult: c, Change: p.Difference.change(c.ID)})
	}
	for _, each := range p.Runs {
		p.add(each)
	}
	order := []string{"worse", "better", ""}
	slices.SortStableFunc(p.Rows, func(a, b row) int { return slices.Index(order, a.Change) - slices.Index(order, b.Change) })
	return layout.Execute(w, p)
}

func (p *page) add(r *Report) {
	p.Charts[0].Bars = append(p.Charts[0].Bars, &r.Metrics)
	for i := range p.Charts[1:] {
		c := &p.Charts[i+1]
		if m, has := r.ByClass[c.Name]; has {
			c.Bars = append(c.Bars, &m)
		} else {
			c.Bars = append(c.Bars, nil)
		}
	}
	cases := r.byID()
	for i, row := range p.Rows {
		p.Rows[i].Runs = append(p.Rows[i].Runs, cases[row.ID].Trials)
	}
}

func (d *Difference) change(id string) string {
	switch {
	case d != nil && slices.Contains(d.Worse, id):
		return "worse"
	case d != nil && slices.Contains(d.Better, id):
		return "better"
	}
	return ""
}
