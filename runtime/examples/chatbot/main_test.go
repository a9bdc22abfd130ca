package main

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/runtime/channeltest"
	"github.com/agenc-go/agenc/runtime/internal/standin/telegram"
)

func TestItRemembersEachPersonAlone(t *testing.T) {
	// It knows the name only if its prompt has it.
	reader := coretest.Respond(func(req *model.Request) coretest.Reply {
		for _, m := range req.Messages {
			if strings.Contains(m.Text, "Pretzel") {
				return coretest.Say("Pretzel")
			}
		}
		return coretest.Say("No idea")
	})
	platform, database, sent := telegram.New(t), filepath.Join(t.TempDir(), "chatbot.db"), 0
	say := func(who channeltest.Person, text string) string {
		agent, err := start(t.Context(), reader, database, platform.Config(channeltest.Setup{}))
		require.NoError(t, err)
		defer func() { require.NoError(t, agent.Close(t.Context())) }()
		sent++
		platform.Say(channeltest.Message{ID: sent, From: who, Chat: channeltest.Direct(who), Text: text})
		require.Eventually(t, func() bool { return len(platform.Posts()) == sent }, time.Minute, 10*time.Millisecond)
		return platform.Posts()[sent-1].Text
	}

	say(channeltest.Member, "My beagle is called Pretzel.")
	say(channeltest.Member, "/new")
	assert.Equal(t, "Pretzel", say(channeltest.Member, "What is my beagle called?"))
	assert.Equal(t, "No idea", say(channeltest.Colleague, "What is my beagle called?"))
}
