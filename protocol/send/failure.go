package send

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
	"github.com/agenc-go/agenc/protocol/program"
)

// Custom codes. Those below Anchor's first come from a program that ours has called.
const (
	codeAccountInUse = 0 // of the system program
	codeTooLittle    = 1 // of the system and token programs alike
	firstAnchorCode  = 100
)

// failure names a transaction's error. programs are those of its instructions, and logs may be missing.
func (s *Sender) failure(raw json.RawMessage, programs []solana.PublicKey, logs []string) error {
	var (
		word   string
		detail struct {
			InstructionError         [2]json.RawMessage
			InsufficientFundsForRent *struct {
				Account int `json:"account_index"`
			}
		}
		index int
	)
	// It is a word or an object, and any other shape is quoted below.
	_, _ = json.Unmarshal(raw, &word), json.Unmarshal(raw, &detail)
	switch rent := detail.InsufficientFundsForRent; {
	case word == "AccountNotFound", word == "InsufficientFundsForFee":
		return fmt.Errorf("%w: the wallet cannot pay the fee", chain.ErrFunds)
	case word == "BlockhashNotFound":
		return fmt.Errorf("%w: it does not know the blockhash", rpcpool.ErrLagging)
	case rent != nil && rent.Account == 0:
		return fmt.Errorf("%w: the wallet would be left with less than its rent", chain.ErrFunds)
	case rent != nil:
		return fmt.Errorf("%w: the recipient would hold less than its rent, so a new wallet needs a larger first payment", chain.ErrFunds)
	case json.Unmarshal(detail.InstructionError[0], &index) != nil || index < 0 || index >= len(programs):
		return fmt.Errorf("%w: %.200s", chain.ErrRefused, raw)
	}

	cause, raiser := detail.InstructionError[1], raiser(logs, programs[index])
	var custom struct{ Custom *uint32 }
	_ = json.Unmarshal(cause, &custom)
	ours := raiser == s.config.Program.ID()
	basic := ours || raiser.IsAnyOf(solana.SystemProgramID, solana.TokenProgramID, solana.Token2022ProgramID, solana.SPLAssociatedTokenAccountProgramID)
	switch code := custom.Custom; {
	case string(cause) == `"InsufficientFunds"`, code != nil && basic && *code == codeTooLittle:
		return fmt.Errorf("%w for instruction %d", chain.ErrFunds, index+1)
	case code != nil && ours && program.Error(*code) == program.ErrInsufficientFunds:
		return fmt.Errorf("%w: %w", chain.ErrFunds, program.ErrInsufficientFunds)
	case code != nil && ours && *code >= firstAnchorCode:
		return program.Error(*code)
	case code != nil && (ours || raiser == solana.SystemProgramID) && *code == codeAccountInUse:
		return fmt.Errorf("%w: an account that instruction %d makes exists already", chain.ErrRefused, index+1)
	}
	return fmt.Errorf("%w %s, at instruction %d: %.200s", chain.ErrRefused, s.programName(raiser), index+1, cause)
}

// raiser returns the program that failed first, which may be one that the instruction's own has called.
func raiser(logs []string, outermost solana.PublicKey) solana.PublicKey {
	for _, line := range logs {
		if words := strings.SplitN(line, " ", 4); len(words) == 4 && words[0] == "Program" && words[2] == "failed:" {
			if key, err := solana.PublicKeyFromBase58(words[1]); err == nil {
				return key
			}
		}
	}
	return outermost
}
