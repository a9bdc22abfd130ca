package wallet_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agenc-go/agenc/protocol/wallet"
)

// A key is saved as the Solana CLI would, and read back to sign.
func Example() {
	dir, err := os.MkdirTemp("", "keys")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	path, made := filepath.Join(dir, "id.json"), wallet.NewKey()
	if err := made.Save(path); err != nil {
		panic(err)
	}

	key, err := wallet.ReadKey(path)
	if err != nil {
		panic(err)
	}
	signature, err := key.Sign(context.Background(), []byte("hello"))
	fmt.Println(made.PublicKey().Verify([]byte("hello"), signature), err)
	fmt.Println("it prints as its address:", fmt.Sprint(key) == made.PublicKey().String())
	// Output:
	// true <nil>
	// it prints as its address: true
}
