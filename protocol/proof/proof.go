// Package proof computes the commitments of a private task, and asks a RISC Zero prover to seal them.
//
// A task's creator fixes its output by a [Constraint]. A worker's [Witness] gives the
// [Journal], which is public, and [Prover.Prove] has it sealed.
//
// The live program cannot settle with a proof, so a seal is of use only off the chain.
package proof

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"math/big"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/secret"
)

// modulus is that of the BN254 scalar field.
var modulus, _ = new(big.Int).SetString("21888242871839275222246405745257275088548364400416034343698204186575808495617", 10)

// Word is a 256-bit number, big-endian.
type Word [32]byte

// WordOf returns n as a Word.
func WordOf(n uint64) (w Word) {
	new(big.Int).SetUint64(n).FillBytes(w[:])
	return w
}

// NewSalt returns a random Word.
func NewSalt() (w Word) {
	_, _ = rand.Read(w[:]) // it never fails
	return w.reduced()
}

func (w Word) reduced() (r Word) {
	n := new(big.Int).SetBytes(w[:])
	n.Mod(n, modulus).FillBytes(r[:])
	return r
}

func hash(tag string, values ...Word) Word {
	data := []byte("AGENC_V2_" + tag)
	for _, v := range values {
		r := v.reduced()
		data = append(data, r[:]...)
	}
	return sha256.Sum256(data)
}

// Constraint returns the hash by which a task's creator fixes its output.
func Constraint(output [4]Word) Word { return hash("CONSTRAINT_HASH", output[:]...).reduced() }

// Witness is what a worker knows. It prints and logs as a mask.
type Witness struct {
	Task, Authority solana.PublicKey
	Output          [4]Word `json:"-"`
	Salt            Word    `json:"-"`
	Secret          Word    `json:"-"` // the agent's, which makes the nullifier its own
}

// Format implements [fmt.Formatter].
func (Witness) Format(f fmt.State, _ rune) { _, _ = f.Write([]byte(secret.Mask)) }

// Journal is what a proof makes public.
type Journal struct {
	Task, Authority                            solana.PublicKey
	Constraint, Commitment, Binding, Nullifier Word
}

// Journal derives the public values.
func (w Witness) Journal() (Journal, error) {
	if w.Salt.reduced() == (Word{}) {
		return Journal{}, fmt.Errorf("%w salt: zero would hide nothing: use NewSalt", chain.ErrInvalid)
	}
	j := Journal{Task: w.Task, Authority: w.Authority, Constraint: Constraint(w.Output)}
	j.Commitment = hash("OUTPUT_COMMITMENT", append(w.Output[:], w.Salt)...).reduced()
	j.Binding = hash("BINDING", hash("BINDING_BASE", Word(w.Task), Word(w.Authority)), j.Commitment).reduced()
	j.Nullifier = hash("NULLIFIER", j.Constraint, j.Commitment, w.Secret)
	return j, nil
}

// Bytes returns the 192 bytes that are sealed.
func (j Journal) Bytes() []byte {
	return slices.Concat(j.Task[:], j.Authority[:], j.Constraint[:], j.Commitment[:], j.Binding[:], j.Nullifier[:])
}
