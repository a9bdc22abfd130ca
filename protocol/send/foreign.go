package send

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// tableHeader is the size of what comes before a lookup table's addresses.
const tableHeader = 56

func (p purse) Submit(ctx context.Context, in chain.Intent, f chain.Foreign) (chain.Receipt, error) {
	if p.signer == nil {
		return chain.Receipt{}, errReadOnly
	}
	if f.Name == "" || f.Build == nil {
		return chain.Receipt{}, fmt.Errorf("%w foreign transaction: it needs a Name and a Build", chain.ErrInvalid)
	}
	return p.sender.send(ctx, request{in, f.Name, []byte(f.Terms), func(ctx context.Context) (*draft, error) {
		offer, err := f.Build(ctx)
		if err != nil {
			return nil, err
		}
		return p.adopt(ctx, offer)
	}})
}

func badOffer(format string, args ...any) error {
	return fmt.Errorf("%w offer: %s", chain.ErrInvalid, fmt.Sprintf(format, args...))
}

// adopt makes a draft of an offer. Its blockhash will be ours, so that we know when it expires.
func (p purse) adopt(ctx context.Context, offer chain.Offer) (*draft, error) {
	if len(offer.Transaction) > largestTransaction {
		return nil, badOffer("it has %d bytes, and Solana takes %d", len(offer.Transaction), largestTransaction)
	}
	tx, err := solana.TransactionFromBytes(slices.Clone(offer.Transaction))
	if err != nil {
		return nil, badOffer("it is no transaction: %v", err)
	}
	m := &tx.Message
	switch {
	case m.GetVersion() != solana.MessageVersionLegacy && m.GetVersion() != solana.MessageVersionV0:
		return nil, badOffer("only legacy and version 0 transactions are taken")
	case m.Header.NumRequiredSignatures != 1 || len(m.AccountKeys) == 0 || m.AccountKeys[0] != p.signer.PublicKey():
		return nil, badOffer("the wallet must be its only signer")
	case m.Header.NumReadonlySignedAccounts != 0 || int(m.Header.NumReadonlyUnsignedAccounts) >= len(m.AccountKeys):
		return nil, badOffer("its header is malformed")
	}
	lookedUp, err := p.sender.resolve(ctx, m.AddressTableLookups)
	if err != nil {
		return nil, err
	}
	count := len(m.AccountKeys) + len(lookedUp)
	for _, ix := range m.Instructions {
		if count > 0xff || int(ix.ProgramIDIndex) >= len(m.AccountKeys) || slices.ContainsFunc(ix.Accounts, func(i uint16) bool { return int(i) >= count }) {
			return nil, badOffer("an instruction names an account that it does not list")
		}
	}
	d := &draft{tx: tx, signers: []wallet.Signer{p.signer}, offer: &offer}
	if err := d.complete(lookedUp); err != nil {
		return nil, err
	}
	if slices.Contains(d.accounts.GetKeys(), p.sender.config.Program.ID()) {
		return nil, badOffer("it could act as the wallet in the AgenC program")
	}
	return d, nil
}

// resolve returns the accounts that a message looks up, in the order in which its instructions count them.
func (s *Sender) resolve(ctx context.Context, lookups solana.MessageAddressTableLookupSlice) (solana.AccountMetaSlice, error) {
	var addresses []solana.PublicKey
	for _, lookup := range lookups {
		addresses = append(addresses, lookup.AccountKey)
	}
	tables, err := s.nodes.Accounts(ctx, addresses...)
	if err != nil {
		return nil, err
	}
	var writable, readOnly solana.AccountMetaSlice
	for i, table := range tables {
		if table == nil || table.Owner != solana.AddressLookupTableProgramID {
			return nil, badOffer("%s is no lookup table", addresses[i])
		}
		for n, index := range slices.Concat(lookups[i].WritableIndexes, lookups[i].ReadonlyIndexes) {
			at := tableHeader + solana.PublicKeyLength*int(index)
			if at+solana.PublicKeyLength > len(table.Data) {
				return nil, badOffer("the lookup table %s has no entry %d", addresses[i], index)
			}
			if account := solana.Meta(solana.PublicKey(table.Data[at:])); n < len(lookups[i].WritableIndexes) {
				writable = append(writable, account.WRITE())
			} else {
				readOnly = append(readOnly, account)
			}
		}
	}
	return append(writable, readOnly...), nil
}

// checkOffer holds a foreign transaction's simulation to its bounds. Only the
// accounts that it may write can change, so those are all that need a look.
func checkOffer(payer solana.PublicKey, offer *chain.Offer, t trial) error {
	if t.later != nil {
		return fmt.Errorf("the wallet changed during each of %d simulations, so the offer cannot be measured: try again", mostSimulations)
	}
	for i := range t.before {
		if err := checkAccount(payer, t.before[i], t.after[i]); err != nil {
			return err
		}
	}
	spends, err := totals(offer.Spends)
	if err != nil {
		return err
	}
	receives, err := totals(offer.Receives)
	if err != nil {
		return err
	}
	had, left := holdings(payer, t.before), holdings(payer, t.after)
	for _, mint := range slices.Concat(slices.Sorted(maps.Keys(had)), slices.Sorted(maps.Keys(receives))) {
		lost, gained := less(had[mint], left[mint]), less(left[mint], had[mint])
		if lost > spends[mint] {
			return badOffer("it takes %s in base units, and may take %d", inWords(chain.Balance{Mint: mint}, lost), spends[mint])
		}
		// Where a mint goes both ways, as SOL does for the fee, only the net can be seen.
		if plus(gained, spends[mint]-lost) < receives[mint] {
			return badOffer("it brings %s in base units, and must bring %d", inWords(chain.Balance{Mint: mint}, gained), receives[mint])
		}
	}
	return nil
}

// checkAccount refuses any change to what the wallet controls, other than of a balance.
func checkAccount(payer solana.PublicKey, before, after *rpcpool.Account) error {
	was, wasToken := asToken(before)
	is, isToken := asToken(after)
	wasOurs, isOurs := wasToken && was.owner() == payer, isToken && is.owner() == payer
	switch {
	case after != nil && after.Address == payer:
		if after.Owner != solana.SystemProgramID || len(after.Data) > 0 {
			return badOffer("it hands the wallet to a program")
		}
	case wasOurs && after == nil && was.mint() == solana.WrappedSol: // unwrapped, and the lamports are counted
	case wasOurs && (!isOurs || is.mint() != was.mint()):
		return badOffer("it closes or gives away the token account %s", before.Address)
	case wasOurs && (is.powers() != was.powers() || after.Lamports < before.Lamports && is.mint() != solana.WrappedSol),
		!wasOurs && isOurs && is.powers() != powers{}:
		return badOffer("it changes who may use the token account %s", after.Address)
	case !wasOurs && before != nil && bytes.Contains(before.Data, payer[:]):
		// Such as a mint, a stake or a program of which the wallet is the authority.
		if after == nil || after.Owner != before.Owner || after.Lamports < before.Lamports || !bytes.Equal(after.Data, before.Data) {
			return badOffer("it changes %s, an account that names the wallet", before.Address)
		}
	}
	return nil
}
