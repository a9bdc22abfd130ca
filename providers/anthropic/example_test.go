package anthropic_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/providers"
	"github.com/agenc-go/agenc/providers/anthropic"
	"github.com/agenc-go/agenc/providers/providertest"
)

func ExampleNew() {
	reply := providertest.Reply{Thought: "17 has no divisor up to 4.", Text: []string{"Yes."}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { // in Anthropic's place
		fmt.Fprint(w, strings.Join(providertest.Anthropic().Events(reply), ""))
	}))
	defer server.Close()

	claude := anthropic.New("sk-ant-example", "", anthropic.Thinking(0), providers.BaseURL(server.URL))
	req := &model.Request{Messages: []*model.Message{{Role: model.User, Text: "Is 17 prime?"}}}
	res, err := claude.Generate(context.Background(), req, func(model.Delta) {})
	if err != nil {
		panic(err)
	}
	fmt.Println(res.Message.Reasoning.Text)
	fmt.Println(res.Message.Text)
	// Output:
	// 17 has no divisor up to 4.
	// Yes.
}
