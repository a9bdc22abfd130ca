package remotejob_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/handles/remotejob"
)

func ExampleCallbacks() {
	jobs := remotejob.Family(remotejob.Callbacks("https://agent.example.com"))
	mux := http.NewServeMux()
	mux.Handle(remotejob.Path, jobs)

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, handles.New(jobs)); err != nil {
		panic(err)
	}
	text, err := host.Call(ctx, "remote_job_start", `{"label": "film"}`)
	if err != nil {
		panic(err)
	}
	var job struct {
		Detail struct{ CallbackURL, CallbackToken string }
	}
	if err := json.Unmarshal([]byte(text), &job); err != nil {
		panic(err)
	}

	// The model hands both to the service, which calls back when it is done.
	callback := httptest.NewRequest(http.MethodPost, job.Detail.CallbackURL, strings.NewReader(`{"state": "succeeded", "message": "Rendered."}`))
	callback.Header.Set("Authorization", "Bearer "+job.Detail.CallbackToken)
	mux.ServeHTTP(httptest.NewRecorder(), callback)

	fmt.Println(host.Call(ctx, "handle_logs", `{"id": "film"}`))
	// Output: Rendered. <nil>
}
