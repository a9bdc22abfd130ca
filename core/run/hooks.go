package run

import (
	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/store"
)

// Observers of these events run after the commit that they report. A crash in
// between skips them; what must not be missed belongs in a gate, or in the batch.
var (
	// Inbound is fired before a message is stored. A rewriter may change the
	// Text, and replace the Files. After a refusal there is no run, and the sender gets the error.
	Inbound = hook.New[Utterance]("message:inbound")
	// Outbound is fired before any text of the model's is stored. A rewriter may
	// change the Text, and a gate's refusal ends the run. While it has either kind, text
	// is not streamed: nobody sees what they have not passed.
	Outbound = hook.New[Utterance]("message:outbound")
	// Preparing tells observers of a run that is about to ask the model for the
	// first time, so that they can add context. One that fails costs only its own.
	Preparing = hook.New[Briefing]("run:prepare")
	// Finished tells observers that a run has ended, for whatever reason.
	Finished = hook.New[Ending]("run:end")

	// SessionStart tells observers of a session's first message.
	SessionStart = hook.New[identity.Scope]("session:start")
	// SessionCompacted tells observers of the summary that has replaced a session's older messages.
	SessionCompacted = hook.New[Utterance]("session:compact")
	// SessionEnd tells observers of a conversation that has been reset.
	SessionEnd = hook.New[Transcript]("session:end")
	// Forgetting is fired before a session is deleted, for modules to delete
	// what they derived from it. A refusal keeps the session.
	Forgetting = hook.New[identity.Scope]("session:forget")

	// Asking is fired before a question that names no roles is stored, and so before it has an ID. A rewriter may set its Roles.
	Asking = hook.New[Approval]("approval:ask")
	// Asked tells observers of a new approval.
	Asked = hook.New[Approval]("approval:requested")
	// Escalated tells observers, at most once and on one replica, of an approval that still waits after its rule's delay.
	Escalated = hook.New[Approval]("approval:escalated")
	// Rising is fired before a sub-agent's question is put to its parent's owner.
	// A rewriter may answer with a denial that a person has given before.
	Rising = hook.New[Ruling]("approval:rise")
	// Deciding is fired before a person's decision is stored, perhaps more than
	// once. A rewriter may sign the Decision; a gate may refuse the person.
	// The session is locked meanwhile, so handlers must not use the Engine.
	Deciding = hook.New[Ruling]("approval:decide")
	// Resolved tells observers how an approval ended, also when it expired or was withdrawn.
	Resolved = hook.New[Ruling]("approval:resolved")
)

// Utterance is a message on its way in or out.
type Utterance struct {
	identity.Scope
	Text  string
	Files []model.File // of an [Inbound] one
}

// Ending is a run that is over.
type Ending struct {
	identity.Scope
	Stop    StopReason
	Detail  string
	Message string // what the user said; empty for a run that answers no message
	Answer  string // empty unless Stop is Completed
}

// Briefing is a run that has not begun.
type Briefing struct {
	identity.Scope
	Message string
	// History is what the model will see before the message. Context added to
	// earlier runs is in it, marked by its Source, and need not be added again.
	History []*model.Message
	// Tokens returns the room for context, at four characters each. What is added
	// beyond it is cut. It may ask the provider, so call it only with something to add.
	Tokens func() int
	// Add puts text before the message. It is journaled and stays there until
	// the next compaction, so that each prompt begins with the one before.
	Add func(source, text string)
	// Confide is Add for what is private to the caller. It leaves the history
	// before a run of anyone else, or one in a group, asks the model.
	Confide func(source, text string)
}

// Transcript is a conversation that is over. Its Scope is that of the last run.
type Transcript struct {
	identity.Scope
	History []*model.Message
}

// Ruling is a decision together with what it answers.
type Ruling struct {
	Approval Approval
	Decision Decision
	// Batch, during [Deciding], takes writes that commit if and only if the decision does.
	Batch *store.Batch
}
