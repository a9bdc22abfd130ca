//go:build cgo

package sqlite_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools"
	"github.com/agenc-go/agenc/tools/documents/sqlite"
)

func ExampleTools() {
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, tools.Module(sqlite.Tools("../testdata")...)); err != nil {
		panic(err)
	}
	text, err := host.Call(ctx, "sqlite_query", `{"path": "shop.db", "sql": "SELECT fruit, kilos FROM orders WHERE id = ?", "params": [1]}`)
	if err != nil {
		panic(err)
	}
	fmt.Println(text)
	// Output: {"truncated":false,"columns":["fruit","kilos"],"rows":[["Äpfel",12.5]]}
}
