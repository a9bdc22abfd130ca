package policy

import (
	"context"
	"io"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/tool"
)

// Config is a whole policy. The zero Config denies nothing, has the default
// approval rules, and keeps an unsigned audit log.
//
// In every pattern, * matches any run of characters and nothing else is special.
type Config struct {
	Mode Mode `json:"mode,omitzero" validate:"omitempty,oneof=enforce shadow off"`
	// Production tightens the rest to the production profile.
	Production bool `json:"production,omitzero"`

	Rules
	// Tenants and Projects add rules for those whose names match. They can only tighten.
	Tenants  map[string]Rules `json:"tenants,omitzero" validate:"dive"`
	Projects map[string]Rules `json:"projects,omitzero" validate:"dive"`

	// Overrides correct what tools declare. The first that matches applies.
	Overrides []Override `json:"overrides,omitzero" validate:"dive"`
	// OptionalTools are patterns for tools that the rules may name although the agent lacks them at its start.
	OptionalTools []string `json:"optionalTools,omitzero"`

	// Prices are by pattern, for "provider:model" or "model". The longest that matches applies.
	Prices map[string]ModelPrice `json:"prices,omitzero" validate:"dive"`
	// MaxOutputTokens bounds a request that sets no bound itself, when a budget counts tokens or money: 4,096.
	MaxOutputTokens int `json:"maxOutputTokens,omitzero" validate:"gte=0"`

	Breaker     Breaker              `json:"breaker,omitzero"`
	Approvals   Approvals            `json:"approvals,omitzero"`
	Credentials []Credential         `json:"credentials,omitzero" validate:"dive"`
	MCPServers  map[string]MCPServer `json:"mcpServers,omitzero" validate:"dive"`
	Audit       Audit                `json:"audit,omitzero"`

	problems []error // of the options that made it
}

// Mode says what becomes of an action that breaks a rule or a budget. The
// breaker, approvals and the allow list of credentials apply in every mode.
type Mode string

// The modes. The zero Mode is [Enforce].
const (
	Enforce Mode = "enforce"
	Shadow  Mode = "shadow" // it goes ahead, and the log says that it would not have
	Off     Mode = "off"    // nothing is checked or counted
)

// Rules are what an action must pass. It must pass each set of them that applies.
type Rules struct {
	Tools   List `json:"tools,omitzero"`
	Actions List `json:"actions,omitzero"` // as "type:name", such as "tx_submission:*"
	// ToolRules, if there are any, deny each tool that none of them allows.
	ToolRules []ToolRule `json:"toolRules,omitzero" validate:"dive"`

	DenyClasses       []tool.Class           `json:"denyClasses,omitzero"`
	ClassRiskCeilings map[tool.Class]float64 `json:"classRiskCeilings,omitzero" validate:"dive,gte=0,lte=1"`
	MaxRiskScore      *float64               `json:"maxRiskScore,omitzero" validate:"omitnil,gte=0,lte=1"`

	NetworkAccess List `json:"networkAccess,omitzero"` // host names, in any case
	RequireHTTPS  bool `json:"requireHTTPS,omitzero"`
	WriteScope    List `json:"writeScope,omitzero"` // absolute paths, each with all that is below it
	// CredentialAllowList names the credentials that may be used. Nil permits all.
	CredentialAllowList []string `json:"credentialAllowList,omitzero"`

	Budgets      []Budget      `json:"budgets,omitzero" validate:"dive"`
	MaxRunTime   time.Duration `json:"maxRunTime,omitzero" validate:"gte=0"` // after which a run may call no tool
	MaxProcesses *int          `json:"maxProcesses,omitzero" validate:"omitnil,gte=0"`
}

// List is patterns for what is allowed and denied. Deny beats Allow. A nil
// Allow permits everything, and an empty one nothing.
type List struct {
	Allow []string `json:"allow,omitzero"`
	Deny  []string `json:"deny,omitzero"`
}

// ToolRule allows or denies the calls of a tool that meet all of its conditions.
type ToolRule struct {
	Tool string `json:"tool" validate:"required"`
	Deny bool   `json:"deny,omitzero"`

	Channels      []string `json:"channels,omitzero" validate:"omitnil,min=1"`
	Sessions      []string `json:"sessions,omitzero" validate:"omitnil,min=1"`
	HeartbeatOnly bool     `json:"heartbeatOnly,omitzero"`
	SandboxOnly   bool     `json:"sandboxOnly,omitzero"`
	// CallsPerMinute limits each tool that the rule allows.
	CallsPerMinute *int64 `json:"callsPerMinute,omitzero" validate:"omitnil,gte=0"`
}

// Override replaces parts of what a tool declares.
type Override struct {
	Tool      string     `json:"tool" validate:"required"`
	Class     tool.Class `json:"class,omitzero"`
	Risk      *float64   `json:"risk,omitzero" validate:"omitnil,gte=0,lte=1"`
	Hosts     []string   `json:"hosts,omitzero"`
	Writes    []string   `json:"writes,omitzero"`
	Lamports  *Lamports  `json:"lamports,omitzero"`
	Sandboxed bool       `json:"sandboxed,omitzero"`
}

// Budget limits one of Spend, Tokens, Calls and Lamports. Among the base rules
// it is one pool for the whole agent; among a tenant's or a project's, one for each.
type Budget struct {
	Spend    *Money    `json:"spend,omitzero" validate:"omitnil,gte=0"`
	Tokens   *int64    `json:"tokens,omitzero" validate:"omitnil,gte=0"`
	Calls    *int64    `json:"calls,omitzero" validate:"omitnil,gte=0"`
	Lamports *Lamports `json:"lamports,omitzero"`
	// Of is a pattern, "type:name", for the actions that share the pool. By
	// default Calls counts every tool call, and the others every action.
	Of  string `json:"of,omitzero"`
	Per Per    `json:"per" validate:"required" hint:"give such as day, 1h or run"`
}

// ModelPrice is what a million tokens cost.
type ModelPrice struct {
	Input       *Money `json:"input" validate:"required"`
	Output      *Money `json:"output" validate:"required"`
	CachedInput Money  `json:"cachedInput,omitzero"` // 0 means the same as Input
}

// Breaker says when the circuit breaker trips by itself. With no Threshold, only an operator trips it.
type Breaker struct {
	Threshold int            `json:"threshold" validate:"required_with=Window Mode,gte=0,lte=10000"` // denied actions
	Window    time.Duration  `json:"window" validate:"required_with=Threshold,gte=0"`
	Mode      action.Breaker `json:"mode,omitzero" validate:"omitempty,oneof=pause_discovery halt_submissions safe_mode"` // safe_mode
}

// Approvals says which calls wait for a person, and who may answer.
type Approvals struct {
	// Rules come before the default ones. The first that matches applies.
	Rules      []ApprovalRule `json:"rules,omitzero" validate:"dive"`
	NoDefaults bool           `json:"noDefaults,omitzero"`
	// Desktop adds rules for clicks, typing and automation scripts.
	Desktop bool `json:"desktop,omitzero"`
	// Roles may answer whatever names no roles of its own, a tool's own request included.
	Roles []string `json:"roles,omitzero"`
	// KnownRoles, if set, lists every role that the program gives out, so that a misspelt one stops the start.
	KnownRoles         []string     `json:"knownRoles,omitzero"`
	ResolverSigningKey secret.Value `json:"resolverSigningKey,omitzero" validate:"omitempty,min=16"`
}

// ApprovalRule makes the calls that meet all of its conditions wait for a person.
type ApprovalRule struct {
	// Name makes the tools one rule, for "always" and "no". Otherwise each pattern is its own.
	Name  string   `json:"name,omitzero"`
	Tools []string `json:"tools" validate:"required,min=1"`

	// Above spares calls whose amount is known and no greater. The amount is the
	// whole number in the argument that Amount names, or else the lamports that the tool declares.
	Above  *Lamports `json:"above,omitzero" validate:"required_with=Amount"`
	Amount string    `json:"amount,omitzero"`
	// Arguments are patterns, by the name of an argument. Dots lead into objects.
	Arguments map[string]string `json:"arguments,omitzero"`

	// Roles may approve. With none, the session's owner may.
	Roles []string `json:"roles,omitzero"`
	// NotRequester keeps the caller who began the run from approving, even with one of the roles.
	NotRequester bool `json:"notRequester,omitzero"`

	Reason        string        `json:"reason,omitzero"`
	RespondWithin time.Duration `json:"respondWithin,omitzero" validate:"gte=0"` // a target, for the record
	EscalateAfter time.Duration `json:"escalateAfter,omitzero" validate:"gte=0"` // RespondWithin
	ExpireAfter   time.Duration `json:"expireAfter,omitzero" validate:"gte=0"`   // the agent's limit
}

// Credential is a secret that is added to tools' requests, and that no model sees.
type Credential struct {
	Name    string   `json:"name" validate:"required"`
	Env     string   `json:"env" validate:"required" hint:"name the environment variable that holds the secret"`
	Domains []string `json:"domains" validate:"required,min=1"`
	Tools   []string `json:"tools,omitzero"` // http_*
	// Headers are templates in which ${secret} stands: Authorization: Bearer ${secret}.
	Headers map[string]string `json:"headers,omitzero"`
	Lease   time.Duration     `json:"lease,omitzero" validate:"gte=0"` // 5 min
	// AllowHTTP sends it unencrypted to other machines, too.
	AllowHTTP bool `json:"allowHTTP,omitzero"`
}

// MCPServer is the terms for an MCP server. A pin that is set must match.
type MCPServer struct {
	// Trust is "trusted", or "sandboxed" or "untrusted", which must run in a container.
	Trust         string `json:"trust" validate:"oneof=trusted sandboxed untrusted"`
	Tools         List   `json:"tools,omitzero"`
	NeedsApproval bool   `json:"needsApproval,omitzero"`

	Version       string `json:"version,omitzero" validate:"omitempty,excludesall=^~*<>= "`
	ImageDigest   string `json:"imageDigest,omitzero" validate:"omitempty,startswith=sha256:,len=71"`
	BinarySHA256  string `json:"binarySHA256,omitzero" validate:"omitempty,hexadecimal,len=64"`
	CatalogSHA256 string `json:"catalogSHA256,omitzero" validate:"omitempty,hexadecimal,len=64"`
}

// Audit says how the audit log is signed, redacted and kept.
type Audit struct {
	// SigningKey signs the records and the head. Each key has a log of its own.
	SigningKey secret.Value `json:"signingKey,omitzero" validate:"omitempty,min=16"`

	RedactActors   bool     `json:"redactActors,omitzero"`
	RedactFields   []string `json:"redactFields,omitzero"`
	RedactPatterns []string `json:"redactPatterns,omitzero"` // regular expressions

	// MaxAge and MaxRecords remove old records. With neither, a durable Store keeps all, and one in memory 10,000.
	MaxAge     time.Duration `json:"maxAge,omitzero" validate:"gte=0"`
	MaxRecords int64         `json:"maxRecords,omitzero" validate:"gte=0"`
	// Archive is given records before they are removed, perhaps more than once, as an export that verifies alone.
	Archive func(ctx context.Context, export io.Reader) error `json:"-"`
}
