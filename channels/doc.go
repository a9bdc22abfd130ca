// Package channels connects people to an agent. Each platform is a package of
// its own, so that a program links only those that it imports: telegram,
// discord, slack, whatsapp, signal, matrix, imessage and webchat.
//
//	bot := telegram.New(telegram.Config{BotToken: token, AllowedUsers: []string{"1234"}})
//	agent, err := builder.Use(chat.New(chat.Config{}), bot).Build(ctx)
//
// Every platform has the same [Options], and its New returns a [Module]. Give the
// agent a Store that lasts, and each message is answered once, through restarts.
package channels
