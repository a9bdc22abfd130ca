package social_test

import (
	"context"
	"fmt"
	"net/http/httptest"

	"github.com/agenc-go/agenc/social"
)

// Two daemons exchange a signed message.
func Example() {
	ctx, ann, bob := context.Background(), newParty(1), newParty(2)
	theirs := social.New(social.Config{})
	endpoint := httptest.NewServer(theirs)
	defer endpoint.Close()
	ours := social.New(social.Config{Peers: []social.Peer{{Agent: bob.Address, Alias: "bob", Endpoint: endpoint.URL}}})

	// In a program: builder.Use(protocol.New(cfg), gateway.New(gw), ours).Build(ctx)
	defer boot(ours, ann, bob).Close()
	defer boot(theirs, bob, ann).Close()

	for range 2 { // as after a crash
		if _, err := ours.Send(ctx, social.Letter{To: "bob", Text: "Are you free?", Thread: "job-7", Key: "ask-bob"}); err != nil {
			panic(err)
		}
	}
	mail, err := theirs.Messages(ctx, social.Filter{Thread: "job-7"})
	if err != nil {
		panic(err)
	}
	for _, m := range mail {
		fmt.Println(m.Direction, m.Mode, m.Text, "From Ann:", m.Peer == ann.Address)
	}
	// Output:
	// in direct Are you free? From Ann: true
}
