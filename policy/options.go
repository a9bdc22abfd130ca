package policy

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/tool"
)

// Option is part of a policy. Besides what this package's functions return, a
// [Credential], [Override], [Breaker] or [Audit] is one, and so is a whole [Config], which must come first.
type Option interface {
	apply(*Config)
}

// Rule is an Option that can also be given to a [Tenant] or a [Project]. A [Budget] or [ToolRule] is one.
type Rule interface {
	Option
	tighten(*Rules)
}

type optionFunc func(*Config)

func (f optionFunc) apply(c *Config) { f(c) }

type ruleFunc func(*Rules)

func (f ruleFunc) apply(c *Config)  { f(&c.Rules) }
func (f ruleFunc) tighten(r *Rules) { f(r) }

func configure(options []Option) (c Config) {
	for _, option := range options {
		if option == nil {
			c.problems = append(c.problems, errors.New("an option is nil"))
		} else {
			option.apply(&c)
		}
	}
	return c
}

// extend never writes into a list that a caller may share, and never returns nil.
func extend[T any](list []T, more ...T) []T { return append(append([]T{}, list...), more...) }

func with[V any](m map[string]V, key string, value V) map[string]V {
	out := map[string]V{}
	maps.Copy(out, m)
	out[key] = value
	return out
}

func (c Config) apply(to *Config) {
	if !reflect.ValueOf(*to).IsZero() {
		c.problems = extend(to.problems, errors.New("a Config or File would replace the options before it: put it first"))
	}
	*to = c
}

func (b Budget) tighten(r *Rules)      { r.Budgets = extend(r.Budgets, b) }
func (b Budget) apply(c *Config)       { b.tighten(&c.Rules) }
func (t ToolRule) tighten(r *Rules)    { r.ToolRules = extend(r.ToolRules, t) }
func (t ToolRule) apply(c *Config)     { t.tighten(&c.Rules) }
func (r ApprovalRule) apply(c *Config) { c.Approvals.Rules = extend(c.Approvals.Rules, r) }
func (cr Credential) apply(c *Config)  { c.Credentials = extend(c.Credentials, cr) }
func (o Override) apply(c *Config)     { c.Overrides = extend(c.Overrides, o) }
func (b Breaker) apply(c *Config)      { c.Breaker = b }
func (a Audit) apply(c *Config)        { c.Audit = a }

// Spend limits what is spent on models: Spend(5*Dollar, PerDay).
func Spend(limit Money, per Per) Budget { return Budget{Spend: &limit, Per: per} }

// Tokens limits the tokens that models read and write.
func Tokens(limit int64, per Per) Budget { return Budget{Tokens: &limit, Per: per} }

// Calls limits the calls of the tools that match a pattern, all together.
func Calls(tools string, limit int64, per Per) Budget {
	return Budget{Calls: &limit, Of: string(action.ToolCall) + ":" + tools, Per: per}
}

// Funds limits the lamports that tools and transactions move: Funds(10*SOL, PerHour).
func Funds(limit Lamports, per Per) Budget { return Budget{Lamports: &limit, Per: per} }

// Tenant adds rules for each tenant whose name matches. Each has its own budgets.
func Tenant(name string, rules ...Rule) Option {
	return optionFunc(func(c *Config) { c.Tenants = with(c.Tenants, name, tightened(c.Tenants[name], rules)) })
}

// EachTenant adds rules for every tenant. Each has its own budgets.
func EachTenant(rules ...Rule) Option { return Tenant("*", rules...) }

// Project adds rules for each project whose name matches. Each has its own budgets, in each tenant.
func Project(name string, rules ...Rule) Option {
	return optionFunc(func(c *Config) { c.Projects = with(c.Projects, name, tightened(c.Projects[name], rules)) })
}

func tightened(r Rules, rules []Rule) Rules {
	for _, rule := range rules {
		rule.tighten(&r)
	}
	return r
}

// AllowTools denies every tool but those that match.
func AllowTools(patterns ...string) Rule {
	return ruleFunc(func(r *Rules) { r.Tools.Allow = extend(r.Tools.Allow, patterns...) })
}

// DenyTools denies the tools that match.
func DenyTools(patterns ...string) Rule {
	return ruleFunc(func(r *Rules) { r.Tools.Deny = extend(r.Tools.Deny, patterns...) })
}

// AllowHosts denies requests to every host but those that match.
func AllowHosts(patterns ...string) Rule {
	return ruleFunc(func(r *Rules) { r.NetworkAccess.Allow = extend(r.NetworkAccess.Allow, patterns...) })
}

// DenyHosts denies requests to the hosts that match.
func DenyHosts(patterns ...string) Rule {
	return ruleFunc(func(r *Rules) { r.NetworkAccess.Deny = extend(r.NetworkAccess.Deny, patterns...) })
}

// AllowWrites denies writes everywhere but below roots.
func AllowWrites(roots ...string) Rule {
	return ruleFunc(func(r *Rules) { r.WriteScope.Allow = extend(r.WriteScope.Allow, roots...) })
}

// DenyWrites denies writes below roots.
func DenyWrites(roots ...string) Rule {
	return ruleFunc(func(r *Rules) { r.WriteScope.Deny = extend(r.WriteScope.Deny, roots...) })
}

// DenyClasses denies every action of these classes.
func DenyClasses(classes ...tool.Class) Rule {
	return ruleFunc(func(r *Rules) { r.DenyClasses = extend(r.DenyClasses, classes...) })
}

// MaxRisk denies actions whose risk is above a score from 0 to 1.
func MaxRisk(score float64) Rule {
	return ruleFunc(func(r *Rules) {
		if r.MaxRiskScore == nil || !(*r.MaxRiskScore <= score) {
			r.MaxRiskScore = &score
		}
	})
}

// Review makes each call of the tools that match wait for a person.
func Review(tools ...string) ApprovalRule { return ApprovalRule{Tools: slices.Clone(tools)} }

// By lets only the holder of one of roles approve.
func (r ApprovalRule) By(roles ...string) ApprovalRule {
	r.Roles = extend(r.Roles, roles...)
	return r
}

// ByAnother is [ApprovalRule.By], and keeps the caller who began the run from approving, whatever their roles.
func (r ApprovalRule) ByAnother(roles ...string) ApprovalRule {
	r.NotRequester = true
	return r.By(roles...)
}

// Over spares calls in which the named argument is a whole number no greater than
// amount, in the argument's own unit, such as cents or lamports.
func (r ApprovalRule) Over(argument string, amount uint64) ApprovalRule {
	r.Amount, r.Above = argument, new(Lamports(amount))
	return r
}

// Where spares calls in which the named argument does not match pattern.
func (r ApprovalRule) Where(argument, pattern string) ApprovalRule {
	r.Arguments = with(r.Arguments, argument, pattern)
	return r
}

// Escalate fires [Escalated] for a request that has waited so long.
func (r ApprovalRule) Escalate(after time.Duration) ApprovalRule {
	r.EscalateAfter = after
	return r
}

// Approvers names the roles that answer whatever names none of its own, such as a tool's ApproveIf.
func Approvers(roles ...string) Option {
	return optionFunc(func(c *Config) { c.Approvals.Roles = extend(c.Approvals.Roles, roles...) })
}

// SignDecisions signs each person's decision with key, for [VerifyDecision].
func SignDecisions(key secret.Value) Option {
	return optionFunc(func(c *Config) {
		if c.Approvals.ResolverSigningKey = key; key == "" {
			c.problems = extend(c.problems, errors.New("the key of SignDecisions is empty"))
		}
	})
}

// Price says what a million tokens cost on the models that match.
func Price(model string, input, output Money) Option {
	return optionFunc(func(c *Config) { c.Prices = with(c.Prices, model, ModelPrice{Input: &input, Output: &output}) })
}

// OptionalTools lets the rules name tools that the agent lacks at its start.
func OptionalTools(patterns ...string) Option {
	return optionFunc(func(c *Config) { c.OptionalTools = extend(c.OptionalTools, patterns...) })
}

// InShadow lets through what breaks a rule or a budget, and records it.
func InShadow() Option { return optionFunc(func(c *Config) { c.Mode = Shadow }) }

// Production applies the production profile.
func Production() Option { return optionFunc(func(c *Config) { c.Production = true }) }
