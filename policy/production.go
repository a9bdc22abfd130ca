package policy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/policy/internal/ledger"
)

const (
	productionRisk      = 0.7
	productionRetention = 365 * day
	// keyShapes are API keys with a well-known prefix, and Solana secret keys in base 58.
	keyShapes = `\b(sk|xai)-[A-Za-z0-9_-]{16,}|\b[1-9A-HJ-NP-Za-km-z]{86,88}\b`
)

// forProduction returns c tightened to the production profile.
func (c Config) forProduction() Config {
	count := func(t action.Type, limit int64) Budget {
		return Budget{Calls: &limit, Of: string(t) + ":*", Per: PerMinute}
	}
	c.Mode, c.RequireHTTPS = Enforce, true
	c.Rules = tightened(c.Rules, []Rule{
		MaxRisk(productionRisk),
		count(action.ToolCall, 200), count(action.TxSubmission, 100), count(action.TaskClaim, 50), Funds(10*SOL, PerHour),
	})
	c.Breaker = cmp.Or(c.Breaker, Breaker{Threshold: 10, Window: 5 * time.Minute})
	c.Audit.RedactActors, c.Audit.RedactPatterns = true, extend(c.Audit.RedactPatterns, keyShapes)
	c.Audit.MaxAge = cmp.Or(c.Audit.MaxAge, productionRetention)
	return c
}

// Shortfall is a way in which an agent's policy is not ready for production.
type Shortfall struct {
	Severity Severity `json:"severity"`
	Setting  string   `json:"setting"`
	Problem  string   `json:"problem"`
}

// Severity is how much a [Shortfall] matters.
type Severity string

// The severities, from the worst.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
)

// Readiness lists what falls short of production, worst first. It takes [identity.RoleRead].
func (p *Policy) Readiness(ctx context.Context, by identity.Caller) (found []Shortfall, err error) {
	c, err := p.begin(ctx, by, "policy.readiness", identity.RoleRead)
	if err != nil {
		return nil, err
	}
	b := c.book
	unless := func(ready bool, severity Severity, setting, problem string) {
		if !ready {
			found = append(found, Shortfall{severity, setting, problem})
		}
	}
	limits := func(units ...ledger.Unit) bool {
		return slices.ContainsFunc(slices.Concat(b.Budgets, b.Tenants["*"].Budgets), func(budget Budget) bool {
			unit, _ := budget.limit()
			return slices.Contains(units, unit)
		})
	}
	unless(b.Mode == Enforce, Critical, "mode", "the rules are not enforced")
	unless(c.enforcer.store.Guarantees().Durable, Critical, "store", "a restart refills the budgets and loses the audit log")
	unless(b.Audit.SigningKey != "", High, "audit.signingKey", "whoever can write to the Store can rewrite the audit log unseen")
	unless(b.MaxRiskScore != nil && *b.MaxRiskScore <= productionRisk, High, "maxRiskScore", "actions with a risk above 0.7 are permitted")
	unless(limits(inMoney, inTokens), High, "budgets", "no budget limits what every tenant spends on models")
	unless(limits(inLamports), High, "budgets", "no budget limits the lamports that every tenant moves")
	unless(b.Breaker.Threshold > 0, High, "breaker", "the circuit breaker never trips by itself")
	unless(b.RequireHTTPS, High, "requireHTTPS", "tools may send unencrypted requests")
	for _, problem := range b.unusableCredentials() {
		unless(false, High, "credentials", problem)
	}
	for _, problem := range c.enforcer.strayNames(b.Config) {
		unless(false, High, "tools", problem)
	}
	unless(limits(inCalls), Medium, "budgets", "no budget limits every tenant's calls")
	unless(b.Approvals.ResolverSigningKey != "", Medium, "approvals.resolverSigningKey", "decisions are not signed")
	unless(b.Audit.RedactActors, Medium, "audit.redactActors", "the audit log names people")
	keepsAYear := b.Audit.MaxRecords == 0 && (b.Audit.MaxAge == 0 || b.Audit.MaxAge >= productionRetention)
	unless(keepsAYear || b.Audit.Archive != nil, Medium, "audit.maxAge", "audit records may be deleted within 365 days")
	for _, name := range slices.Sorted(maps.Keys(b.MCPServers)) {
		s := b.MCPServers[name]
		unless(s.Version+s.ImageDigest+s.BinarySHA256 != "", Medium, "mcpServers", fmt.Sprintf("the program of %q is not pinned", name))
	}
	return found, nil
}
