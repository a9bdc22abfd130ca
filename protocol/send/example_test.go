package send_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/node"
	"github.com/agenc-go/agenc/protocol/send"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// A payment that is asked for twice, as after a crash, is made once.
func Example() {
	ctx, cluster, db := context.Background(), ledger.New(ledger.Config{}), memstore.New()
	key, payee := wallet.NewKey(), wallet.NewKey().PublicKey()
	cluster.Fund(key.PublicKey(), 10*chain.SOL)
	pool, err := node.New(node.Config{URLs: []string{"http://ledger.test"}, HTTPClient: cluster.HTTPClient()})
	if err != nil {
		log.Fatal(err)
	}

	for _, lamports := range []uint64{chain.SOL, chain.SOL, 2 * chain.SOL} {
		purse := send.New(send.Config{Node: pool, Store: db}).Wallet(key) // only the Store remembers
		_, err := purse.Transfer(ctx, chain.Intent{Key: "invoice-7"}, chain.Transfer{To: wallet.Address(payee), Units: lamports})
		fmt.Println(cluster.Balance(payee), "lamports; other terms:", errors.Is(err, chain.ErrKeyReused))
	}
	// Output:
	// 1000000000 lamports; other terms: false
	// 1000000000 lamports; other terms: false
	// 1000000000 lamports; other terms: true
}
