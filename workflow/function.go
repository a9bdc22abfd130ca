package workflow

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/agenc-go/agenc/core/pipeline"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
)

// Key returns the key of the attempt at a step that ctx belongs to. It is the
// same after a crash, so pass it on as an idempotency key. [tool.CallFrom] has the tenant and the caller too.
func Key(ctx context.Context) string { return tool.CallFrom(ctx).Key }

// Permanent marks a step's error as one that no retry can mend. It returns nil for nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanent{err}
}

type permanent struct{ error }

func (p permanent) Unwrap() []error { return []error{p.error, tool.ErrPermanent} }

// function is the hidden tool of a Go step.
type function struct {
	name   string
	traits tool.Traits
	run    func(ctx context.Context, arguments []byte) (string, error)
	// fits says what is wrong with a result that a person gives in its place.
	fits func(result string) error
}

// boxed makes an object of any value, since tools and models want one.
type boxed[T any] struct {
	Input T `json:"input"`
}

func arguments(in source) json.RawMessage { return encode(boxed[json.RawMessage]{in.value}) }

func (f *function) Spec() tool.Spec {
	return tool.Spec{Name: f.name, Input: reflect.TypeFor[boxed[json.RawMessage]](), Traits: f.traits}
}

func (f *function) Run(ctx context.Context, call tool.Call) (tool.Result, error) {
	text, err := f.run(ctx, call.Arguments)
	return tool.Result{Text: text}, err
}

func addFunction[In, Out any](k kind, name string, in source, f func(context.Context, In) (Out, error)) source {
	g := graphOf(name, in)
	fn := &function{name: toolName(g.name, name), traits: tool.Traits{Hidden: true}}
	fn.run = func(ctx context.Context, arguments []byte) (string, error) {
		args, err := decode[boxed[In]](arguments)
		if _, needsNothing := any(args.Input).(struct{}); err != nil && !needsNothing {
			return "", Permanent(fmt.Errorf("its input is not a %v: %w", reflect.TypeFor[In](), err))
		}
		out, err := f(ctx, args.Input)
		if err != nil {
			return "", err
		}
		if isText(reflect.TypeFor[Out]()) {
			return reflect.ValueOf(out).String(), nil
		}
		text, err := json.Marshal(&out)
		if err != nil {
			return "", Permanent(fmt.Errorf("it ran, but its result cannot be stored: %w", err))
		}
		return string(text), nil
	}
	fn.fits = func(result string) error {
		if out := reflect.TypeFor[Out](); !isText(out) && out != reflect.TypeFor[struct{}]() {
			if err := json.Unmarshal([]byte(result), new(Out)); err != nil {
				return run.Invalidf("give the result of the step %q as JSON, of the type %v: %w", name, out, err)
			}
		}
		return nil
	}
	s := &step{kind: k, fn: fn, out: reflect.TypeFor[Out](), Step: pipeline.Step{Name: name, Tool: fn.name, Args: arguments(in)}}
	if f == nil {
		g.fault(s, "has a nil function")
	}
	return g.add(s, in)
}

// checkResolution keeps a step's unknown outcome open, rather than let a result that the next step cannot read fail the run.
func (s *service) checkResolution(_ context.Context, r run.Ruling) error {
	if entry, ok := s.registry.Lookup(r.Approval.Tool); ok && r.Decision.Verdict == run.Succeeded {
		if step, ok := entry.Tool.(*function); ok {
			return step.fits(r.Decision.Text)
		}
	}
	return nil
}

// decode keeps numbers exact in fields of type any, too.
func decode[T any](text []byte) (value T, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err
}

const toolPrefix = "workflow_"

var unfitForTools = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// toolName spells a step's name for policies. Where more is lost than spaces, a hash keeps it apart from others.
func toolName(workflow, step string) string {
	name := toolPrefix + workflow + "_" + strings.ReplaceAll(strings.TrimSuffix(step, testMark), " ", "_")
	if strings.HasSuffix(step, testMark) {
		name += "-test"
	}
	if tool.ValidName(name) {
		return name
	}
	sum := sha256.Sum256([]byte(step))
	return fmt.Sprintf("%.55s_%x", unfitForTools.ReplaceAllString(name, "_"), sum[:4])
}
