package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/pipeline"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	agenc "github.com/agenc-go/agenc/runtime"
)

// wholeResult keeps a result that is for a person or a file from being cut as a model's is.
const wholeResult = 16 << 20

// callTool makes one call as the operator, whose command stands for the approval that the tool itself asks for.
// A command that is killed, or that the policy pauses, goes on when it is given again.
func callTool(ctx context.Context, term *terminal, section, name string, arguments json.RawMessage) error {
	doc, err := loadConfig()
	if err != nil {
		return err
	}
	doc.Value.Limits.ResultChars = wholeResult
	a, err := assembleIdle(doc)
	if err != nil {
		return err
	}
	return withStore(ctx, func(db store.Store) error {
		return withAgent(ctx, a.Work(agenc.OwnRuns).Pin("cli-call"), db, func(agent *agenc.Agent) error {
			var failure error
			err := underOwnKey(ctx, term, db, a.Config.Name(), name+string(arguments), func(key string) error {
				res, err := callOnce(ctx, term, agent, key, name, arguments)
				if _, stopped := errors.AsType[*agenc.StoppedError](err); stopped && len(res.Calls) > 0 {
					failure, err = errors.New(res.Calls[0].Result), nil
				} else if errors.Is(err, run.ErrInvalid) {
					failure, err = usagef("%w. It needs the config's section %q%s", err, section, failures(ctx, agent)), nil
				} else if err == nil {
					failure = printResult(term, res.Text)
				}
				return err
			})
			return errors.Join(err, failure)
		})
	})
}

func callOnce(ctx context.Context, term *terminal, agent *agenc.Agent, key, name string, arguments json.RawMessage) (*agenc.Result, error) {
	session := agent.Session("cli" + identity.SingleCall + key)
	if _, err := session.Resume(ctx); err != nil {
		return nil, err
	}
	started, err := session.Start(ctx, "", agenc.From(operator()), agenc.RequestID(key), func(in *run.Input) {
		in.Pipeline, in.Options.Allow = new(pipeline.Single(name, arguments)), []string{name}
	})
	if err != nil {
		return nil, err
	}
	for {
		res, err := started.Wait(ctx)
		paused, isPaused := errors.AsType[*agenc.PausedError](err)
		if !isPaused {
			return res, err
		}
		if term.interactive {
			if answered, failure := (&conversation{term: term, agent: agent}).question(ctx, paused.Approvals[0]); answered || failure != nil {
				if failure != nil {
					return nil, failure
				}
				continue
			}
		}
		term.notef("Paused. This call waits for you:\n\n%s\n\nThen give this command again.", describe(paused.Approvals[0]))
		return nil, err
	}
}

// failures names the modules that did not start.
func failures(ctx context.Context, agent *agenc.Agent) string {
	var text strings.Builder
	for _, status := range agent.Health(ctx) {
		if status.Error != "" {
			fmt.Fprintf(&text, "\n%s: %s", status.Name, status.Error)
		}
	}
	return text.String()
}

func printResult(term *terminal, text string) error {
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(text), "", "  ") == nil {
		text = indented.String()
	}
	return term.println(printable(text))
}
