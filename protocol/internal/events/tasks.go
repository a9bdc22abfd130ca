package events

import (
	"encoding/json"
	"slices"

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
		ix, err := program.DecodeInstruction(compiled.Data)
		if err != nil {
			continue
		}
		role := slices.IndexFunc(ix.Layout().Roles, func(r program.Role) bool { return r.Name == "task" })
		if role >= 0 && role < len(compiled.Accounts) && keys[compiled.Accounts[role]] != d.ID() {
			tasks[i] = wallet.Address(keys[compiled.Accounts[role]])
		}
	}
	return tasks
}

// disputeOf returns the address of the dispute whose id e gives, if it gives one.
func disputeOf(d program.Deployment, e chain.Event) chain.Address {
	var named struct {
		ID *chain.Hash `json:"dispute_id"`
	}
	if json.Unmarshal(e.Data, &named) != nil || named.ID == nil {
		return ""
	}
	return wallet.Address(d.Dispute(*named.ID))
}
