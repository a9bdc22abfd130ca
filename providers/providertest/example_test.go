package providertest_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/providers"
	"github.com/agenc-go/agenc/providers/providertest"
)

// A test calls Start, which also checks each request. With Events, a server of
// your own can misbehave: this one leaves out the event that closes the stream.
func ExampleService_Events() {
	events := providertest.Ollama().Events(providertest.Reply{Text: []string{"Half of "}})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.Join(events[:len(events)-1], ""))
	}))
	defer server.Close()

	req := &model.Request{Messages: []*model.Message{{Role: model.User, Text: "Hi"}}}
	_, err := providers.Ollama("small", providers.BaseURL(server.URL)).Generate(context.Background(), req, func(model.Delta) {})
	if failure, ok := errors.AsType[*model.Error](err); ok {
		fmt.Printf("%t %q\n", failure.Class == model.Unavailable, failure.Partial)
	}
	// Output: true "Half of "
}
