package policy

import (
	"cmp"
	"context"
	"crypto/hmac"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/policy/audit"
	"github.com/agenc-go/agenc/policy/internal/auditlog"
	"github.com/agenc-go/agenc/policy/internal/glob"
	"github.com/agenc-go/agenc/policy/internal/seal"
	"github.com/agenc-go/agenc/policy/internal/txn"
)

const (
	answerJob = "policy.answer"
	// answerGrace is how long the process that took a decision has to record it, before any may.
	answerGrace = time.Minute
	// recordedFor is how long it is remembered that an answer is in the log.
	recordedFor = 30 * day
)

// answer is stored in the batch of a decision, so that no crash keeps the decision out of the log.
type answer struct {
	Entry *auditlog.Entry `json:"entry,omitempty"` // nil once it is in the log
	Job   schedule.Job    `json:"job,omitzero"`
}

// Block is a rule to which a person has said no, and about which a session may not ask again.
type Block struct {
	Rule string          `json:"rule"`
	By   identity.Caller `json:"by"`
	At   time.Time       `json:"at"`
}

// mayAnswer is who may approve: the holder of one of the rule's roles or, if there are none, the run's owner, if it has one.
func mayAnswer(by, owner identity.Caller, rule ApprovalRule) error {
	switch roles := strings.Join(rule.Roles, " or "); {
	case by.ID == "":
		return fmt.Errorf("%w: an anonymous caller may not answer", ErrForbidden)
	case rule.NotRequester && by.ID == owner.ID:
		return fmt.Errorf("%w: somebody other than the requester must answer", ErrForbidden)
	case slices.ContainsFunc(rule.Roles, by.Holds):
	case roles != "" && by.Channel == "" && len(by.Roles) == 0: // a program's decision, which gives only a name
		return fmt.Errorf("%w: answering takes the role %s, and %q has none: give a person's roles with the decision's As", ErrForbidden, roles, by.ID)
	case roles != "":
		return fmt.Errorf("%w: answering takes the role %s", ErrForbidden, roles)
	case owner.ID != "" && by.ID != owner.ID:
		return fmt.Errorf("%w: only the session's owner may answer, unless an approval rule gives that to a role", ErrForbidden)
	}
	return nil
}

// termsOf returns the rule that says who may answer a.
func (e *enforcer) termsOf(b *rulebook, a run.Approval) (terms ApprovalRule) {
	i := slices.IndexFunc(b.approvals, func(r approvalRule) bool { return r.id == a.Rule })
	if a.Kind == run.OutcomeUnknown {
		// A retry may repeat the effect, so it is for those who review such calls, even if this one was too small to be reviewed.
		call := tool.Call{Scope: a.Scope, Tool: a.Tool, Arguments: a.Arguments}
		attempt, _ := e.attemptAt(call) // without its footprint, more rules match and not fewer
		attempt.Call = call
		if rule := b.approvalFor(b.subjectOf(attempt)); rule != nil {
			return rule.ApprovalRule
		}
		i = slices.IndexFunc(b.approvals, func(r approvalRule) bool { return glob.Match(r.tool, a.Tool) && len(r.Roles) > 0 })
	}
	if i >= 0 {
		terms = b.approvals[i].ApprovalRule
	}
	if a.Kind == run.Permission {
		terms.Roles = a.Roles // as when it was asked
	}
	if len(terms.Roles) == 0 {
		terms.Roles = b.Approvals.Roles
	}
	return terms
}

// nameApprovers puts on a question the roles that may answer it, so that their holders see it.
func (e *enforcer) nameApprovers(_ context.Context, a *run.Approval) error {
	a.Roles = e.termsOf(e.book.Load(), *a).Roles
	return nil
}

func (e *enforcer) mayDecide(b *rulebook, a run.Approval, d run.Decision) error {
	switch {
	case d.By.ID == "":
	case d.Verdict == run.Denied && d.By.ID == a.Caller.ID: // anybody may give up their own request
		return nil
	case a.Kind == run.OutcomeUnknown && d.By.Holds(identity.RoleExecute):
		return nil
	}
	return mayAnswer(d.By, a.Caller, e.termsOf(b, a))
}

func (e *enforcer) judgeDecision(ctx context.Context, r run.Ruling) error {
	b, a, d := e.book.Load(), r.Approval, r.Decision
	entry := b.resolution(a, d)
	if err := e.mayDecide(b, a, d); err != nil {
		entry.Type, entry.Payload.Codes, entry.Payload.Signature = audit.Denied, []string{string(action.ApprovalDenied)}, ""
		return errors.Join(err, e.record(ctx, entry))
	}
	key := e.keys.answers.Key(a.Tenant, a.ID)
	job := schedule.Job{Kind: answerJob, ID: key, At: d.At.Add(answerGrace)}
	r.Batch.Put(key, store.AnyVersion, txn.Encode(answer{&entry, job}))
	e.scheduler.Put(r.Batch, job)
	r.Batch.Delete(e.escalationKey(a), store.AnyVersion)
	if d.Verdict == run.Denied && strings.HasPrefix(a.Rule, rulePrefix) {
		r.Batch.Put(e.keys.blocks.Key(a.Tenant, a.Session, a.Rule), store.AnyVersion, txn.Encode(Block{a.Rule, d.By, d.At}))
	}
	return nil
}

// repeatRefusal gives a sub-agent the no that its parent's session has had, so that delegating does not get round it.
func (e *enforcer) repeatRefusal(ctx context.Context, r *run.Ruling) error {
	a := r.Approval
	block, found, err := txn.Get[Block](ctx, e.store, e.keys.blocks.Key(a.Tenant, a.Session, a.Rule))
	if found && err == nil {
		r.Decision = run.Decision{Verdict: run.Denied, By: block.By, At: block.At, Text: "Such a call was refused earlier, and nobody is asked again."}
	}
	return err
}

func (b *rulebook) approvalEntry(t audit.Type, a run.Approval) auditlog.Entry {
	entry := entryFor(t, a.Scope, string(action.ToolCall)+":"+a.Tool)
	p := &entry.Payload
	p.Approval, p.Key, p.Rule, p.Roles, p.InputHash = a.ID, a.Key, cmp.Or(a.Rule, string(a.Kind)), a.Roles, b.digest(a.Arguments)
	return entry
}

func (b *rulebook) resolution(a run.Approval, d run.Decision) auditlog.Entry {
	a.Caller, a.Roles = d.By, d.By.Roles
	entry := b.approvalEntry(audit.ApprovalResolved, a)
	entry.Payload.Outcome, entry.Payload.At, entry.Payload.Signature = string(d.Verdict), stamp(d.At), d.Signature
	return entry
}

// recordAnswer puts the answer under key into the log, once. If none is stored,
// as when an approval expires, it records otherwise, unless that is nil.
func (e *enforcer) recordAnswer(ctx context.Context, key string, otherwise *auditlog.Entry, also func(*txn.Tx)) error {
	return e.commit(ctx, func(ctx context.Context, tx *txn.Tx, log *auditlog.Log) error {
		stored, found, err := txn.Get[answer](ctx, tx, key)
		if err != nil {
			return err
		}
		if also != nil {
			also(tx)
		}
		if !found {
			stored.Entry = otherwise
		} else if stored.Entry != nil {
			e.scheduler.Delete(&tx.Batch, stored.Job)
		}
		if stored.Entry == nil {
			return nil
		}
		txn.Put(tx, key, answer{}, recordedFor)
		return log.Append(ctx, tx, *stored.Entry)
	})
}

func (e *enforcer) noteResolution(ctx context.Context, r run.Ruling) error {
	a := r.Approval
	return e.recordAnswer(ctx, e.keys.answers.Key(a.Tenant, a.ID), new(e.book.Load().resolution(a, r.Decision)), func(tx *txn.Tx) {
		tx.Delete(e.escalationKey(a))
	})
}

// recordGrant makes sure that an approval is in the log before its call runs.
func (e *enforcer) recordGrant(ctx context.Context, call tool.Call, g tool.Grant) error {
	a := run.Approval{ID: g.ID, Scope: call.Scope, Key: call.Key, Tool: call.Tool, Arguments: call.Arguments, Rule: g.Rule}
	entry := e.book.Load().resolution(a, run.Decision{Verdict: run.Approved, By: g.By, At: g.At})
	return e.recordAnswer(ctx, e.keys.answers.Key(a.Tenant, a.ID), &entry, nil)
}

// recordLeftAnswer is the job for an answer whose process died before it could record it.
func (e *enforcer) recordLeftAnswer(ctx context.Context, claim *schedule.Claim) error {
	return e.recordAnswer(ctx, claim.Job.ID, nil, func(tx *txn.Tx) { e.scheduler.Delete(&tx.Batch, claim.Job) })
}

func (e *enforcer) signDecision(_ context.Context, r *run.Ruling) error {
	if key := e.book.Load().Approvals.ResolverSigningKey; key != "" {
		r.Decision.Signature = signature(key, r.Approval, r.Decision)
	}
	return nil
}

// VerifyDecision reports whether key signed d as the answer to a: to that tool, with those arguments.
func VerifyDecision(key secret.Value, a run.Approval, d run.Decision) bool {
	return key != "" && d.Signature != "" && hmac.Equal([]byte(d.Signature), []byte(signature(key, a, d)))
}

func signature(key secret.Value, a run.Approval, d run.Decision) string {
	signed, err := seal.Canonical(struct {
		Approval  string          `json:"approval"`
		Tenant    string          `json:"tenant"`
		Session   string          `json:"session"`
		Key       string          `json:"key"`
		Tool      string          `json:"tool"`
		Arguments json.RawMessage `json:"arguments"`
		Verdict   run.Verdict     `json:"verdict"`
		Text      string          `json:"text"`
		By        identity.Caller `json:"by"`
		At        int64           `json:"at"`
	}{a.ID, a.Tenant, a.Session, a.Key, a.Tool, a.Arguments, d.Verdict, d.Text, d.By, d.At.UnixMilli()})
	if err != nil {
		return ""
	}
	return seal.Sign(key, "decision:"+string(signed))
}

// Lift lets a session ask again about a rule to which somebody said no, which
// [Status] lists. It takes [identity.RoleExecute], unless the caller is the one who said it.
func (p *Policy) Lift(ctx context.Context, by identity.Caller, session run.Session, rule string) error {
	e, err := p.live.Get(moduleName)
	if err != nil {
		return err
	}
	session.Tenant = cmp.Or(session.Tenant, identity.DefaultTenant)
	key := e.keys.blocks.Key(session.Tenant, session.Name, rule)
	role := identity.RoleExecute
	if block, found, _ := txn.Get[Block](ctx, e.store, key); found && block.By.ID == by.ID {
		role = anybody
	}
	c, err := p.begin(ctx, by, "approval.lift", role)
	if err != nil {
		return err
	}
	c.entry.Scope, c.entry.Payload.Rule = audit.Scope{Tenant: session.Tenant, Session: session.Name}, rule
	return c.commit(ctx, []string{session.Tenant, session.Name, rule}, func(ctx context.Context, tx *txn.Tx) (string, error) {
		block, found, err := txn.Get[Block](ctx, tx, key)
		switch {
		case err != nil:
		case !found:
			err = fmt.Errorf("a block of the rule %q in this session: %w", rule, run.ErrNotFound)
		case block.By.ID != by.ID:
			err = permit(by, identity.RoleExecute)
		}
		tx.Delete(key)
		return "done", err
	})
}
