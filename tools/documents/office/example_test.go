package office_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools"
	"github.com/agenc-go/agenc/tools/documents/office"
)

func ExampleTools() {
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, tools.Module(office.Tools("../testdata")...)); err != nil {
		panic(err)
	}
	text, err := host.Call(ctx, "office_document_extract_text", `{"path": "report.odt"}`)
	if err != nil {
		panic(err)
	}
	fmt.Println(text)
	// Output:
	// Harvest report
	// Crème brûlée needs Äpfel & груши. [Weighed wet.]
	// Fruit	Note	Kilos
	// Quince		412
	// The cellar is full.
}
