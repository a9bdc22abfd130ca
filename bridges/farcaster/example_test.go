package farcaster_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/agenc-go/agenc/bridges/farcaster"
	"github.com/agenc-go/agenc/core/coretest"
)

// A cast that is asked for twice under one key is posted once.
func Example() {
	neynar := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var cast struct{ Text string }
		err := json.NewDecoder(r.Body).Decode(&cast)
		fmt.Println("Neynar gets:", cast.Text, err)
		fmt.Fprint(w, `{"cast": {"hash": "0xabc"}}`)
	}))
	defer neynar.Close()

	caster := farcaster.New(farcaster.Config{APIKey: "the-key", Signer: "the-signer", BaseURL: neynar.URL})
	ctx, agent := context.Background(), coretest.NewHost() // in a program: builder.Use(caster).Build(ctx)
	defer agent.Close()
	if err := agent.Boot(ctx, caster); err != nil {
		panic(err)
	}
	for range 2 {
		fmt.Println(caster.Cast(ctx, farcaster.Cast{Text: "Version 1 is out.", Key: "release-1"}))
	}
	// Output:
	// Neynar gets: Version 1 is out. <nil>
	// 0xabc <nil>
	// 0xabc <nil>
}
