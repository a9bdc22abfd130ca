package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/spell"
	"github.com/agenc-go/agenc/policy/internal/auditlog"
	"github.com/agenc-go/agenc/policy/internal/glob"
)

// rulebook is a Config that is ready to be applied. It never changes.
type rulebook struct {
	Config
	base              *bundle
	tenants, projects bundles
	approvals         []approvalRule
	metered           bool // some rule counts usage
	log               *auditlog.Log
}

// bundle is one set of rules, with its hosts and paths in the form in which they are compared.
type bundle struct {
	Rules
	pattern string
	party   party
}

// party is whose rules a bundle holds, and so who shares its budgets.
type party string

const (
	theAgent   party = "agent"
	theTenant  party = "tenant"
	theProject party = "project"
)

// bundles finds a name's rules at a cost that does not grow with the number of tenants.
type bundles struct {
	named     map[string]*bundle
	patterned []*bundle
}

// compile takes a Config that has passed its check, and fits it to this agent.
func (e *enforcer) compile(c Config) (*rulebook, error) {
	e.host.Secrets().Add(c.Audit.SigningKey, c.Approvals.ResolverSigningKey)
	for _, cr := range c.Credentials {
		if value, err := cr.secret(); err == nil { // now, since a tool may read it before any request
			e.host.Secrets().Add(value)
		}
	}
	if c.Production {
		c = c.forProduction()
	}
	c.Mode = cmp.Or(c.Mode, Enforce)
	c.MaxOutputTokens = cmp.Or(c.MaxOutputTokens, 4096)
	if c.Audit.MaxAge == 0 && c.Audit.MaxRecords == 0 && !e.store.Guarantees().Durable {
		c.Audit.MaxRecords = 10_000
	}
	b := &rulebook{
		Config:    c,
		base:      newBundle(c.Rules, "", theAgent),
		tenants:   newBundles(c.Tenants, theTenant),
		projects:  newBundles(c.Projects, theProject),
		approvals: compileApprovals(c.Approvals),
		log: &auditlog.Log{
			Store: e.store, Writer: e.writer, Space: e.keys.audit, Key: c.Audit.SigningKey,
			Redaction: auditlog.Redaction{Secrets: e.host.Secrets(), Actors: c.Audit.RedactActors, Fields: c.Audit.RedactFields},
		},
	}
	for _, pattern := range c.Audit.RedactPatterns {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return nil, err
		}
		b.log.Redaction.Patterns = append(b.log.Redaction.Patterns, compiled)
	}
	for _, r := range c.allRules {
		b.metered = b.metered || len(r.Budgets) > 0 || slices.ContainsFunc(r.ToolRules, func(t ToolRule) bool { return t.CallsPerMinute != nil })
	}
	found := problems{e.checkPriced(b)}
	for _, r := range b.approvals {
		found = append(found, e.checkArguments(r))
	}
	for _, s := range e.strays(c) {
		if s.slip {
			found.add(s.path, "there is no tool %q: did you mean %q? If it comes later, list it in optionalTools", s.pattern, s.nearest)
		}
	}
	return b, errors.Join(found...)
}

func newBundle(r Rules, pattern string, p party) *bundle {
	r.NetworkAccess = List{mapped(r.NetworkAccess.Allow, hostPattern), mapped(r.NetworkAccess.Deny, hostPattern)}
	r.WriteScope = List{mapped(r.WriteScope.Allow, rootPattern), mapped(r.WriteScope.Deny, rootPattern)}
	return &bundle{r, pattern, p}
}

// mapped keeps nil and empty apart.
func mapped(list []string, f func(string) string) []string {
	list = slices.Clone(list)
	for i := range list {
		list[i] = f(list[i])
	}
	return list
}

func newBundles(all map[string]Rules, p party) bundles {
	out := bundles{named: map[string]*bundle{}}
	for _, pattern := range slices.Sorted(maps.Keys(all)) {
		if b := newBundle(all[pattern], pattern, p); glob.Literal(pattern) {
			out.named[pattern] = b
		} else {
			out.patterned = append(out.patterned, b)
		}
	}
	return out
}

func (bs bundles) appendFor(name string, to []*bundle) []*bundle {
	for _, b := range bs.patterned {
		if glob.Match(b.pattern, name) {
			to = append(to, b)
		}
	}
	if b := bs.named[name]; b != nil {
		to = append(to, b)
	}
	return to
}

// bundlesFor returns the sets of rules that apply in a scope. Passing each of
// them is what makes allow lists intersect, deny lists unite and lower limits win.
func (b *rulebook) bundlesFor(s identity.Scope) []*bundle {
	found := b.tenants.appendFor(tenantOf(s), append(make([]*bundle, 0, 4), b.base))
	if s.Project != "" {
		found = b.projects.appendFor(s.Project, found)
	}
	return found
}

func tenantOf(s identity.Scope) string { return cmp.Or(s.Tenant, identity.DefaultTenant) }

// stray is a pattern that matches none of the agent's tools.
type stray struct {
	path, pattern, nearest string
	slip                   bool
}

func (e *enforcer) strays(c Config) (found []stray) {
	names := []string{run.AgentStepTool, run.TimerStepTool, run.SearchTool, run.TransferPrefix}
	for _, def := range e.tools.Definitions() {
		names = append(names, def.Name)
	}
	seen := map[string]bool{"*": true}
	for path, pattern := range c.toolPatterns {
		known := seen[pattern] || matchesAny(pattern, names) || strings.HasPrefix(pattern, run.TransferPrefix)
		if !known && !glob.Any(c.OptionalTools, pattern) {
			nearest, slip := spell.Nearest(pattern, names)
			found = append(found, stray{path, pattern, nearest, slip && glob.Literal(pattern)})
		}
		seen[pattern] = true
	}
	return found
}

func matchesAny(pattern string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return glob.Match(pattern, name) })
}

func (e *enforcer) strayNames(c Config) (warnings []string) {
	for _, s := range e.strays(c) {
		warnings = append(warnings, fmt.Sprintf("%s: %q matches none of the agent's tools: correct it, or list it in optionalTools", s.path, s.pattern))
	}
	return warnings
}

// warnOfStrayNames waits for the end of the boot, when every module has added its tools.
func (e *enforcer) warnOfStrayNames(ctx context.Context, _ string) error {
	for _, warning := range e.strayNames(e.book.Load().Config) {
		e.host.Logger().WarnContext(ctx, warning)
	}
	return nil
}
