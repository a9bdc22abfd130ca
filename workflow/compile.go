package workflow

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/pipeline"
	"github.com/agenc-go/agenc/core/tool"
)

// compiler turns a graph into a pipeline for one agent.
type compiler struct {
	registry  tool.Registry
	functions []tool.Tool
	faults    []error
	awaited   []string // tools that are not there yet
}

// mcpPrefix begins the names of tools that come only after the boot, when their server has answered.
const mcpPrefix = "mcp_"

func (c *compiler) compile(g *graph, in, out reflect.Type) *pipeline.Pipeline {
	n := note{Format: noteFormat, Input: g.shapes[in], Result: g.shapes[out], Steps: map[string][]string{}}
	toolOf := map[string]*step{}
	for _, s := range g.steps {
		n.Steps[g.shapes[s.out]] = append(n.Steps[g.shapes[s.out]], s.Name)
		if s.fn == nil {
			continue
		}
		if other := toolOf[s.Tool]; other != nil && other.Name != s.Name {
			c.faults = append(c.faults, fmt.Errorf("steps %q and %q would both be the tool %s: rename one", other.Name, s.Name, s.Tool))
		}
		toolOf[s.Tool], c.functions = s, append(c.functions, s.fn)
	}
	return &pipeline.Pipeline{ID: g.label(), Definition: g.label(), Steps: c.steps(g.top), Result: g.top.result.value, Note: encode(n)}
}

// label is what listings call the workflow's runs.
func (g *graph) label() string { return "workflow " + g.name }

func (c *compiler) steps(in *scope) (steps []pipeline.Step) {
	for _, s := range in.steps {
		steps = append(steps, c.step(s))
	}
	return steps
}

func (c *compiler) step(s *step) pipeline.Step {
	compiled := s.Step
	for _, other := range s.waitsFor() {
		compiled.DependsOn = append(compiled.DependsOn, other.Name)
	}
	slices.Sort(compiled.DependsOn)
	switch {
	case s.MaxRetries > 0 && s.optional:
		compiled.OnError = pipeline.RetryThenSkip
	case s.MaxRetries > 0:
		compiled.OnError = pipeline.Retry
	case s.optional:
		compiled.OnError = pipeline.Skip
	}
	for _, name := range s.borrowedTools() {
		if _, found := c.registry.Lookup(name); !found && strings.HasPrefix(name, mcpPrefix) {
			c.awaited = append(c.awaited, name)
		} else if !found {
			c.faults = append(c.faults, fmt.Errorf(
				"step %q uses the tool %q, which the agent lacks: give it to Tools, or its module to Use before the workflow", s.Name, name))
		}
	}
	if s.answer != nil {
		if shape, err := c.registry.Shape(s.answer); err != nil {
			c.faults = append(c.faults, fmt.Errorf("step %q cannot ask for a %v: %w", s.Name, s.out, err))
		} else {
			compiled.Format = shape.Schema()
		}
	}
	if len(s.inner) > 0 {
		b := *s.Block
		if b.Steps, b.Result = c.steps(s.inner[0]), s.inner[0].result.value; len(s.inner) > 1 {
			b.Else = &pipeline.Block{Steps: c.steps(s.inner[1]), Result: s.inner[1].result.value}
		}
		compiled.Block = &b
	}
	return compiled
}

// borrowedTools names those of the agent's tools that s needs.
func (s *step) borrowedTools() []string {
	if s.kind == toolStep {
		return []string{s.Tool}
	}
	return s.Tools
}
