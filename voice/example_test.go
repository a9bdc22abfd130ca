package voice_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/voice"
)

// ear stands for a client of package openai.
type ear struct{}

func (ear) Transcribe(context.Context, voice.Audio, voice.Listening) (voice.Transcript, error) {
	return voice.Transcript{Text: "Are the quinces ripe?"}, nil
}

// Before the model sees a message, text takes the place of each voice note.
func Example() {
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, voice.New(voice.Config{Transcriber: ear{}})); err != nil {
		panic(err)
	}
	message := run.Utterance{Files: []model.File{
		{Name: "note.ogg", MediaType: "audio/ogg", Data: []byte("OggS")},
		{Name: "cut off.ogg", MediaType: "audio/ogg"},
	}}
	if err := run.Inbound.Fire(ctx, host.Hooks(), &message); err != nil {
		panic(err)
	}
	fmt.Println(message.Text)
	// Output:
	// [Transcription of the attached audio "note.ogg"]
	// Are the quinces ripe?
	//
	// [Could not hear the attached audio "cut off.ogg": it is empty.]
}

func ExampleSpeakable() {
	fmt.Println(voice.Speakable("# Harvest\n\nThe **quinces** are ripe: see https://example.com/orchard?week=41\n\n```sh\npick --all\n```"))
	// Output:
	// Harvest.
	// The quinces are ripe: see example.com.
}
