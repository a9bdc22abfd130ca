package slack_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/agenc-go/agenc/channels/slack"
	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/coretest"
)

// A reply's Markdown goes out as Slack's mrkdwn, in the thread that its address names.
func ExampleNew() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/chat.postMessage" {
			fmt.Println(r.FormValue("channel"), r.FormValue("thread_ts"), r.FormValue("text"))
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"ok": true}`)
	}))
	defer api.Close()
	bot := slack.New(slack.Config{BotToken: "xoxb-token", AppToken: "xapp-token", ChannelIDs: []string{"C012AB3CD"}, APIURL: api.URL})

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	hub := struct{ channel.Hub }{} // an agent's is that of kernel/chat
	if err := errors.Join(channel.HubToken.Provide(host, hub), host.Boot(ctx, bot)); err != nil {
		panic(err)
	}
	sender, _ := channel.Channels.Of(host).Find(slack.Name)
	for range 2 { // as after a crash: it goes out once
		if err := sender.Send(ctx, channel.Outbound{ID: "1", To: "C012AB3CD/1700000000.000100", Text: "The **quinces** are < 2 euros."}); err != nil {
			panic(err)
		}
	}
	// Output: C012AB3CD 1700000000.000100 The *quinces* are &lt; 2 euros.
}
