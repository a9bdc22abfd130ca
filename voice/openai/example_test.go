package openai_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/agenc-go/agenc/voice"
	"github.com/agenc-go/agenc/voice/openai"
)

func ExampleClient_Transcribe() {
	whisper := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, file, err := r.FormFile("file"); err == nil {
			fmt.Println(r.URL.Path, r.FormValue("model"), file.Filename)
		}
		fmt.Fprint(w, `{"text": "Hello.", "segments": [{"start": 0.25, "end": 1.5, "text": " Hello."}]}`)
	}))
	defer whisper.Close()

	speech := openai.New(openai.Config{BaseURL: whisper.URL + "/v1"})
	note := voice.Audio{Data: []byte("RIFF\x24\x00\x00\x00WAVEfmt ")} // its bytes tell its format
	heard, err := speech.Transcribe(context.Background(), note, voice.Listening{Timestamps: true})
	if err != nil {
		panic(err)
	}
	for _, segment := range heard.Segments {
		fmt.Println(segment.Start, "to", segment.End, segment.Text)
	}
	// Output:
	// /v1/audio/transcriptions whisper-1 audio.wav
	// 250ms to 1.5s Hello.
}
