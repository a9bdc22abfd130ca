package elevenlabs_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/agenc-go/agenc/voice"
	"github.com/agenc-go/agenc/voice/elevenlabs"
)

// A voice may be given by its name.
func ExampleClient_Synthesize() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println(r.Method, r.URL)
		if r.URL.Path == "/v1/voices" {
			fmt.Fprint(w, `{"voices": [{"voice_id": "id-of-george", "name": "George - Warm storyteller"}]}`)
		} else {
			fmt.Fprint(w, "\xff\xfb\x90\x00", strings.Repeat("\x00", 413)) // one silent frame of MP3
		}
	}))
	defer api.Close()

	speech := elevenlabs.New(elevenlabs.Config{APIKey: "the key", Voice: "George", BaseURL: api.URL})
	clips, err := speech.Synthesize(context.Background(), "The quinces are ripe.", voice.Speaking{})
	if err != nil {
		panic(err)
	}
	fmt.Println(len(clips), "clip of", clips[0].MediaType)
	// Output:
	// GET /v1/voices
	// POST /v1/text-to-speech/id-of-george?output_format=mp3_44100_128
	// 1 clip of audio/mpeg
}
