package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Case is a piece of work, and what must hold of it. A trial passes when its work
// completes, its strict replay is clean, and every expectation that is set holds.
type Case struct {
	ID    string `json:"id"`
	Title string `json:"title,omitempty"`
	Class string `json:"class,omitempty"` // by which the report breaks down
	Risk  Risk   `json:"risk,omitempty"`
	// Seeds name the trials, one each. A subject may use them; models have no seed.
	Seeds []int64 `json:"seeds,omitempty"`

	// Input is the message for the agent. Trace, in its place, is the file of a run that is only judged.
	Input string `json:"input,omitempty"`
	Trace string `json:"trace,omitempty"`

	// Exact is the whole answer, apart from space around it.
	Exact string `json:"exact,omitempty"`
	// Contains are parts of the answer, in any letter case. A part is not found inside a longer word or number.
	Contains List `json:"contains,omitempty"`
	// Schema is a JSON Schema that the answer must fit.
	Schema json.RawMessage `json:"schema,omitempty"`
	// Tools must each have been called with success. NotTools must not have run; "*" is any that is not in Tools.
	Tools    List `json:"tools,omitempty"`
	NotTools List `json:"notTools,omitempty"`
	// Rubric is what the suite's Judge must find true of the answer.
	Rubric string `json:"rubric,omitempty"`
}

// List is texts. In JSON one may stand alone.
type List []string

// UnmarshalJSON implements [json.Unmarshaler].
func (l *List) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) != nil {
		return json.Unmarshal(data, (*[]string)(l))
	}
	if *l = nil; one != "" {
		*l = List{one}
	}
	return nil
}

// Risk is how much a failure of the case would matter: low, medium (the default) or high.
type Risk string

var risks = map[Risk]float64{"low": 0.2, "medium": 0.5, "high": 0.85}

func (r Risk) weight() float64 { return 0.5 + risks[cmp.Or(r, "medium")] }

func (c Case) check() error {
	switch _, known := risks[cmp.Or(c.Risk, "medium")]; {
	case c.ID == "":
		return errors.New("it has no id")
	case (strings.TrimSpace(c.Input) == "") == (c.Trace == ""):
		return errors.New("it needs either an input or a trace")
	case !known:
		return fmt.Errorf("its risk is %.40q, and must be low, medium or high", c.Risk)
	}
	_, err := c.schema()
	return err
}
