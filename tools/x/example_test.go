package x_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools/x"
)

func ExampleNew() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Println(r.Method, r.URL.Path, string(body))
		fmt.Fprint(w, `{"data": {"id": "21"}}`)
	}))
	defer api.Close()
	account := x.New(x.Config{ConsumerKey: "key", ConsumerSecret: "secret", AccessToken: "token", AccessTokenSecret: "secret", BaseURL: api.URL})

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, account); err != nil {
		panic(err)
	}
	fmt.Println(host.Call(ctx, "x_post", `{"text": "They are ripe.", "replyTo": "https://x.com/orchard/status/20"}`))
	// Output:
	// POST /2/tweets {"text":"They are ripe.","reply":{"in_reply_to_tweet_id":"20"}}
	// {"id":"21","url":"https://x.com/i/status/21"} <nil>
}
