package matrix_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/agenc-go/agenc/channels/matrix"
	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/coretest"
)

// A reply goes out both as plain text and as HTML.
func ExampleNew() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct {
			Body string
			HTML string `json:"formatted_body"`
		}
		if json.NewDecoder(r.Body).Decode(&message) == nil {
			fmt.Printf("%s\n%s\n", message.Body, message.HTML)
		}
		fmt.Fprint(w, `{"user_id": "@agent:example.org"}`)
	}))
	defer api.Close()
	bot := matrix.New(matrix.Config{HomeserverURL: api.URL, AccessToken: "token", RoomIDs: []string{"!orchard:example.org"}})

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	hub := struct{ channel.Hub }{} // an agent's is that of kernel/chat
	if err := errors.Join(channel.HubToken.Provide(host, hub), host.Boot(ctx, bot)); err != nil {
		panic(err)
	}
	sender, _ := channel.Channels.Of(host).Find(matrix.Name)
	for range 2 { // as after a crash: it goes out once
		if err := sender.Send(ctx, channel.Outbound{ID: "1", To: "!orchard:example.org", Text: "The **quinces** are ripe."}); err != nil {
			panic(err)
		}
	}
	// Output:
	// The quinces are ripe.
	// The <b>quinces</b> are ripe.
}
