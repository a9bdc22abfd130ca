package all

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/kernel/config"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/tools/browser"
	"github.com/agenc-go/agenc/tools/documents/calendar"
	"github.com/agenc-go/agenc/tools/documents/email"
	"github.com/agenc-go/agenc/tools/documents/office"
	"github.com/agenc-go/agenc/tools/documents/pdf"
	"github.com/agenc-go/agenc/tools/documents/spreadsheet"
	"github.com/agenc-go/agenc/tools/documents/sqlite"
	"github.com/agenc-go/agenc/tools/files"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/handles/container"
	"github.com/agenc-go/agenc/tools/handles/process"
	"github.com/agenc-go/agenc/tools/handles/research"
	"github.com/agenc-go/agenc/tools/macos"
	"github.com/agenc-go/agenc/tools/sandbox"
	"github.com/agenc-go/agenc/tools/shell"
	"github.com/agenc-go/agenc/tools/web"
	"github.com/agenc-go/agenc/tools/x"
)

const braveKeyVariable = "BRAVE_API_KEY"

// Tools is the section "tools". The agent always has the file tools and bash.
type Tools struct {
	// Sets names more tools, among [Toolsets].
	Sets []string `json:"sets"`
	// AllowPrivate are hosts that the web and browser tools may reach although they are not public.
	AllowPrivate []string `json:"allowPrivate"`
	// Sandbox confines commands. By default it is off.
	Sandbox        sandbox.Mode `json:"sandbox" validate:"omitempty,oneof=off read-only workspace-write"`
	SandboxNetwork bool         `json:"sandboxNetwork"`
	// AllowPrograms are taken off the deny list of bash.
	AllowPrograms []string `json:"allowPrograms"`
	// Images are those in which the agent may start sandboxes, and run jobs there.
	Images []string `json:"images"`
	// Environment hides the tools of the other side. By default it is both.
	Environment string `json:"environment" validate:"omitempty,oneof=host desktop both"`
}

// Mode returns the sandbox's.
func (t Tools) Mode() sandbox.Mode { return cmp.Or(t.Sandbox, sandbox.Off) }

// Validate checks the sets and the sandbox.
func (t Tools) Validate() error {
	var problems []error
	for _, name := range t.Sets {
		if toolsets[name] == nil {
			problems = append(problems, config.Errorf("sets", "there is no set of tools %q: the sets are %s", name, strings.Join(Toolsets(), ", ")))
		}
	}
	if t.SandboxNetwork && t.Mode() == sandbox.Off {
		problems = append(problems, config.Errorf("sandboxNetwork", "it needs --sandbox, or tools.sandbox, to be read-only or workspace-write"))
	}
	return errors.Join(problems...)
}

// kit is an agent that is being given its tools.
type kit struct {
	*agenc.AgentBuilder
	err      error // why a set cannot be added
	bash     *shell.Shell
	files    []files.Option
	families []handles.Family // all go into one module
}

// toolsets are what tools.sets can add. One that is a module has that module's name.
var toolsets = map[string]func(c Config, k *kit){
	"delete": func(_ Config, k *kit) {
		k.files = append(k.files, files.EnableDelete())
	},
	"processes": func(c Config, k *kit) {
		k.families = append(k.families, process.Family(k.bash, filepath.Join(c.Home, "processes")))
	},
	"research": func(_ Config, k *kit) {
		k.families = append(k.families, research.Family())
	},
	"web": func(c Config, k *kit) {
		k.Tools(web.Tools(web.AllowPrivate(c.Tools.AllowPrivate...))...)
	},
	"search": func(_ Config, k *kit) {
		switch address, key := os.Getenv("SEARXNG_URL"), os.Getenv(braveKeyVariable); {
		case address != "":
			k.Tools(web.Search(web.SearXNG{URL: address}))
		case key != "":
			k.Tools(web.Search(web.Brave{Key: secret.Value(key)})).Secrets(strings.TrimSpace(key))
		default:
			k.err = fmt.Errorf("the set of tools \"search\" needs SEARXNG_URL or %s", braveKeyVariable)
		}
	},
	"documents": func(c Config, k *kit) {
		dir := c.Workdir
		k.Tools(slices.Concat(pdf.Tools(dir), office.Tools(dir), email.Tools(dir), spreadsheet.Tools(dir), sqlite.Tools(dir), calendar.Tools(dir))...)
	},
	"browser": func(c Config, k *kit) {
		section := browser.Config{Dir: c.Workdir, Program: os.Getenv("AGENC_BROWSER"), AllowPrivate: c.Tools.AllowPrivate}
		k.Use(browser.New(section))
		k.families = append(k.families, browser.Sessions(filepath.Join(c.Home, "browser"), section))
	},
	"x": func(_ Config, k *kit) {
		variable := func(name string) secret.Value { return secret.Value(os.Getenv(name)) }
		k.Use(x.New(x.Config{
			ConsumerKey: variable("X_CONSUMER_KEY"), ConsumerSecret: variable("X_CONSUMER_SECRET"),
			AccessToken: variable("X_ACCESS_TOKEN"), AccessTokenSecret: variable("X_ACCESS_TOKEN_SECRET"), BaseURL: os.Getenv("X_BASE_URL"),
		}))
	},
	"macos": func(c Config, k *kit) {
		k.Use(macos.New(macos.Config{Dir: c.Workdir, AllowPrivate: c.Tools.AllowPrivate}))
	},
}

// Toolsets returns the names of the sets of tools.
func Toolsets() []string { return sortedKeys(toolsets) }

func addTools(a *Assembly, c Config) { a.fail(c.equip(a.AgentBuilder)) }

// equip adds the tools for the working folder, and the sets that c names.
func (c Config) equip(b *agenc.AgentBuilder) error {
	if err := c.Tools.Validate(); err != nil {
		return err
	}
	hidden := []string{c.Home} // an agent that could write its config could rid itself of its policy
	private := []string{c.path, c.PolicyFile}
	if c.Chain != nil {
		private = append(private, c.Chain.KeyFile, c.Chain.ModeratorKeyFile)
	}
	for _, path := range private {
		if path != "" && filepath.Dir(path) != c.Home {
			hidden = append(hidden, path)
		}
	}
	confined := sandbox.Config{Mode: c.Tools.Mode(), Network: c.Tools.SandboxNetwork, Hidden: hidden}
	bash := shell.Bash(c.Workdir, shell.Except(c.Tools.AllowPrograms...), shell.Sandbox(confined))
	k := &kit{AgentBuilder: b.Tools(bash), bash: bash, files: []files.Option{files.Hidden(hidden...)}}
	for _, name := range Toolsets() {
		if slices.Contains(c.Tools.Sets, name) {
			toolsets[name](c, k)
		}
	}
	if len(c.Tools.Images) > 0 {
		k.families = append(k.families, container.Family(container.Config{Images: c.Tools.Images}))
	}
	b.Environment(c.Tools.Environment).Use(files.Module(c.Workdir, k.files...))
	if len(k.families) > 0 {
		b.Use(handles.New(k.families...))
	}
	return k.err
}

// ToolNames lists the agent's tools, apart from those of MCP servers and memory. Modules
// add theirs as they start, so it tries an agent that reaches nothing and keeps no state.
func (a *Assembly) ToolNames(ctx context.Context) (names []string, _ error) {
	var seen offered
	c := a.Config
	c.MCPServers, c.MCPConfig, c.Memory, c.Telemetry, c.Policy, c.PolicyFile = nil, "", nil, nil, nil, ""
	trial, err := Assemble(c, Alone)
	if err != nil {
		return nil, err
	}
	agent, err := trial.Store(store.Borrow(memstore.New())).Work(agenc.NoRuns).Use(&seen).Build(ctx)
	if err != nil {
		return nil, err
	}
	for _, each := range seen.registry.Definitions() {
		names = append(names, each.Name)
	}
	return names, agent.Close(ctx)
}

// offered is a module that only looks at the agent's tools.
type offered struct{ registry tool.Registry }

func (*offered) Manifest() module.Manifest {
	return module.Manifest{Name: "offered", Ring: module.Service, Requires: []module.Key{tool.RegistryToken}}
}

func (o *offered) Register(_ context.Context, host module.Host) (err error) {
	o.registry, err = tool.RegistryToken.Resolve(host)
	return err
}
