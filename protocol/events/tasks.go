package events

import (
	"slices"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/program"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// tasksOf returns the task that each of the program's own instructions names. An event gives only
// a task's id, which two creators may share. One that another program invoked has none.
func tasksOf(d program.Deployment, got *rpc.GetTransactionResult) map[int]chain.Address {
	if got.Transaction == nil {
		return nil
	}
	tx, err := got.Transaction.GetTransaction()
	if err != nil {
		return nil
	}
	keys, tasks := slices.Concat(tx.Message.AccountKeys, got.Meta.LoadedAddresses.Writable, got.Meta.LoadedAddresses.ReadOnly), map[int]chain.Address{}
	for i, compiled := range tx.Message.Instructions {
		if int(slices.Max(append(slices.Clip(compiled.Accounts), compiled.ProgramIDIndex))) >= len(keys) || keys[compiled.ProgramIDIndex] != d.ID() {
			continue
		}
		accounts := make([]*solana.AccountMeta, len(compiled.Accounts))
		for j, index := range compiled.Accounts {
			accounts[j] = solana.Meta(keys[index])
		}
		if ix, _, err := d.Parse(accounts, compiled.Data); err == nil {
			if j := slices.IndexFunc(ix.Layout().Roles, func(r program.Role) bool { return r.Name == "task" }); j >= 0 && j < len(accounts) && accounts[j].PublicKey != d.ID() {
				tasks[i] = wallet.Address(accounts[j].PublicKey)
			}
		}
	}
	return tasks
}
