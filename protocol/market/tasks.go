package market

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/client"
	"github.com/agenc-go/agenc/protocol/jobspec"
	"github.com/agenc-go/agenc/protocol/program"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// Post implements [chain.Employer]. Its receipt is that of the funding, with
// the lamports of every step that our wallet paid for. If a later step fails,
// that receipt comes with the error. A dry run simulates only the funding.
func (m *Market) Post(ctx context.Context, in chain.Intent, p chain.Posting) (chain.Receipt, error) {
	task, err := newTask(p)
	if err != nil {
		return chain.Receipt{}, err
	}
	hash, uri, err := m.storeSpec(ctx, in, p.Spec)
	if err != nil {
		return chain.Receipt{}, err
	}
	task.Spec, task.Moderator = hash, m.moderator.Wallet()
	// The funding has the intent itself, so that no other write can share its key.
	receipt, err := m.client.CreateTask(ctx, in, task)
	if err != nil || in.DryRun {
		return receipt, err
	}
	return m.open(ctx, in, receipt, task, uri)
}

func (m *Market) storeSpec(ctx context.Context, in chain.Intent, spec json.RawMessage) (hash chain.Hash, uri string, _ error) {
	spec, err := jobspec.Canonical(spec)
	if err != nil {
		return hash, "", err
	}
	if uri, err = m.store(ctx, in, spec); err != nil {
		return hash, "", fmt.Errorf("storing the spec: %w", err)
	}
	return chain.HashOf(spec), uri, nil
}

// open publishes the task that receipt has funded.
func (m *Market) open(ctx context.Context, in chain.Intent, receipt chain.Receipt, task client.NewTask, uri string) (chain.Receipt, error) {
	spent, err := m.publish(ctx, in, receipt.Account, task, uri)
	if receipt.Lamports += spent; err != nil {
		return receipt, fmt.Errorf("task %s is funded, but not yet open to workers: post it again with the same key, or cancel it: %w", receipt.Account, err)
	}
	return receipt, nil
}

// publish takes a funded task to where workers can have it, and returns what that cost our wallet.
func (m *Market) publish(ctx context.Context, in chain.Intent, address chain.Address, task client.NewTask, uri string) (spent uint64, _ error) {
	key, err := wallet.ParseAddress(address)
	if err != nil {
		return 0, err
	}
	// A step's key names the moderator, so that a post which one has failed can be finished by another.
	by := "/" + task.Moderator.String()
	verdict, err := m.moderator.ModerateTask(ctx, in.Step("moderate"+by), key, task.Spec, client.Verdict{Status: client.Clean})
	if task.Moderator == m.client.Wallet() {
		spent = verdict.Lamports
	}
	if err != nil {
		return spent, err
	}
	pinned, err := m.client.PinSpec(ctx, in.Step("pin"+by), key, client.Pin{Spec: task.Spec, URI: uri, Moderator: task.Moderator})
	if spent += pinned.Lamports; err != nil || task.Type != program.TaskTypeBidExclusive {
		return spent, err
	}
	opened, err := m.client.OpenBidBook(ctx, in.Step("book"), key, client.Matching{})
	return spent + opened.Lamports, err
}

func newTask(posting chain.Posting) (client.NewTask, error) {
	var p parser
	task := client.NewTask{
		Reward: posting.Reward, Mint: p.optional(posting.Mint), Capabilities: posting.Capabilities, MinReputation: posting.MinReputation,
		Type:    variant(&p, "kind of task", cmp.Or(posting.Kind, chain.Exclusive), program.TaskTypeExclusive, program.TaskTypeBidExclusive),
		Workers: posting.Workers, Deadline: posting.Deadline, Within: posting.Within, Review: client.Review{Window: posting.Review},
		Parent: p.optional(posting.Parent),
	}
	if posting.Parent != "" {
		task.Dependency = variant(&p, "edge", cmp.Or(posting.Edge, chain.Data), program.DependencyTypeData, program.DependencyTypeProof)
	}
	return task, p.err
}

// Cancel implements [chain.Employer].
func (m *Market) Cancel(ctx context.Context, in chain.Intent, task chain.Address) (chain.Receipt, error) {
	return writeTo(ctx, in, task, m.client.CancelTask)
}

// Close recovers the rent of what an ended task of ours leaves. Its spec can no longer be read afterwards.
func (m *Market) Close(ctx context.Context, in chain.Intent, task chain.Address) (chain.Receipt, error) {
	key, err := wallet.ParseAddress(task)
	if err != nil {
		return chain.Receipt{}, err
	}
	return m.client.CloseTask(ctx, in, key, solana.PublicKey{})
}

// Accept implements [chain.Employer].
func (m *Market) Accept(ctx context.Context, in chain.Intent, task, worker chain.Address) (chain.Receipt, error) {
	var p parser
	taskKey, workerKey := p.key(task), p.key(worker)
	if p.err != nil {
		return chain.Receipt{}, p.err
	}
	return m.client.AcceptResult(ctx, in, taskKey, workerKey)
}

// Dispute implements [chain.Employer]. Evidence that is too long for the chain goes to the content store, and its URI on the chain.
func (m *Market) Dispute(ctx context.Context, in chain.Intent, task, worker chain.Address, evidence string) (chain.Receipt, error) {
	var p parser
	dispute := client.NewDispute{Task: p.key(task), Worker: p.optional(worker), Evidence: evidence, EvidenceHash: chain.HashOf([]byte(evidence))}
	if p.err == nil && len(evidence) > client.LongestEvidence {
		dispute.Evidence, p.err = m.store(ctx, in, []byte(evidence))
	}
	if p.err != nil {
		return chain.Receipt{}, p.err
	}
	return m.client.OpenDispute(ctx, in, dispute)
}

// Claim implements [chain.Employee]. If our agent has no place left, it first ends its claims that are over.
func (m *Market) Claim(ctx context.Context, in chain.Intent, task chain.Address) (chain.Receipt, error) {
	receipt, err := writeTo(ctx, in, task, m.client.ClaimTask)
	if errors.Is(err, program.ErrMaxActiveTasksReached) && !in.DryRun && m.freePlaces(ctx, in) {
		return writeTo(ctx, in, task, m.client.ClaimTask)
	}
	return receipt, err
}

// freePlaces ends our claims that have lapsed, or whose tasks have ended: the program
// counts them until someone does. The others are refused before anything is signed.
func (m *Market) freePlaces(ctx context.Context, in chain.Intent) (freed bool) {
	self, err := m.client.Self(ctx)
	if err != nil {
		return false
	}
	claims, _ := m.client.ClaimsBy(ctx, self.Address) // without them, the refusal stands
	for _, claim := range claims {
		task := claim.Data.Task
		step := in.Step("release/" + task.String())
		step.Purpose = fmt.Sprintf("As a worker, end our spent claim on the task %s.", task)
		_, err := m.client.ReclaimClaim(ctx, step, task, self.Address)
		if err != nil {
			_, err = m.client.ExpireClaim(ctx, step, task, self.Address)
		}
		freed = freed || err == nil
	}
	return freed
}

// Deliver implements [chain.Employee]. The result's hash goes in the first half of the result data.
func (m *Market) Deliver(ctx context.Context, in chain.Intent, task chain.Address, w chain.Work) (chain.Receipt, error) {
	key, err := wallet.ParseAddress(task)
	if err != nil {
		return chain.Receipt{}, err
	}
	result := client.Result{Proof: w.Proof}
	copy(result.Data[:], w.Result[:])
	return m.client.Deliver(ctx, in, key, result)
}

// Collect implements [chain.Employee].
func (m *Market) Collect(ctx context.Context, in chain.Intent, task chain.Address) (chain.Receipt, error) {
	key, err := wallet.ParseAddress(task)
	if err != nil {
		return chain.Receipt{}, err
	}
	return m.client.AutoAcceptResult(ctx, in, key, solana.PublicKey{})
}
