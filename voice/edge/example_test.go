package edge_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/voice"
	"github.com/agenc-go/agenc/voice/edge"
)

// Speech needs the program edge-tts, so this shows only how a request that cannot be met fails.
func ExampleClient_Synthesize() {
	speech := edge.New(edge.Config{Program: "/opt/missing/edge-tts", Voice: "en-GB-SoniaNeural"})

	_, err := speech.Synthesize(context.Background(), "The quinces are ripe.", voice.Speaking{Format: voice.Opus})
	fmt.Println(errors.Is(err, voice.ErrFormat), err)
	_, err = speech.Synthesize(context.Background(), "The quinces are ripe.", voice.Speaking{})
	fmt.Println(err)
	// Output:
	// true edge: it makes only mp3, not "opus"
	// edge: the program /opt/missing/edge-tts is missing: install it with "pipx install edge-tts"
}
