package web_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools"
	"github.com/agenc-go/agenc/tools/web"
)

func ExampleTools() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<html><title>Orchard</title><h1>Prices</h1><p>Quinces are <b>cheap</b>.<script>track()</script>`)
	}))
	defer site.Close()

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	// An address that is not public is reached only if it is listed.
	if err := host.Boot(ctx, tools.Module(web.Tools(web.AllowPrivate(site.Listener.Addr().String()))...)); err != nil {
		panic(err)
	}
	page, err := host.Call(ctx, "html_to_markdown", `{"url": "`+site.URL+`"}`)
	if err != nil {
		panic(err)
	}
	fmt.Println(strings.TrimPrefix(page, "URL: "+site.URL))
	// Output:
	// Title: Orchard
	//
	// # Prices
	//
	// Quinces are **cheap**.
}

func ExampleSearch() {
	searxng := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"results": [{"title": "Quince", "url": "https://example.com/quince", "content": "A hard fruit."}]}`)
	}))
	defer searxng.Close()

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, tools.Module(web.Search(web.SearXNG{URL: searxng.URL}))); err != nil {
		panic(err)
	}
	fmt.Println(host.Call(ctx, "web_search", `{"query": "quince"}`))
	// Output: [{"title":"Quince","url":"https://example.com/quince","snippet":"A hard fruit."}] <nil>
}
