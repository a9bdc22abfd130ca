package workflow

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/pipeline"
	"github.com/agenc-go/agenc/core/tool"
)

// Step calls f. Values travel between steps as JSON.
func Step[In, Out any](name string, in Node[In], f func(context.Context, In) (Out, error)) Node[Out] {
	return nodeOf[Out](addFunction(goStep, name, in.source, f))
}

// Map is a [Step] that only works out one value from another.
func Map[In, Out any](name string, in Node[In], f func(In) Out) Node[Out] {
	return Step(name, in, pure(f)).ReadOnly()
}

func pure[In, Out any](f func(In) Out) func(context.Context, In) (Out, error) {
	if f == nil {
		return nil
	}
	return func(_ context.Context, in In) (Out, error) { return f(in), nil }
}

type pair[A, B any] struct {
	A A `json:"a"`
	B B `json:"b"`
}

// Join is a [Step] that takes two nodes.
func Join[A, B, Out any](name string, a Node[A], b Node[B], f func(context.Context, A, B) (Out, error)) Node[Out] {
	both := gather(name, func(parts []json.RawMessage) any { return pair[json.RawMessage, json.RawMessage]{parts[0], parts[1]} }, a.source, b.source)
	var spread func(context.Context, pair[A, B]) (Out, error)
	if f != nil {
		spread = func(ctx context.Context, in pair[A, B]) (Out, error) { return f(ctx, in.A, in.B) }
	}
	return Step(name, nodeOf[pair[A, B]](both), spread)
}

// Call calls one of the agent's tools, whose result must be the JSON of an Out, or any text if that is string.
func Call[Out, In any](name string, t tool.Func[In], args Node[In]) Node[Out] {
	return CallNamed[Out](name, t.Spec().Name, args)
}

// CallNamed is [Call] for a tool that has no Go type here, such as a built-in or an MCP server's.
// Its arguments are held to its schema when the step runs.
func CallNamed[Out, In any](name, toolName string, args Node[In]) Node[Out] {
	g := graphOf(name, args.source)
	s := &step{kind: toolStep, out: reflect.TypeFor[Out](), Step: pipeline.Step{Name: name, Tool: toolName, Args: args.value}}
	if t := reflect.TypeFor[In](); !mayBeObject(t) {
		g.fault(s, "gives its tool a %v: arguments are a struct or a map", t)
	}
	return nodeOf[Out](g.add(s, args.source))
}

// Agent has the agent answer a prompt in a session of its own, with in's value beside it as data.
func Agent[In any](name string, in Node[In], prompt string) Node[string] {
	return Ask[string](name, in, prompt)
}

// Ask is [Agent] for an answer of another type, whose schema the model is held to.
func Ask[Out, In any](name string, in Node[In], prompt string) Node[Out] {
	g := graphOf(name, in.source)
	s := &step{kind: agentStep, out: reflect.TypeFor[Out](), Step: pipeline.Step{Name: name, Prompt: prompt, Args: arguments(in.source)}}
	if strings.TrimSpace(prompt) == "" {
		g.fault(s, "has no prompt")
	}
	answer := g.add(s, in.source)
	switch {
	case isText(s.out):
	case isStruct(s.out):
		s.answer = s.out
	default:
		s.answer, answer.value = reflect.TypeFor[answered[Out]](), encode(pipeline.Ref{Step: name, Path: "value"})
	}
	return nodeOf[Out](answer)
}

// answered makes an object of any type, since providers hold a model only to those.
type answered[T any] struct {
	Value T `json:"value"`
}

// Approve passes in's value on once a person has approved it. If they deny it, or
// nobody answers in time, the step fails: see [Optional] and [Node.Within].
func Approve[T any](name string, in Node[T], question string) Node[T] {
	return Map(name, in, func(value T) T { return value }).NeedsApproval(question)
}

// Sleep passes in's value on after d.
func Sleep[T any](name string, in Node[T], d time.Duration) Node[T] {
	g := graphOf(name, in.source)
	s := &step{kind: timer, out: reflect.TypeFor[T](), Step: pipeline.Step{Name: name, Wait: d}}
	if d <= 0 {
		g.fault(s, "needs more than 0 to sleep for")
	}
	later := g.add(s, in.source)
	later.value = in.value
	return nodeOf[T](later)
}

// SleepUntil passes in's value on at the time that it gives. when is asked
// again on waking, so it must work that out from the value, not from the clock.
func SleepUntil[T any](name string, in Node[T], when func(T) time.Time) Node[T] {
	var wait func(context.Context, T) (struct{}, error)
	if when != nil {
		wait = func(_ context.Context, value T) (_ struct{}, err error) {
			if at := when(value); time.Until(at) > 0 {
				err = &tool.Sleep{Until: at}
			}
			return struct{}{}, err
		}
	}
	later := addFunction(timer, name, in.source, wait)
	later.made.fn.traits.Class, later.value = tool.ReadOnly, in.value
	return nodeOf[T](later)
}
