package spreadsheet_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools"
	"github.com/agenc-go/agenc/tools/documents/spreadsheet"
)

// The delimiter and the header are found unaided.
func ExampleTools() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "stock.csv"), []byte("Stock in March\nFruit;Kilos\nQuince;412,5\nPear;80\n"), 0o600); err != nil {
		panic(err)
	}

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, tools.Module(spreadsheet.Tools(dir)...)); err != nil {
		panic(err)
	}
	fmt.Println(host.Call(ctx, "spreadsheet_read", `{"path": "stock.csv"}`))
	// Output: {"truncated":false,"above":["Stock in March"],"columns":["Fruit","Kilos"],"rows":[["Quince","412,5"],["Pear","80"]]} <nil>
}
