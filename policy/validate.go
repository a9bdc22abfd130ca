package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-playground/validator/v10"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/spell"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/policy/internal/auditlog"
)

const maxWindow = 10 * 366 * day

var headerName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// check is all that an agent's start checks, for a policy that arrives in another way.
func (c Config) check() error {
	validate := validator.New(validator.WithRequiredStructEnabled())
	validate.RegisterTagNameFunc(func(f reflect.StructField) string {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		return name
	})
	var found problems
	failed, _ := errors.AsType[validator.ValidationErrors](validate.Struct(c))
	for _, f := range failed {
		path := strings.TrimPrefix(strings.TrimPrefix(f.Namespace(), "Config."), "Rules.")
		tag, _, _ := strings.Cut(f.Tag(), "_")
		found.add(path, "%s", cmp.Or(map[string]string{
			"required": "it is missing",
			"oneof":    "it must be one of " + strings.ReplaceAll(f.Param(), " ", ", "),
			"gte":      "it must be at least " + f.Param(),
			"lte":      "it must be at most " + f.Param(),
			"min":      "its length must be at least " + f.Param(),
		}[tag], "it must satisfy "+strings.TrimSuffix(f.Tag()+"="+f.Param(), "=")))
	}
	return errors.Join(append(found, c.Validate())...)
}

// Validate reports all that is wrong with c beyond what its fields' tags check.
func (c Config) Validate() error {
	found := problems(slices.Clone(c.problems))
	for path, r := range c.allRules {
		found.rules(path, r)
	}
	for path, pattern := range c.toolPatterns {
		if !tool.ValidName(strings.ReplaceAll(pattern, "*", "x")) {
			found.add(path, "%q can match no tool: a name has only letters, digits, _ and -, and * stands for any of them", pattern)
		}
	}
	for i, o := range c.Overrides {
		if o.Class != "" {
			oneOf(&found, fmt.Sprintf("overrides[%d].class", i), "class", o.Class, classes())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Prices)) {
		p := c.Prices[name]
		if slices.ContainsFunc([]*Money{p.Input, p.Output, &p.CachedInput}, func(m *Money) bool { return m != nil && (*m < 0 || *m > maxPrice) }) {
			found.add("prices."+name, "a million tokens must cost between $0 and %v", maxPrice)
		}
		if slices.ContainsFunc([]*Money{p.Input, p.Output}, func(m *Money) bool { return m != nil && 0 < *m && *m < Cent/10 }) {
			found.add("prices."+name, "it is under a tenth of a cent for a million tokens: in Go, write such as 3*policy.Dollar")
		}
	}
	for i, r := range c.Approvals.Rules {
		if r.NotRequester && len(r.Roles)+len(c.Approvals.Roles) == 0 {
			found.add(fmt.Sprintf("approvals.rules[%d]", i), "with notRequester and no roles, nobody could approve")
		}
	}
	found.approvals(c.Approvals)
	found.credentials(c)
	for _, field := range c.Audit.RedactFields {
		oneOf(&found, "audit.redactFields", "field", field, auditlog.Fields())
	}
	for _, pattern := range c.Audit.RedactPatterns {
		if _, err := regexp.Compile(pattern); err != nil {
			found.add("audit.redactPatterns", "%v", err)
		}
	}
	return errors.Join(found...)
}

// allRules yields the base rules and each bundle, with the path that leads to its fields.
func (c Config) allRules(yield func(string, Rules) bool) {
	more := yield("", c.Rules)
	for _, name := range slices.Sorted(maps.Keys(c.Tenants)) {
		more = more && yield("tenants."+name+".", c.Tenants[name])
	}
	for _, name := range slices.Sorted(maps.Keys(c.Projects)) {
		more = more && yield("projects."+name+".", c.Projects[name])
	}
}

// toolPatterns yields each pattern for tools that the policy's author wrote, with its path.
func (c Config) toolPatterns(yield func(string, string) bool) {
	more := true
	each := func(path string, patterns ...string) {
		for _, pattern := range patterns {
			more = more && yield(path, pattern)
		}
	}
	inAction := func(path string, patterns ...string) {
		for _, pattern := range patterns {
			if name, ok := strings.CutPrefix(pattern, string(action.ToolCall)+":"); ok {
				each(path, name)
			}
		}
	}
	for path, r := range c.allRules {
		each(path+"tools", slices.Concat(r.Tools.Allow, r.Tools.Deny)...)
		inAction(path+"actions", slices.Concat(r.Actions.Allow, r.Actions.Deny)...)
		for _, t := range r.ToolRules {
			each(path+"toolRules", t.Tool)
		}
		for _, b := range r.Budgets {
			inAction(path+"budgets", b.Of)
		}
	}
	for _, o := range c.Overrides {
		each("overrides", o.Tool)
	}
	for _, r := range c.Approvals.Rules {
		each("approvals.rules", r.Tools...)
	}
	for _, cr := range c.Credentials {
		each("credentials", cr.Tools...)
	}
}

type problems []error

func (p *problems) add(path, format string, args ...any) {
	*p = append(*p, fmt.Errorf("%s: %s", path, fmt.Sprintf(format, args...)))
}

func oneOf[T ~string](p *problems, path, what string, value T, known []T) {
	if !slices.Contains(known, value) {
		words := make([]string, len(known))
		for i, word := range known {
			words[i] = string(word)
		}
		p.add(path, "%q is no %s: use one of %s", value, what, strings.Join(words, ", "))
	}
}

func (p *problems) rules(path string, r Rules) {
	for _, class := range r.DenyClasses {
		oneOf(p, path+"denyClasses", "class", class, classes())
	}
	for _, class := range slices.Sorted(maps.Keys(r.ClassRiskCeilings)) {
		oneOf(p, path+"classRiskCeilings", "class", class, classes())
	}
	for _, pattern := range slices.Concat(r.Actions.Allow, r.Actions.Deny) {
		p.actionPattern(path+"actions", pattern)
	}
	p.hosts(path+"networkAccess", slices.Concat(r.NetworkAccess.Allow, r.NetworkAccess.Deny))
	for _, root := range slices.Concat(r.WriteScope.Allow, r.WriteScope.Deny) {
		if !filepath.IsAbs(root) && !strings.HasPrefix(root, "*") {
			p.add(path+"writeScope", "%q must be an absolute path, or begin with *", root)
		}
	}
	for i, t := range r.ToolRules {
		if t.Deny && t.CallsPerMinute != nil {
			p.add(fmt.Sprintf("%stoolRules[%d]", path, i), "a rule that denies cannot have callsPerMinute")
		}
	}
	for i, b := range r.Budgets {
		p.budget(fmt.Sprintf("%sbudgets[%d]", path, i), b)
	}
}

func (p *problems) budget(path string, b Budget) {
	limits := slices.DeleteFunc([]bool{b.Spend != nil, b.Tokens != nil, b.Calls != nil, b.Lamports != nil}, func(set bool) bool { return !set })
	if len(limits) != 1 {
		p.add(path, "give exactly one of spend, tokens, calls and lamports")
	}
	if window := time.Duration(b.Per); b.Per != PerRun && b.Per != 0 && (window < time.Second || window > maxWindow) {
		p.add(path+".per", "%v is not between a second and ten years", window)
	}
	if b.Of != "" {
		p.actionPattern(path+".of", b.Of)
	}
	if (b.Spend != nil || b.Tokens != nil) && strings.HasPrefix(b.Of, string(action.ToolCall)+":") {
		p.add(path, "tool calls use no tokens or money, so this would count nothing: limit their calls or lamports")
	}
}

func (p *problems) actionPattern(path, pattern string) {
	switch kind, name, _ := strings.Cut(pattern, ":"); {
	case pattern == "*":
	case name == "":
		p.add(path, "%q must be type:name, such as tool_call:refund or tx_submission:*", pattern)
	case kind != "*":
		oneOf(p, path, "type of action", action.Type(kind), action.Types())
	}
}

func (p *problems) hosts(path string, patterns []string) {
	for _, pattern := range patterns {
		if _, ok := plainHost(strings.ReplaceAll(pattern, "*", "x")); !ok {
			p.add(path, "%q is no host: give such as api.example.com or *.example.com, in ASCII, with no scheme, port or path", pattern)
		}
	}
}

func (p *problems) approvals(a Approvals) {
	p.roles("approvals.roles", a.Roles, a.KnownRoles)
	named := map[string]bool{}
	for i, r := range a.Rules {
		path := fmt.Sprintf("approvals.rules[%d]", i)
		p.roles(path+".roles", r.Roles, a.KnownRoles)
		if r.Name != "" && named[r.Name] {
			p.add(path, "two rules are named %q: rename one", r.Name)
		}
		named[r.Name] = true
	}
}

// roles checks names that are the program's own, and so can be told from slips only if it lists them.
func (p *problems) roles(path string, roles, known []string) {
	for _, role := range roles {
		switch nearest, slip := spell.Nearest(role, operatorRoles()); {
		case slices.Contains(operatorRoles(), role):
		case known != nil:
			oneOf(p, path, "role", role, slices.Concat(known, operatorRoles()))
		case strings.TrimSpace(role) != role || role == "" || strings.Contains(role, ","):
			p.add(path, "%q is no role: give each by itself, without spaces around it", role)
		case slip && len(role) > len(identity.RoleRead):
			p.add(path, "%q looks like a slip for %q: if it is a role of yours, list it in approvals.knownRoles", role, nearest)
		}
	}
}

func (p *problems) credentials(c Config) {
	var names []string
	for i, cr := range c.Credentials {
		path := fmt.Sprintf("credentials[%d]", i)
		if slices.Contains(names, cr.Name) {
			p.add(path, "two credentials are named %q: rename one", cr.Name)
		}
		names = append(names, cr.Name)
		p.hosts(path+".domains", cr.Domains)
		if slices.ContainsFunc(cr.Domains, func(d string) bool { return strings.HasSuffix(d, "*") }) {
			p.add(path+".domains", "a pattern that ends in * would send the secret to anybody's host")
		}
		for _, name := range slices.Sorted(maps.Keys(cr.Headers)) {
			if template := cr.Headers[name]; !headerName.MatchString(name) || !strings.Contains(template, secretMark) || hasControl(template) {
				p.add(path+".headers", "%q must be a header's name, with one line that holds %s", name, secretMark)
			}
		}
	}
	for path, r := range c.allRules {
		for _, pattern := range r.CredentialAllowList {
			if !matchesAny(pattern, names) {
				p.add(path+"credentialAllowList", "%q matches none of the credentials", pattern)
			}
		}
	}
}
