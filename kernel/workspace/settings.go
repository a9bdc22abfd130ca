package workspace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/agenc-go/agenc/core/strict"
	"github.com/agenc-go/agenc/kernel/chat/sessions"
	"github.com/agenc-go/agenc/kernel/internal/vet"
)

// Settings are what workspace.json says. What it leaves out is as the agent has it.
type Settings struct {
	Name string `json:"name"` // for people
	LLM  LLM    `json:"llm"`
	// Session goes over all of the hub's own layers.
	Session         sessions.Rules  `json:"session"`
	ToolPermissions ToolPermissions `json:"toolPermissions"`
	// Project files the runs under one of the policy's projects, whatever their sender asked for.
	Project string `json:"project"`
}

// LLM chooses and tunes the model.
type LLM struct {
	Model           string   `json:"model"` // one of the agent's further models
	Temperature     *float64 `json:"temperature" validate:"omitempty,gte=0,lte=2"`
	MaxOutputTokens int      `json:"maxOutputTokens" validate:"gte=0"`
}

// ToolPermissions narrow the agent's tools, by globs. They grant nothing.
type ToolPermissions struct {
	Allow []string `json:"allow"` // unless nil, only these
	Deny  []string `json:"deny"`
}

// settingsFile adds the keys that cannot take effect, which are refused rather than ignored.
type settingsFile struct {
	Settings
	Skills          []string `json:"skills"`
	Capabilities    uint64   `json:"capabilities"`
	MemoryNamespace string   `json:"memoryNamespace"`
}

func (s *Settings) parse(id, text string) error {
	if text == "" {
		return nil
	}
	root, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return fmt.Errorf("it is not JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	var file settingsFile
	if err := strict.Decode(linesOf(text).node(root), &file, strict.Options{Sections: true}); err != nil {
		return err
	}
	*s = file.Settings
	return errors.Join(file.unsupported(id), vet.Check(id, *s), s.Session.Validate())
}

// lines holds the offset of each line's end.
type lines []int

func linesOf(text string) (ends lines) {
	for i, r := range text {
		if r == '\n' {
			ends = append(ends, i)
		}
	}
	return ends
}

func (l lines) node(v hujson.Value) *strict.Node {
	before, _ := slices.BinarySearch(l, v.StartOffset)
	n := &strict.Node{Line: before + 1}
	switch value := v.Value.(type) {
	case *hujson.Object:
		n.Kind = strict.Mapping
		for _, member := range value.Members {
			key := l.node(member.Name)
			n.Pairs = append(n.Pairs, strict.Pair{Key: key.Text, Line: key.Line, Value: l.node(member.Value)})
		}
	case *hujson.Array:
		n.Kind = strict.List
		for _, item := range value.Elements {
			n.Items = append(n.Items, l.node(item))
		}
	case hujson.Literal:
		if value.Kind() != 'n' {
			n.Kind, n.Text = strict.Scalar, value.String()
		}
	}
	return n
}

func (f settingsFile) unsupported(id string) error {
	switch {
	case len(f.Skills) > 0:
		return errors.New(`"skills" cannot be set for one workspace: all share the agent's, unless toolPermissions denies load_skill`)
	case f.Capabilities != 0:
		return errors.New(`"capabilities" cannot be set for one workspace: all share the agent's`)
	case f.MemoryNamespace != "" && f.MemoryNamespace != "agenc:memory:"+id+":":
		return errors.New(`"memoryNamespace" cannot be changed: memories are kept by tenant and person, across workspaces`)
	}
	return nil
}
