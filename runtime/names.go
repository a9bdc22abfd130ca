package agenc

import (
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/engine"
	"github.com/agenc-go/agenc/kernel/scheduler"
	"github.com/agenc-go/agenc/providers"
)

// The types that a program meets, so that one import is enough. Each is documented where it is declared.
type (
	// Model is a language model.
	Model = model.Model
	// Message is one entry of a conversation.
	Message = model.Message
	// File is an image or a document.
	File = model.File
	// ToolResult is what a tool returns to give the model files, or an error of its own wording.
	ToolResult = tool.Result
	// Scope is the tenant, session, run and caller of an action.
	Scope = identity.Scope
	// Tool is one thing that a model can ask for.
	Tool = tool.Tool
	// Call is one use of a tool.
	Call = tool.Call
	// Caller is a person or service that your program has authenticated.
	Caller = identity.Caller

	// Run is a handle on the answering of one message.
	Run = run.Run
	// Event is one step of a run.
	Event = run.Event
	// Result is what a run has done.
	Result = run.Result
	// Approval is a call that waits for a person.
	Approval = run.Approval
	// Decision answers an approval.
	Decision = run.Decision
	// PausedError is a run that cannot go on until someone decides.
	PausedError = run.PausedError
	// StoppedError is a run that ended without an answer.
	StoppedError = run.StoppedError

	// Limits bound a run and its input.
	Limits = engine.Limits
	// Evaluator has an answer that scores too low written once more.
	Evaluator = engine.Evaluator
	// RetryConfig says how failed requests to the model are repeated.
	RetryConfig = providers.RetryConfig
	// WorkerConfig tunes how processes share an agent's runs.
	WorkerConfig = scheduler.Config
	// Work is a process's share of its agent's runs.
	Work = engine.Work
	// Health lists an agent's modules and how each is doing.
	Health = module.Health
)

// The shares of work, for [AgentBuilder.Work].
const (
	AllRuns = engine.AllRuns // any run that is due, also those that a crash left
	OwnRuns = engine.OwnRuns // only what this process starts, decides, recovers or waits for
	NoRuns  = engine.NoRuns  // none: it stores messages and decisions for other processes
)

// The kinds of [Event].
const (
	EventAccepted          = run.Accepted
	EventText              = run.Text
	EventProgressed        = run.Progressed
	EventReasoning         = run.Reasoning
	EventReset             = run.Reset
	EventReplied           = run.Replied
	EventNoted             = run.Noted
	EventConsulted         = run.Consulted
	EventCompacted         = run.Compacted
	EventHandedOff         = run.HandedOff
	EventCleared           = run.Cleared
	EventSaid              = run.Said
	EventToolStarted       = run.ToolStarted
	EventToolFinished      = run.ToolFinished
	EventApprovalRequested = run.ApprovalRequested
	EventDecided           = run.Decided
	EventPaused            = run.Paused
	EventEnded             = run.Ended
)

// The roles of a [Message].
const (
	RoleUser      = model.User
	RoleAssistant = model.Assistant
	RoleTool      = model.Tool
)

// The kinds of [Approval].
const (
	Permission     = run.Permission
	OutcomeUnknown = run.OutcomeUnknown
)

// Errors to match with errors.Is.
var (
	ErrNotFound       = run.ErrNotFound
	ErrAlreadyDecided = run.ErrAlreadyDecided
	ErrExpired        = run.ErrExpired
	ErrInboxFull      = run.ErrInboxFull
	ErrBusy           = run.ErrBusy
	ErrTooLarge       = run.ErrTooLarge
	ErrInvalid        = run.ErrInvalid
	ErrClosed         = run.ErrClosed
	ErrSuspended      = run.ErrSuspended
	ErrDamaged        = run.ErrDamaged
	ErrOverBudget     = run.ErrOverBudget
	// ErrOutcomeUnknown is for a tool to wrap when its effect may or may not have happened.
	ErrOutcomeUnknown = tool.ErrOutcomeUnknown
)
