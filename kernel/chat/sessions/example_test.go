package sessions_test

import (
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/kernel/chat/sessions"
)

// Conversations last for ever, but in groups they begin anew after ten quiet minutes.
func ExampleConfig() {
	cfg := sessions.Config{Scope: sessions.PerPeer, Group: sessions.Rules{Reset: sessions.Idle, IdleAfter: 10 * time.Minute}}
	last := time.Now()
	for _, setting := range []channel.Setting{channel.Direct, channel.Group} {
		rules := cfg.For("slack", setting)
		fmt.Println(setting, rules.Scope, rules.Lapsed(last, last.Add(time.Hour)))
	}
	// Output:
	// dm per-peer false
	// group per-peer true
}
