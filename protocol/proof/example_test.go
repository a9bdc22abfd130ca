package proof_test

import (
	"fmt"

	solana "github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/protocol/proof"
)

// A worker shows that it has the output which a task's creator has fixed, and does not reveal it.
// [Prover.Prove] would have this journal sealed.
func Example() {
	expected := [4]proof.Word{proof.WordOf(1), proof.WordOf(2), proof.WordOf(3), proof.WordOf(4)}
	constraint := proof.Constraint(expected)

	witness := proof.Witness{Task: solana.PublicKey{1}, Authority: solana.PublicKey{2}, Output: expected, Salt: proof.NewSalt(), Secret: proof.NewSalt()}
	journal, err := witness.Journal()
	fmt.Println(journal.Constraint == constraint, len(journal.Bytes()), err)

	witness.Output[3] = proof.WordOf(5)
	journal, _ = witness.Journal()
	fmt.Println(journal.Constraint == constraint)
	// Output:
	// true 192 <nil>
	// false
}
