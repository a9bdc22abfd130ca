// Command chatbot is a Telegram bot that remembers each person, through /new and through restarts.
//
//	MODEL_URL=... MODEL_KEY=... MODEL_NAME=... BOT_TOKEN=... go run ./runtime/examples/chatbot USER_ID...
package main

import (
	"context"
	"log"
	"os"
	"os/signal"

	"github.com/agenc-go/agenc/channels/telegram"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/kernel/chat"
	"github.com/agenc-go/agenc/memory/recall"
	"github.com/agenc-go/agenc/memory/sqlite"
	agenc "github.com/agenc-go/agenc/runtime"
)

func start(ctx context.Context, model agenc.Model, database string, bot telegram.Config) (*agenc.Agent, error) {
	return agenc.NewAgentBuilder("chatbot").
		Model(model).
		Instructions("You are a friendly assistant.").
		Store(sqlite.File(database)).
		Use(chat.New(chat.Config{}), recall.New(recall.Config{}), telegram.New(bot)).
		Build(ctx)
}

func serve() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	model := agenc.OpenAICompatible(os.Getenv("MODEL_URL"), os.Getenv("MODEL_KEY"), os.Getenv("MODEL_NAME"))
	agent, err := start(ctx, model, "chatbot.db", telegram.Config{BotToken: secret.Value(os.Getenv("BOT_TOKEN")), AllowedUsers: os.Args[1:]})
	if err != nil {
		return err
	}
	<-ctx.Done()
	return agent.Close(context.WithoutCancel(ctx))
}

func main() {
	if err := serve(); err != nil {
		log.Fatal(err)
	}
}
