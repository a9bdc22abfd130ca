package eval

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
)

type (
	junitSuite struct {
		XMLName  xml.Name    `xml:"testsuite"`
		Name     string      `xml:"name,attr"`
		Tests    int         `xml:"tests,attr"`
		Failures int         `xml:"failures,attr"`
		Errors   int         `xml:"errors,attr"`
		Seconds  float64     `xml:"time,attr"`
		Cases    []junitCase `xml:"testcase"`
	}
	junitCase struct {
		Name    string        `xml:"name,attr"`
		Class   string        `xml:"classname,attr"`
		Seconds float64       `xml:"time,attr"`
		Failure *junitFailure `xml:"failure"`
	}
	junitFailure struct {
		Message string `xml:"message,attr"`
		Answer  string `xml:",chardata"`
	}
)

// WriteJUnit writes each trial as a test.
func (r *Report) WriteJUnit(w io.Writer) error {
	suite := junitSuite{Name: cmp.Or(r.Name, "eval"), Tests: r.Metrics.Trials, Failures: r.Metrics.Trials - r.Metrics.Passes}
	for _, c := range r.Cases {
		for _, t := range c.Trials {
			test := junitCase{Name: fmt.Sprintf("%s/%d", c.ID, t.Seed), Class: cmp.Or(c.Class, suite.Name), Seconds: float64(t.LatencyMS) / 1e3}
			if !t.Passed {
				test.Failure = &junitFailure{t.Why(), t.Answer}
			}
			suite.Cases, suite.Seconds = append(suite.Cases, test), round(suite.Seconds+test.Seconds)
		}
	}
	data, err := xml.MarshalIndent(suite, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	}
	return err
}
