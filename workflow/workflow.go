package workflow

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/pipeline"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
)

const defaultKeepFor = 30 * 24 * time.Hour

var validName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`)

// Workflow is a graph of steps from an In to an Out. It is a module for one
// agent at a time: set it up, pass it to the builder's Use, and then run it.
// Its methods for runs are those of the default [Tenant].
type Workflow[In, Out any] struct {
	graph       *graph
	keepFor     time.Duration
	description string // for the model
	command     *command.Command
	webhook     *Webhook
	live        module.Live[service]
}

// service is a workflow while its agent runs.
type service struct {
	*graph
	engine   run.Engine
	registry tool.Registry
	pipeline *pipeline.Pipeline // without an input
	awaited  []string           // MCP tools that steps name
}

// New calls describe, once, for the graph of a workflow. The name is up to 32 of
// a-z, 0-9, _ and -. What is wrong with the graph is reported, all at once, when the agent is built.
func New[In, Out any](name string, describe func(Node[In]) Node[Out]) *Workflow[In, Out] {
	g := newGraph(name)
	if !validName.MatchString(name) {
		g.faults = append(g.faults, errors.New("its name must be up to 32 of a-z, 0-9, _ and -, and begin with a letter"))
	}
	g.checkType(&step{}, reflect.TypeFor[In]())
	if describe != nil {
		g.describe(g.top, "", func(in source) source { return describe(nodeOf[In](in)).source })
	}
	g.seal()
	g.shapes[reflect.TypeFor[Out]()], _ = shapeOf(reflect.TypeFor[Out](), nil) // it is made of steps' types, which have been judged
	return &Workflow[In, Out]{graph: g, keepFor: defaultKeepFor}
}

// KeepFor sets how long a run and its request id stay on record after it ends,
// if the agent's retention is not shorter. By default that is 30 days.
func (w *Workflow[In, Out]) KeepFor(d time.Duration) *Workflow[In, Out] {
	w.keepFor = d
	return w
}

// Manifest implements [module.Module].
func (w *Workflow[In, Out]) Manifest() module.Manifest {
	return module.Manifest{Name: w.Tool(), Requires: []module.Key{run.Token, tool.RegistryToken}, OnFailure: module.Abort}
}

// Register implements [module.Module].
func (w *Workflow[In, Out]) Register(_ context.Context, host module.Host) error {
	s := &service{graph: w.graph}
	err := errors.Join(
		run.Token.Into(host, &s.engine),
		tool.RegistryToken.Into(host, &s.registry),
	)
	if err != nil {
		return err
	}
	c := compiler{registry: s.registry, faults: slices.Clone(w.graph.faults)}
	s.pipeline = c.compile(w.graph, reflect.TypeFor[In](), reflect.TypeFor[Out]())
	s.awaited = c.awaited
	if w.keepFor <= 0 {
		c.faults = append(c.faults, errors.New("KeepFor must be more than 0"))
	}
	if err := errors.Join(append(c.faults, w.webhook.check())...); err != nil {
		return fmt.Errorf("workflow %q cannot run:\n%w", s.name, err)
	}
	if err := w.live.Begin(host, s); err != nil {
		return err
	}
	return errors.Join(
		tool.Offer(host, append(c.functions, w.asTool(s))...),
		pipeline.Definitions.Add(host, pipeline.Definition{
			Name: s.label(), Compare: func(began *pipeline.Pipeline) error { return compare(began, s.pipeline) },
		}),
		host.On(run.Deciding.Gate(w.Tool(), s.checkResolution)),
		gateway.Panels.Add(host, s.panel()),
		w.addCommand(host),
		w.addWebhook(host),
	)
}

// Check implements [module.Checker]. It warns of the MCP tools that steps name and no server offers.
func (w *Workflow[In, Out]) Check(context.Context) (warnings []string, _ error) {
	s, err := w.service()
	if err != nil {
		return nil, err
	}
	for _, name := range s.awaited {
		if _, found := s.registry.Lookup(name); !found {
			warnings = append(warnings, fmt.Sprintf("a step uses the tool %q, which no MCP server offers now: check its name, and the server's health", name))
		}
	}
	return warnings, nil
}

func (w *Workflow[In, Out]) service() (*service, error) { return w.live.Get(w.Tool()) }
