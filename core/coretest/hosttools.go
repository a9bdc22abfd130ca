package coretest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/tool"
)

// Call runs a registered tool on JSON arguments, in the default tenant's session "main", and returns its text.
// No hook is fired and no approval is asked for. A result that is marked as an error becomes one.
func (h *Host) Call(ctx context.Context, name, arguments string) (string, error) {
	tools, err := tool.RegistryToken.Resolve(h)
	if err != nil {
		return "", err
	}
	entry, ok := tools.Lookup(name)
	if !ok {
		return "", fmt.Errorf("no module offers a tool named %q", name)
	}
	scope := identity.Scope{Tenant: identity.DefaultTenant, Session: "main"}
	call := tool.Call{Scope: scope, Key: rand.Text(), Tool: name, Arguments: json.RawMessage(arguments)}
	result, err := entry.Tool.Run(tool.WithCall(ctx, &call), call)
	if err == nil && result.IsError {
		return "", errors.New(result.Text)
	}
	return result.Text, err
}

// registry is the tools of a [Host].
type registry struct{ entries sync.Map }

func (r *registry) Add(tools ...tool.Tool) error {
	for _, t := range tools {
		spec := t.Spec()
		if _, taken := r.entries.LoadOrStore(spec.Name, &tool.Entry{Tool: t, Spec: spec, Shape: anyShape(spec.Schema)}); taken {
			return fmt.Errorf("two tools are named %q", spec.Name)
		}
	}
	return nil
}

func (r *registry) Remove(names ...string) {
	for _, name := range names {
		r.entries.Delete(name)
	}
}

func (r *registry) Lookup(name string) (*tool.Entry, bool) {
	found, _ := r.entries.Load(name)
	entry, ok := found.(*tool.Entry)
	return entry, ok
}

func (r *registry) Definitions() (defs []*model.ToolDef) {
	for _, found := range r.entries.Range {
		entry := found.(*tool.Entry)
		defs = append(defs, &model.ToolDef{Name: entry.Spec.Name, Description: entry.Spec.Description, Schema: entry.Shape.Schema()})
	}
	slices.SortFunc(defs, func(x, y *model.ToolDef) int { return strings.Compare(x.Name, y.Name) })
	return defs
}

func (*registry) Shape(reflect.Type) (tool.Shape, error)             { return anyShape(""), nil }
func (*registry) Compile(schema json.RawMessage) (tool.Shape, error) { return anyShape(schema), nil }

// anyShape is a schema that is held to nothing.
type anyShape string

func (s anyShape) Schema() json.RawMessage      { return json.RawMessage(cmp.Or(s, `{"type":"object"}`)) }
func (anyShape) Validate(json.RawMessage) error { return nil }
