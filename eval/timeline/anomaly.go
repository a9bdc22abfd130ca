package timeline

import "github.com/agenc-go/agenc/core/chain"

// Code is what is wrong.
type Code string

// The codes. Missing means missing from the timeline, and unexpected that the trace lacks it.
const (
	HashMismatch      Code = "hash_mismatch"
	MissingEvent      Code = "missing_event"
	UnexpectedEvent   Code = "unexpected_event"
	TypeMismatch      Code = "type_mismatch"
	TaskIDMismatch    Code = "task_id_mismatch"
	DuplicateSequence Code = "duplicate_sequence"
	TransitionInvalid Code = "transition_invalid"
	CorruptEntry      Code = "corrupt_entry"
	WriteFailed       Code = "write_failed"
	Stalled           Code = "backfill_stalled"
)

// Severity is how bad an anomaly is.
type Severity string

// The severities.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Kind groups alerts.
type Kind string

// The kinds.
const (
	BadTransition   Kind = "bad_transition"
	Mismatch        Kind = "hash_mismatch"
	RepeatedAnomaly Kind = "repeated_anomaly"
	IngestionLag    Kind = "ingestion_lag"
)

var natures = map[Code]struct {
	severity Severity
	kind     Kind
}{
	HashMismatch: {Error, Mismatch}, TypeMismatch: {Error, Mismatch}, TaskIDMismatch: {Error, Mismatch}, CorruptEntry: {Error, Mismatch},
	MissingEvent: {Warning, Mismatch}, UnexpectedEvent: {Warning, Mismatch}, DuplicateSequence: {Info, Mismatch},
	TransitionInvalid: {Error, BadTransition}, WriteFailed: {Error, IngestionLag}, Stalled: {Warning, IngestionLag},
}

// Anomaly is something that should not be so.
type Anomaly struct {
	Code      Code          `json:"code"`
	Message   string        `json:"message"`
	Task      chain.Address `json:"task,omitempty"`
	Dispute   chain.Address `json:"dispute,omitempty"`
	Event     string        `json:"event,omitempty"`
	Signature string        `json:"signature,omitempty"`
}

// Severity follows from the code.
func (a Anomaly) Severity() Severity { return natures[a.Code].severity }

// Kind follows from the code.
func (a Anomaly) Kind() Kind { return natures[a.Code].kind }

func (e Entry) anomaly(code Code, message string) Anomaly {
	return Anomaly{code, message, e.Task, e.Dispute, e.Type, e.Signature}
}
