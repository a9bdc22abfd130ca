// Package skills gives an agent instructions that it reads when they are needed.
//
//	builder.Use(skills.New(skills.Config{Dirs: []string{"skills"}}))
//
// A skill is NAME/SKILL.md or NAME.md, as in the Agent Skills convention. The
// prompt gets only names and descriptions, and the model loads a body with a
// tool. A skill grants nothing: what it tells the model to do passes the gate.
package skills

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
)

// Skill is one file of instructions.
type Skill struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Version     string   `json:"version,omitempty"`
	Emoji       string   `json:"emoji,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	// Manual skills are not listed to the model.
	Manual bool `json:"manual,omitempty"`
	// PrimaryEnv names the variable that holds the skill's credential.
	PrimaryEnv string       `json:"primaryEnv,omitempty"`
	Requires   Requirements `json:"requires,omitzero"`
	// Install is how a person could meet the requirements. Nothing runs it.
	Install       []InstallStep `json:"install,omitempty"`
	OnChainAuthor string        `json:"onChainAuthor,omitempty"`
	ContentHash   string        `json:"contentHash,omitempty"`
	Body          string        `json:"body,omitempty"`
}

// Requirements are what a skill is of no use without.
type Requirements struct {
	Binaries     []string `json:"binaries,omitempty"`
	AnyBinary    []string `json:"anyBinary,omitempty"` // one of these is enough
	Env          []string `json:"env,omitempty"`
	OS           []string `json:"os,omitempty"`
	Channels     []string `json:"channels,omitempty"`
	Tools        []string `json:"tools,omitempty"`
	Capabilities uint64   `json:"capabilities,omitempty,string"`
}

// InstallStep is one thing to install.
type InstallStep struct {
	Type    string `json:"type"` // such as brew, apt, npm, cargo or download
	Package string `json:"package,omitempty"`
	URL     string `json:"url,omitempty"`
	Path    string `json:"path,omitempty"`
}

func (s InstallStep) String() string {
	return strings.Join(strings.Fields(s.Type+": "+s.Package+" "+s.URL+" "+s.Path), " ")
}

var goosOf = strings.NewReplacer("macos", "darwin", "win32", "windows")

// unmet says what this machine, and an agent with cfg, lacks of r.
func (r Requirements) unmet(cfg Config) (reasons []string) {
	lack := func(format string, args ...any) { reasons = append(reasons, fmt.Sprintf(format, args...)) }
	installed := func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	}
	for _, program := range r.Binaries {
		if !installed(program) {
			lack("the program %s is not installed", program)
		}
	}
	if len(r.AnyBinary) > 0 && !slices.ContainsFunc(r.AnyBinary, installed) {
		lack("none of the programs %s is installed", strings.Join(r.AnyBinary, ", "))
	}
	for _, name := range r.Env {
		if os.Getenv(name) == "" {
			lack("the variable %s is not set", name)
		}
	}
	if len(r.OS) > 0 && !slices.ContainsFunc(r.OS, func(name string) bool { return goosOf.Replace(strings.ToLower(name)) == runtime.GOOS }) {
		lack("it is only for %s", strings.Join(r.OS, ", "))
	}
	for _, channel := range r.Channels {
		if !slices.Contains(cfg.Channels, channel) && (cfg.hasChannel == nil || !cfg.hasChannel(channel)) {
			lack("the agent lacks the channel %s", channel)
		}
	}
	for _, name := range r.Tools {
		if cfg.hasTool != nil && !cfg.hasTool(name) {
			lack("the agent lacks the tool %s", name)
		}
	}
	if lacking := r.Capabilities &^ cfg.Capabilities; lacking != 0 {
		lack("the agent lacks the capabilities %d", lacking)
	}
	return reasons
}
