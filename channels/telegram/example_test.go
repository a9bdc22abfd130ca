package telegram_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/agenc-go/agenc/channels/telegram"
	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/coretest"
)

// A reply's Markdown goes out as Telegram's HTML.
func ExampleNew() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/sendMessage") {
			fmt.Println(r.FormValue("chat_id"), r.FormValue("text"))
		}
		fmt.Fprint(w, `{"ok": true, "result": {}}`)
	}))
	defer api.Close()
	bot := telegram.New(telegram.Config{BotToken: "123456:token", AllowedUsers: []string{"1234"}, APIURL: api.URL})

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	hub := struct{ channel.Hub }{} // an agent's is that of kernel/chat
	if err := errors.Join(channel.HubToken.Provide(host, hub), host.Boot(ctx, bot)); err != nil {
		panic(err)
	}
	sender, _ := channel.Channels.Of(host).Find(telegram.Name)
	for range 2 { // as after a crash: it goes out once
		if err := sender.Send(ctx, channel.Outbound{ID: "1", To: "1234", Text: "The **quinces** are < 2 euros."}); err != nil {
			panic(err)
		}
	}
	// Output: 1234 The <b>quinces</b> are &lt; 2 euros.
}
