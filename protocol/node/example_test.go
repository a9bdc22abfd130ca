package node_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/node"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// The first node is down, so the second answers.
func Example() {
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer down.Close()
	cluster, address := ledger.New(ledger.Config{}), wallet.NewKey().PublicKey()
	cluster.Fund(address, chain.SOL)
	up := httptest.NewServer(cluster)
	defer up.Close()

	pool, err := node.New(node.Config{URLs: []string{down.URL, up.URL}, Retries: -1, UnhealthyAfter: 1})
	if err != nil {
		panic(err)
	}
	accounts, err := pool.Accounts(context.Background(), address)
	if err != nil {
		panic(err)
	}
	fmt.Println(accounts[0].Lamports, "lamports")
	for _, status := range pool.Health() {
		fmt.Printf("healthy: %v %q\n", status.Healthy, status.LastFault)
	}
	// Output:
	// 1000000000 lamports
	// healthy: false "no reply: HTTP 503 Service Unavailable"
	// healthy: true ""
}
