// Package audit is the format of a policy's audit log, and the check of an exported one.
//
// An export is JSON Lines: a [Head], then each [Record] in order. Hashes are
// SHA-256 and signatures HMAC-SHA256, in hex, over canonical JSON: keys sorted,
// no white space, and no HTML escapes.
//
// [Verify] is all that most callers need. It takes the export and the signing key,
// and names the first record that was changed, removed or cut off.
package audit

import (
	"crypto/hmac"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/policy/internal/seal"
)

// Format is the version of records and heads that this release writes.
const Format = 1

// Type is what a record reports.
type Type string

// The types of record.
const (
	Denied            Type = "policy.denied"
	ShadowDenied      Type = "policy.shadow_denied"
	BreakerTripped    Type = "breaker.tripped"
	ApprovalRequested Type = "approval.requested"
	ApprovalEscalated Type = "approval.escalated"
	ApprovalResolved  Type = "approval.resolved"
	CredentialIssued  Type = "credential.issued"
	CredentialRevoked Type = "credential.revoked"
	RunControlled     Type = "run.controlled"
	Command           Type = "operator.command"
	Resumed           Type = "audit.resumed" // the log can be written again, after it could not
)

// Record is one entry of the log. It holds no message, argument or result.
type Record struct {
	Format    int       `json:"v"`
	Seq       int64     `json:"seq"`
	Timestamp time.Time `json:"timestamp"`
	Type      Type      `json:"type"`
	Actor     string    `json:"actor"`
	Subject   string    `json:"subject"`
	Scope     Scope     `json:"scope"`
	// Payload is a [Payload], as it was hashed.
	Payload        json.RawMessage `json:"payload,omitempty"`
	PayloadHash    string          `json:"payloadHash"`
	PrevRecordHash string          `json:"prevRecordHash"`
	// RecordHash covers the fields above it, the payload through its hash.
	RecordHash string `json:"recordHash,omitempty"`
	// Signature covers RecordHash. It is empty in a log without a key.
	Signature string `json:"signature,omitempty"`
}

// Scope is where something happened.
type Scope struct {
	Tenant  string `json:"tenant,omitempty"`
	Project string `json:"project,omitempty"`
	Session string `json:"session,omitempty"`
	Run     string `json:"run,omitempty"`
}

// Payload is the particulars of a record. Each type sets only some.
type Payload struct {
	Key        string   `json:"key,omitempty"` // the call's or action's
	Codes      []string `json:"codes,omitempty"`
	Approval   string   `json:"approval,omitempty"`
	Rule       string   `json:"rule,omitempty"`
	Outcome    string   `json:"outcome,omitempty"`
	Reason     string   `json:"reason,omitempty"` // an operator's or the policy's, never a model's or a user's
	Channel    string   `json:"channel,omitempty"`
	Roles      []string `json:"roles,omitempty"`
	At         string   `json:"at,omitempty"`    // when a person decided
	Until      string   `json:"until,omitempty"` // when an answer is due, or a lease ends
	Signature  string   `json:"signature,omitempty"`
	InputHash  string   `json:"inputHash,omitempty"`
	OutputHash string   `json:"outputHash,omitempty"`
}

// Link is a place in the chain. The zero Link comes before the first record.
type Link struct {
	Seq  int64  `json:"seq"`
	Hash string `json:"hash"`
}

// Head says where a log begins and ends, so that neither end can be cut off.
type Head struct {
	Format int  `json:"v"`
	Anchor Link `json:"anchor"` // the last record that retention has removed
	Last   Link `json:"last"`
	// Archive marks a stretch that retention handed over, as opposed to a whole log.
	Archive   bool   `json:"archive,omitempty"`
	Signature string `json:"signature,omitempty"`
}

// Sealed returns r as the record that follows prev, with its hashes and, if there is a key, its signature.
func (r Record) Sealed(prev Link, key secret.Value) (Record, error) {
	r.Format, r.Seq, r.PrevRecordHash = Format, prev.Seq+1, prev.Hash
	payload, err := seal.Canonical(r.Payload)
	if err != nil {
		return r, err
	}
	r.Payload, r.PayloadHash, r.RecordHash, r.Signature = nil, seal.Hash(payload), "", ""
	body, err := seal.Canonical(r)
	r.Payload, r.RecordHash = payload, seal.Hash(body)
	r.Signature = seal.Sign(key, r.RecordHash)
	return r, err
}

// Sealed returns h with its signature, if there is a key.
func (h Head) Sealed(key secret.Value) Head {
	h.Format, h.Signature = Format, ""
	body, _ := seal.Canonical(h) // numbers and strings always marshal
	h.Signature = seal.Sign(key, "head:"+string(body))
	return h
}

// Check returns an error unless key signed h as it is. Without a key, it checks only the format.
func (h Head) Check(key secret.Value) error {
	switch {
	case h.Format != Format:
		return fmt.Errorf("the head has format %d, and this release reads %d", h.Format, Format)
	case key == "":
		return nil
	case h.Signature == "":
		return errors.New("the head is not signed")
	case !hmac.Equal([]byte(h.Signature), []byte(h.Sealed(key).Signature)):
		return errors.New("the head was changed, or signed with another key")
	}
	return nil
}
