package discord_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/agenc-go/agenc/channels/discord"
	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/coretest"
)

// A reply mentions nobody, whatever the model has written.
func ExampleNew() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct {
			Content  string
			Mentions json.RawMessage `json:"allowed_mentions"`
		}
		if json.NewDecoder(r.Body).Decode(&message) == nil {
			fmt.Printf("%s %+q %s\n", r.URL.Path, message.Content, message.Mentions)
		}
		fmt.Fprint(w, `{}`)
	}))
	defer api.Close()
	bot := discord.New(discord.Config{BotToken: "a.bot.token", AllowedChannels: []string{"1234"}, APIURL: api.URL})

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	hub := struct{ channel.Hub }{} // an agent's is that of kernel/chat
	if err := errors.Join(channel.HubToken.Provide(host, hub), host.Boot(ctx, bot)); err != nil {
		panic(err)
	}
	sender, _ := channel.Channels.Of(host).Find(discord.Name)
	for range 2 { // as after a crash: it goes out once
		if err := sender.Send(ctx, channel.Outbound{ID: "1", To: "1234", Text: "The **quinces** are ripe, @everyone."}); err != nil {
			panic(err)
		}
	}
	// Output: /channels/1234/messages "The **quinces** are ripe, @\u200beveryone." {"parse":[],"replied_user":false}
}
