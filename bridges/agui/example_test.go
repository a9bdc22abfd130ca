package agui_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/agenc-go/agenc/bridges/agui"
	"github.com/agenc-go/agenc/bridges/internal/standin"
)

// What a front end sends, and the events that it gets.
func Example() {
	// In a program: builder.Use(gateway.New(cfg), agui.New(agui.Config{})).Build(ctx)
	url, stop := standin.Serve(agui.New(agui.Config{}))
	defer stop()

	input := `{"threadId": "t", "runId": "r", "messages": [{"id": "m", "role": "user", "content": "Hello."}]}`
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, url+"/ag-ui", strings.NewReader(input))
	if err != nil {
		panic(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		panic(err)
	}
	defer response.Body.Close()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		var event struct{ Type, Delta string }
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); ok && json.Unmarshal(data, &event) == nil {
			fmt.Printf("%s %q\n", event.Type, event.Delta)
		}
	}
	// Output:
	// RUN_STARTED ""
	// CUSTOM ""
	// TEXT_MESSAGE_START ""
	// TEXT_MESSAGE_CONTENT "You said: Hello."
	// TEXT_MESSAGE_END ""
	// RUN_FINISHED ""
}
