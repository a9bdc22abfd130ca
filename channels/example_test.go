package channels_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/agenc-go/agenc/channels"
	"github.com/agenc-go/agenc/channels/telegram"
)

// Probe checks a channel's credentials before there is an agent.
func ExampleModule() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"ok": true, "result": {"id": 123456, "is_bot": true, "username": "orchard_bot"}}`)
	}))
	defer api.Close()

	bot := telegram.New(telegram.Config{Options: channels.Options{Open: true}, BotToken: "123456:token", APIURL: api.URL})
	fmt.Println(bot.Probe(context.Background()))
	// Output: @orchard_bot <nil>
}
