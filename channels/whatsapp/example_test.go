package whatsapp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/agenc-go/agenc/channels/whatsapp"
	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/coretest"
)

// A reply goes out as plain text, to a number however it was written.
func ExampleNew() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost {
			fmt.Println(r.URL.Path, string(body))
		}
		fmt.Fprint(w, `{}`)
	}))
	defer api.Close()
	bot := whatsapp.New(whatsapp.Config{
		PhoneNumberID: "1234", AccessToken: "token", WebhookVerifyToken: "made up", AppSecret: "secret",
		AllowedNumbers: []string{"+12025550143"}, APIURL: api.URL,
	})

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	hub := struct{ channel.Hub }{} // an agent's is that of kernel/chat
	if err := errors.Join(channel.HubToken.Provide(host, hub), host.Boot(ctx, bot)); err != nil {
		panic(err)
	}
	sender, _ := channel.Channels.Of(host).Find(whatsapp.Name)
	for range 2 { // as after a crash: it goes out once
		if err := sender.Send(ctx, channel.Outbound{ID: "1", To: "+1 (202) 555-0143", Text: "The **quinces** are ripe."}); err != nil {
			panic(err)
		}
	}
	// Output: /1234/messages {"messaging_product":"whatsapp","to":"+12025550143","type":"text","text":{"body":"The quinces are ripe."}}
}
