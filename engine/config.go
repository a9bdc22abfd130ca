package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/tool"
)

// Config is the engine's section of an agent's settings. The zero Config is bounded and asks before it acts.
type Config struct {
	// Instructions are the system message.
	Instructions string `json:"instructions"`
	// Instruct, if set, writes the system message of each run as its message is sent.
	Instruct func(context.Context, identity.Scope) (string, error) `json:"-"`
	// Options go with every request to the model.
	Options model.Options `json:"options"`
	// Allow names tools that run without the approval that their traits ask for.
	Allow  []string `json:"allow"`
	Limits Limits   `json:"limits"`
	// Models names the further models that runs may choose. Each needs a provider of its [model.TokenFor].
	Models      []string     `json:"-"`
	Specialists []Specialist `json:"specialists" validate:"dive"`
	// Evaluator, if set, has a model score each answer.
	Evaluator *Evaluator `json:"evaluator"`
	// Environment hides the tools of the other side: "host" those of the family
	// "desktop", and "desktop" those that are local. The zero value is "both".
	Environment string `json:"environment" validate:"omitempty,oneof=host desktop both"`
	// Retention deletes a session that has been idle for so long. Zero keeps sessions for ever.
	Retention time.Duration `json:"retention" validate:"gte=0"`
	// TellUnknownOutcomes tells the model of a call whose outcome is unknown
	// and goes on, instead of pausing. The model may then repeat the effect.
	TellUnknownOutcomes bool `json:"tellUnknownOutcomes"`
	// Work says which runs this process works on. The zero value is [AllRuns].
	Work Work `json:"work" validate:"omitempty,oneof=all own none"`
	// Pinned pins each run that this process starts to its scheduler's host, and keeps it off all other runs.
	Pinned bool `json:"pinned"`
}

// Specialist is a role that the model can hand a conversation to. It keeps the
// conversation, through later runs too, until it hands it on or back.
type Specialist struct {
	Name         string `json:"name" validate:"required"`
	Description  string `json:"description" validate:"required" hint:"say when to hand over to it"`
	Instructions string `json:"instructions"`
	Model        string `json:"model"` // one of Config.Models, or the agent's own
	// Tools are its own, which the agent itself does not get, and Shared are the agent's that it gets too.
	Tools  []string `json:"tools"`
	Shared []string `json:"shared"`
}

// Evaluator has an answer that scores too low written once more, with the feedback.
type Evaluator struct {
	Threshold float64 `json:"threshold" validate:"gte=0,lte=1"` // by default 0.7
	Criteria  string  `json:"criteria"`                         // by default correctness and completeness
	Model     string  `json:"model"`                            // one of Config.Models, or the agent's own
}

// Validate checks what refers to something else.
func (c Config) Validate() error {
	var problems []error
	checkModel := func(user, name string) {
		if name != "" && !slices.Contains(c.Models, name) {
			problems = append(problems, fmt.Errorf("%s uses the model %q, which the agent lacks: add it with NamedModel", user, name))
		}
	}
	for i, s := range c.Specialists {
		checkModel("specialist "+strconv.Quote(s.Name), s.Model)
		repeated := slices.ContainsFunc(c.Specialists[:i], func(other Specialist) bool { return other.Name == s.Name })
		if repeated || s.Name == handBack || !tool.ValidName(transferPrefix+s.Name) {
			problems = append(problems, fmt.Errorf("specialist %q needs a name of its own, not %q, of up to 52 letters, digits, _ and -", s.Name, handBack))
		}
	}
	if c.Evaluator != nil {
		checkModel("the evaluator", c.Evaluator.Model)
	}
	return errors.Join(problems...)
}

// Work is a process's share of its agent's runs.
type Work string

// The shares of work.
const (
	// AllRuns takes any run that is due, also those that a crash left.
	AllRuns Work = "all"
	// OwnRuns takes only what this process starts, decides, recovers or waits for.
	OwnRuns Work = "own"
	// NoRuns stores messages and decisions, and leaves the runs to other processes.
	NoRuns Work = "none"
)

// Limits bound a run and its input. A zero field takes the default that its comment gives.
type Limits struct {
	Steps       int `json:"steps" validate:"gte=0"`       // replies of the model in a run: 50
	Calls       int `json:"calls" validate:"gte=0"`       // tool calls in a run: 200
	FailedCalls int `json:"failedCalls" validate:"gte=0"` // failed tool calls in a run: 16
	Parallel    int `json:"parallel" validate:"gte=0"`    // read-only calls at once in a run: 8
	Inbox       int `json:"inbox" validate:"gte=0"`       // messages that wait in a session: 32
	Depth       int `json:"depth" validate:"gte=0"`       // of runs that delegate to runs: 4
	Tools       int `json:"tools" validate:"gte=0"`       // that are all offered to the model; of more, only the relevant are: 40

	// Continuations is how often the model is asked to go on with one answer that its output limit cut: never.
	Continuations int `json:"continuations" validate:"gte=0"`

	CallTime     time.Duration `json:"callTime" validate:"gte=0"`     // for a tool that declares none: 3 min
	RunTime      time.Duration `json:"runTime" validate:"gte=0"`      // pauses and pipelines apart: 30 min
	ApprovalTime time.Duration `json:"approvalTime" validate:"gte=0"` // before an approval expires as a denial: 7 days
	DrainTime    time.Duration `json:"drainTime" validate:"gte=0"`    // that closing waits for runs: 30 s

	MessageBytes  int `json:"messageBytes" validate:"gte=0"`              // of a user's message: 4 MiB
	FileBytes     int `json:"fileBytes" validate:"gte=0"`                 // of a file in a message or a result: 25 MiB
	ArgumentBytes int `json:"argumentBytes" validate:"gte=0"`             // of a call's arguments: 4 MiB
	ArgumentDepth int `json:"argumentDepth" validate:"gte=0,lte=10000"`   // of their nesting, which the tool registry holds them to: 128
	ResultChars   int `json:"resultChars" validate:"omitempty,gte=200"`   // of a tool's result, beyond which it is cut: 30,000
	ContextWindow int `json:"contextWindow" validate:"omitempty,gte=512"` // of the model, in tokens: what its provider says, or 32,768

	// OpenSessionBytes is roughly the memory for idle sessions that are kept
	// decoded: 16 MiB. If the Store is in memory too, it is 256 MiB, and the
	// sessions longest idle are forgotten to stay within it.
	OpenSessionBytes int64 `json:"openSessionBytes" validate:"gte=0"`
}

func (l Limits) withDefaults(durable bool) Limits {
	l.Steps = cmp.Or(l.Steps, 50)
	l.Calls = cmp.Or(l.Calls, 200)
	l.FailedCalls = cmp.Or(l.FailedCalls, 16)
	l.Parallel = cmp.Or(l.Parallel, 8)
	l.Inbox = cmp.Or(l.Inbox, 32)
	l.Depth = cmp.Or(l.Depth, 4)
	l.Tools = cmp.Or(l.Tools, 40)
	l.FileBytes = cmp.Or(l.FileBytes, 25<<20)
	l.CallTime = cmp.Or(l.CallTime, 3*time.Minute)
	l.RunTime = cmp.Or(l.RunTime, 30*time.Minute)
	l.ApprovalTime = cmp.Or(l.ApprovalTime, 7*24*time.Hour)
	l.DrainTime = cmp.Or(l.DrainTime, 30*time.Second)
	l.MessageBytes = cmp.Or(l.MessageBytes, 4<<20)
	l.ArgumentBytes = cmp.Or(l.ArgumentBytes, 4<<20)
	l.ResultChars = cmp.Or(l.ResultChars, 30_000)
	if durable {
		l.OpenSessionBytes = cmp.Or(l.OpenSessionBytes, 16<<20)
	}
	l.OpenSessionBytes = cmp.Or(l.OpenSessionBytes, 256<<20)
	return l
}
