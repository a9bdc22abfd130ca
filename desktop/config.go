package desktop

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/desktop/internal/site"
)

// Config tunes the module. A zero field takes its default.
type Config struct {
	Image string `json:"image"` // agenc/desktop:latest
	// Size is each desktop's, and the most memory and CPU that one can ask for.
	Size      Size `json:"size"`
	Processes int  `json:"processes" validate:"gte=0"` // 1,024

	Pool     int           `json:"pool" validate:"gte=0"`     // 4 desktops
	Idle     time.Duration `json:"idle" validate:"gte=0"`     // 30 minutes since the last call
	Lifetime time.Duration `json:"lifetime" validate:"gte=0"` // 4 hours

	// Network is "bridge", the default, or "none".
	Network string `json:"network" validate:"omitempty,oneof=bridge none"`
	// Profile is "strict", the default, or "permissive", in which the agent is root and can install packages.
	Profile string `json:"profile" validate:"omitempty,oneof=strict permissive"`
	// Workspace is a folder that every desktop has at /workspace. By default there is none.
	Workspace string `json:"workspace"`
	ReadOnly  bool   `json:"readOnly"`

	// Servers are the command lines of MCP servers in the image, by name. The default has "playwright", a browser.
	Servers map[string][]string `json:"servers"`
	// Unattended lets the agent act without approval. Otherwise it may only look.
	Unattended bool `json:"unattended"`

	// ViewAddress is where the live view listens once it is used: a free port of 127.0.0.1.
	ViewAddress string `json:"viewAddress" validate:"omitempty,hostname_port"`
	// ViewURL is how people reach that address, if through a proxy. It must not share the console's origin.
	ViewURL string `json:"viewUrl" validate:"omitempty,url"`

	// Guest replaces the containers with one guest server that is already running, for development. It isolates nothing.
	Guest *Guest `json:"guest"`
}

// Size is what one desktop gets: by default 4,096 MiB, 2 CPUs and 1280 by 1024 pixels.
type Size struct {
	MemoryMiB int     `json:"memoryMiB,omitempty"`
	CPUs      float64 `json:"cpus,omitempty"`
	Width     int     `json:"width,omitempty"`
	Height    int     `json:"height,omitempty"`
}

// Guest is a running agenc-guest.
type Guest struct {
	Address string       `json:"address" validate:"hostname_port"`
	Token   secret.Value `json:"token" validate:"required"`
}

func (c Config) withDefaults() Config {
	c.Image, c.Size = cmp.Or(c.Image, "agenc/desktop:latest"), c.Size.or(Size{4096, 2, 1280, 1024})
	c.Processes, c.Pool = cmp.Or(c.Processes, 1024), cmp.Or(c.Pool, 4)
	c.Idle, c.Lifetime = cmp.Or(c.Idle, 30*time.Minute), cmp.Or(c.Lifetime, 4*time.Hour)
	if c.Servers == nil {
		c.Servers = map[string][]string{"playwright": {"start-browser"}}
	}
	return c
}

// Validate checks what the tags cannot.
func (c Config) Validate() error {
	c = c.withDefaults()
	_, err := site.Folder(c.Workspace)
	return errors.Join(err, c.Size.check(c.Size))
}

func (c Config) terms() string {
	return digest(fmt.Sprintln(c.Image, c.Network == "none", c.Profile == "permissive", c.ReadOnly, c.Workspace))
}

func (s Size) or(d Size) Size {
	return Size{cmp.Or(s.MemoryMiB, d.MemoryMiB), cmp.Or(s.CPUs, d.CPUs), cmp.Or(s.Width, d.Width), cmp.Or(s.Height, d.Height)}
}

func (s Size) check(most Size) error {
	switch {
	case s.MemoryMiB < 32 || s.MemoryMiB > most.MemoryMiB:
		return run.Invalidf("a desktop's memory must be from 32 to %d MiB", most.MemoryMiB)
	case !(s.CPUs >= 0.1 && s.CPUs <= most.CPUs):
		return run.Invalidf("a desktop's CPUs must be from 0.1 to %v", most.CPUs)
	case min(s.Width, s.Height) < 200 || max(s.Width, s.Height) > 4096:
		return run.Invalidf("a screen's sides must be from 200 to 4096 pixels")
	}
	return nil
}

func (s Size) screen() string { return fmt.Sprintf("%dx%d", s.Width, s.Height) }
