package a2a_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/bridges/a2a"
	"github.com/agenc-go/agenc/bridges/internal/standin"
)

// A program asks an agent, which it finds by its card.
func Example() {
	// In a program: builder.Use(gateway.New(cfg), a2a.NewServer(card)).Build(ctx)
	url, stop := standin.Serve(a2a.NewServer(a2a.Card{Description: "Repeats what it is told."}))
	defer stop()

	answer, err := a2a.Remote{Name: "parrot", URL: url}.Ask(context.Background(), a2a.Question{Message: "Hello."})
	fmt.Println(answer.State, answer.Text, err)
	// Output:
	// completed You said: Hello. <nil>
}
