// Package browser gives an agent a real browser: an installed Chromium or Chrome, run headless.
//
//	builder.Use(browser.New(browser.Config{Dir: dir})).Allow("browser_action")
//
// Each tool of [New] has a browser that starts empty and ends with the call.
// [Sessions] adds browsers that keep their page and their logins, as a family of package handles.
package browser

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/internal/checked"
	"github.com/agenc-go/agenc/tools/internal/confine"
	"github.com/agenc-go/agenc/tools/internal/netguard"
)

// Config is the browser's settings. The zero Config has the defaults.
type Config struct {
	// Dir is the working folder: uploads come from it, and PDFs and downloads go to it. The default is the current one.
	Dir string `json:"dir,omitempty"`
	// Program is the browser's name or path. The default is the first Chromium or Chrome that is found.
	Program string `json:"program,omitempty"`
	// NoSandbox turns Chromium's own sandbox off, for a container in which it cannot start. As root it is always off.
	NoSandbox bool `json:"noSandbox,omitempty"`

	// AllowHosts, unless it is empty, lists the only hosts that pages may reach, beside AllowPrivate.
	// An entry is a name, "*.example.com" or an address, each with an optional port, or a range.
	AllowHosts []string `json:"allowHosts,omitempty"`
	// DenyHosts beats the other lists.
	DenyHosts []string `json:"denyHosts,omitempty"`
	// AllowPrivate lists the hosts that may be reached although their address is not public.
	AllowPrivate []string `json:"allowPrivate,omitempty"`

	// Timeout limits one call. The default is a minute.
	Timeout time.Duration `json:"timeout,omitempty"`
	// ElementTimeout is how long an action waits for its element. The default is 10 seconds.
	ElementTimeout time.Duration `json:"elementTimeout,omitempty"`
	// MaxBrowsers is how many may run at once, for the tools of [New] and again for [Sessions]. The default is 4.
	MaxBrowsers int `json:"maxBrowsers,omitempty"`
	// IdleTimeout is how long a session's browser runs on without a call. The default is 10 minutes.
	IdleTimeout time.Duration `json:"idleTimeout,omitempty"`
	// MaxTransfer limits the bytes of one upload or download. The default is 100 MiB.
	MaxTransfer int64 `json:"maxTransfer,omitempty"`
}

// Validate reports a folder, a host or a program that cannot be used.
func (c Config) Validate() error {
	s := newService(c)
	if c.Program == "" {
		s.missing = nil // a matter for the health check
	}
	return errors.Join(s.roots.Validate(), s.guard.Err(), s.missing,
		checked.Positive("timeout", s.config.Timeout), checked.Positive("elementTimeout", s.config.ElementTimeout),
		checked.Positive("idleTimeout", s.config.IdleTimeout), checked.Positive("maxBrowsers", s.config.MaxBrowsers),
		checked.Positive("maxTransfer", s.config.MaxTransfer))
}

// New returns the module that offers the browser tools if a browser is installed. Otherwise the agent's health says so.
// Pages reach only public addresses, unless [Config.AllowPrivate] lists others.
func New(c Config) module.Module { return browserModule{newService(c)} }

type browserModule struct{ *service }

func (m browserModule) Manifest() module.Manifest {
	return module.Manifest{Name: "browser", Requires: []module.Key{tool.RegistryToken}, Config: m.config}
}

func (m browserModule) Register(_ context.Context, host module.Host) error {
	if m.missing != nil {
		return nil
	}
	return tool.Offer(host, m.tools()...)
}

func (m browserModule) Check(context.Context) ([]string, error) {
	switch {
	case m.missing != nil:
		return []string{"the browser tools are not offered: " + m.missing.Error()}, nil
	case m.config.NoSandbox || os.Geteuid() == 0:
		return []string{"the browser runs without its sandbox, as it must for root or with NoSandbox: open only pages that you trust"}, nil
	}
	return nil, nil
}

// service is what the tools share.
type service struct {
	config   Config
	program  string
	missing  error  // why there is no program
	profiles string // the folder for those of sessions
	roots    confine.Roots
	guard    *netguard.Guard
	slots    chan struct{} // one for each running browser
}

func newService(c Config) *service {
	c.Timeout, c.ElementTimeout = cmp.Or(c.Timeout, time.Minute), cmp.Or(c.ElementTimeout, 10*time.Second)
	c.IdleTimeout, c.MaxTransfer = cmp.Or(c.IdleTimeout, 10*time.Minute), cmp.Or(c.MaxTransfer, 100<<20)
	c.MaxBrowsers = cmp.Or(c.MaxBrowsers, 4)
	s := &service{
		config: c, roots: confine.New(c.Dir), slots: make(chan struct{}, max(c.MaxBrowsers, 1)),
		guard: netguard.New(netguard.Rules{Allow: c.AllowHosts, Deny: c.DenyHosts, Private: c.AllowPrivate}),
	}
	s.program, s.missing = findProgram(c.Program)
	return s
}
