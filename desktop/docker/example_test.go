package docker_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/desktop/docker"
)

// Other modules reach the engine through container.Token. Here a server of the example's own stands for Docker.
func ExampleNew() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/containers/json") {
			fmt.Fprint(w, `[{"Names": ["/agenc-build"], "State": "running"}, {"Names": ["/agenc-old"], "State": "exited"}]`)
		}
	}))
	defer api.Close()

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, docker.New(docker.Config{Host: "tcp://" + api.Listener.Addr().String()})); err != nil {
		panic(err)
	}
	engine, err := container.Token.Resolve(host)
	if err != nil {
		panic(err)
	}
	fmt.Println(engine.List(ctx, "builds"))
	// Output: map[build:true old:false] <nil>
}
