package providers_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/providers"
	"github.com/agenc-go/agenc/providers/providertest"
)

// chatServer stands in for an OpenAI-compatible server that always says the same.
func chatServer(pieces ...string) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.Join(providertest.Chat().Events(providertest.Reply{Text: pieces}), ""))
	}))
}

func ExampleOpenAICompatible() {
	server := chatServer("It is ", "Lima.")
	defer server.Close()

	m := providers.OpenAICompatible(server.URL, "", "small", providers.Timeout(time.Minute))
	req := &model.Request{Messages: []*model.Message{{Role: model.User, Text: "What is the capital of Peru?"}}}
	res, err := m.Generate(context.Background(), req, func(d model.Delta) { fmt.Printf("%q\n", d.Text) })
	if err != nil {
		panic(err)
	}
	fmt.Println(res.Message.Text, res.Finish, res.Usage.Total())
	// Output:
	// "It is "
	// "Lima."
	// It is Lima. stop 18
}

// A model that fails rests, so the second request does not wait for it.
func ExampleFallback() {
	broke := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Println("The first model is asked.")
		w.WriteHeader(http.StatusPaymentRequired)
	}))
	defer broke.Close()
	spare := chatServer("The second answers.")
	defer spare.Close()

	m := providers.Fallback(providers.OpenAICompatible(broke.URL, "", "large"), providers.OpenAICompatible(spare.URL, "", "small"))
	req := &model.Request{Messages: []*model.Message{{Role: model.User, Text: "Hi"}}}
	for range 2 {
		res, err := m.Generate(context.Background(), req, func(model.Delta) {})
		if err != nil {
			panic(err)
		}
		fmt.Println(res.Message.Text)
	}
	// Output:
	// The first model is asked.
	// The second answers.
	// The second answers.
}
