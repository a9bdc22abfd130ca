// Package wallet holds the keys that sign transactions.
//
// [ReadKey] reads a key file of the Solana CLI, and [NewKey] makes a key. For one that is kept
// elsewhere, implement [Signer]. [Address] and [ParseAddress] convert between solana-go's
// addresses and those of package [chain].
package wallet

import (
	"context"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
)

// Signer signs with a key that it never shows. Implement it for a hardware wallet or a key service.
type Signer interface {
	PublicKey() solana.PublicKey
	// Sign returns the Ed25519 signature of message.
	Sign(ctx context.Context, message []byte) (solana.Signature, error)
}

// Watch is a [Signer] for an address whose key is elsewhere. It is enough for a dry run.
type Watch solana.PublicKey

// PublicKey implements [Signer].
func (w Watch) PublicKey() solana.PublicKey { return solana.PublicKey(w) }

// Sign always fails.
func (w Watch) Sign(context.Context, []byte) (solana.Signature, error) {
	return solana.Signature{}, fmt.Errorf("%w signer: the key of %s is not here", chain.ErrInvalid, w.PublicKey())
}
