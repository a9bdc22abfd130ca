package embed_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/agenc-go/agenc/memory/embed"
)

func ExampleOpenAICompatible() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println(r.Method, r.URL.Path)
		fmt.Fprint(w, `{"data":[{"index":1,"embedding":[0,1]},{"index":0,"embedding":[0.6,0.8]}]}`)
	}))
	defer server.Close()

	vectors, err := embed.OpenAICompatible(server.URL, "", "small").Embed(context.Background(), []string{"beagle", "dog"})
	fmt.Println(vectors, err)
	// Output:
	// POST /v1/embeddings
	// [[0.6 0.8] [0 1]] <nil>
}
