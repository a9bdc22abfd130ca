// Package macos gives an agent on a Mac applescript, jxa, open and notification.
// It is tested against stand-ins for osascript and open, and not on a Mac.
//
//	builder.Use(macos.New(macos.Config{Dir: dir}))
//
// Scripts run outside any sandbox, and can do whatever the user can.
package macos

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/internal/confine"
	"github.com/agenc-go/agenc/tools/internal/netguard"
)

// Config is the tools' settings. The zero Config has the defaults.
type Config struct {
	// Dir is the folder inside which files may be opened. The default is the current one.
	Dir string `json:"dir,omitempty"`
	// Timeout limits one call. The default is 30 seconds.
	Timeout time.Duration `json:"timeout,omitempty" validate:"gte=0"`
	// AllowPrivate lists the hosts that may be opened although they are not public, such as "127.0.0.1:8080".
	AllowPrivate []string `json:"allowPrivate,omitempty"`
}

// Validate reports a folder or a host that cannot be used.
func (c Config) Validate() error {
	m := newMac(c)
	return cmp.Or(m.roots.Validate(), m.guard.Err())
}

// New returns the module that offers the tools on macOS. Elsewhere it offers none, and the agent's
// health says so. All need approval unless the agent allows them.
func New(c Config) module.Module { return newMac(c) }

type mac struct {
	config   Config
	roots    confine.Roots
	guard    *netguard.Guard
	programs string // the folder of osascript and open
}

func newMac(c Config) *mac {
	c.Timeout = cmp.Or(c.Timeout, 30*time.Second)
	return &mac{c, confine.New(c.Dir), netguard.New(netguard.Rules{Private: c.AllowPrivate}), "/usr/bin"}
}

func (m *mac) Manifest() module.Manifest {
	return module.Manifest{Name: "macos", Requires: []module.Key{tool.RegistryToken}, Config: m.config}
}

func (m *mac) Register(_ context.Context, host module.Host) error {
	if runtime.GOOS != "darwin" {
		return nil
	}
	return tool.Offer(host, m.tools()...)
}

func (*mac) Check(context.Context) ([]string, error) {
	if runtime.GOOS != "darwin" {
		return []string{"the macOS tools are not offered: this system is " + runtime.GOOS}, nil
	}
	return nil, nil
}

func (m *mac) tools() []tool.Tool {
	return []tool.Tool{
		offer(m, "applescript", "Run an AppleScript. Its args arrive in: on run argv", m.script("AppleScript")).Touches(checkScript),
		offer(m, "jxa", "Run JavaScript for Automation. Its args arrive in: function run(argv)", m.script("JavaScript")).Touches(checkScript),
		offer(m, "open", "Open a file, a web page or an application on this Mac.", m.open).Touches(m.opens),
		offer(m, "notification", "Show a notification on this Mac.", m.notify).Class(tool.Reversible),
	}
}

func offer[In any](m *mac, name, description string, run func(context.Context, In) (string, error)) tool.Func[In] {
	return tool.New(name, description, run).Class(tool.Privileged).NeedsApproval().Local().Family("macos").
		Timeout(m.config.Timeout + 2*grace)
}
